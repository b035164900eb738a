package io.nilwatch.topology;

import io.nilwatch.resp.Reply;
import io.nilwatch.topology.NodePorts.Standing;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The addresses of masters and replicas in {@code ROLE} and {@code INFO}. */
record ReplicationReplies(Translator translator) {
  /** Each has four groups: text, a host, text, a port. */
  private static final List<Pattern> INFO_LINES =
      List.of(
          Pattern.compile("(?m)^(master_host:)(\\S+)(\r\nmaster_port:)(\\d+)"),
          Pattern.compile("(?m)^(slave\\d+:ip=)([^,]+)(,port=)(\\d+)"),
          Pattern.compile("(?m)^(master\\d+:name=\\S*,address=)([^,]+)(:)(\\d+)"));

  Reply role(Reply role) {
    return switch (role.item(0).text()) {
      case "master" -> role.mapItems(item -> item.mapItems(replica -> pairAt(replica, 0)));
      case "slave" -> pairAt(role, 1);
      default -> role;
    };
  }

  /** A host and a port that follow each other in an array. */
  Reply pairAt(Reply array, int hostAt) {
    Address local =
        translator.local(
            Address.of(array.item(hostAt).text(), array.item(hostAt + 1).text()), Standing.NAMED);
    if (local == null) {
      return array;
    }
    List<Reply> items = new ArrayList<>(array.items());
    items.set(hostAt, array.item(hostAt).withText(local.host()));
    items.set(hostAt + 1, array.item(hostAt + 1).withText(Integer.toString(local.port())));
    return array.withItems(items);
  }

  Reply info(Reply info) {
    String text = info.text();
    for (Pattern line : INFO_LINES) {
      text = line.matcher(text).replaceAll(found -> Matcher.quoteReplacement(infoLine(found)));
    }
    return info.withText(text);
  }

  private String infoLine(MatchResult line) {
    Address local = translator.local(Address.of(line.group(2), line.group(4)), Standing.NAMED);
    return local == null
        ? line.group()
        : line.group(1) + local.host() + line.group(3) + local.port();
  }
}
