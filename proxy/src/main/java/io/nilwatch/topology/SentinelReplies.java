package io.nilwatch.topology;

import io.nilwatch.resp.Reply;
import io.nilwatch.topology.NodePorts.Standing;
import java.util.ArrayList;
import java.util.List;

/** The addresses in a Sentinel's replies and events. A Sentinel holds no user data. */
record SentinelReplies(Translator translator) {
  Reply instances(Reply all) {
    return all.mapItems(this::instance);
  }

  /** The fields of one master, replica or Sentinel. */
  Reply instance(Reply fields) {
    Standing standing = standingOf(fields.field("flags").text());
    Reply named =
        fields.field("flags").text().contains("slave")
            ? fields.mapField(
                "name", name -> name.withText(translator.local(name.text(), Standing.NAMED)))
            : fields;
    return pair(pair(named, "ip", "port", standing), "master-host", "master-port", Standing.NAMED);
  }

  private static Standing standingOf(String flags) {
    return flags.contains("sentinel") ? Standing.PEER : Standing.NAMED;
  }

  private Reply pair(Reply fields, String host, String port, Standing standing) {
    Address local =
        translator.local(
            Address.of(fields.field(host).text(), fields.field(port).text()), standing);
    return local == null
        ? fields
        : fields.withField(host, local.host()).withField(port, Integer.toString(local.port()));
  }

  /** The channel and the text are the last two elements, with or without a pattern before them. */
  Reply event(Reply frame) {
    int last = frame.items().size() - 1;
    if (!frame.item(0).text().endsWith("message")) {
      return frame;
    }
    List<String> words = new ArrayList<>(List.of(frame.item(last).text().split(" ", -1)));
    if (frame.item(last - 1).text().equals("+switch-master")) {
      translator.localPair(words, 1, Standing.NAMED);
      translator.localPair(words, 3, Standing.NAMED);
    } else if (words.size() > 3 && words.get(0).matches("master|slave|sentinel")) {
      // type name ip port [@ master-name ip port]
      translator.localPair(words, 2, standingOf(words.get(0)));
      if (words.get(0).equals("slave")) {
        words.set(1, translator.local(words.get(1), Standing.NAMED));
      }
      if (words.indexOf("@") == 4) {
        translator.localPair(words, 6, Standing.NAMED);
      }
    }
    List<Reply> items = new ArrayList<>(frame.items());
    items.set(last, frame.item(last).withText(String.join(" ", words)));
    return frame.withItems(items);
  }
}
