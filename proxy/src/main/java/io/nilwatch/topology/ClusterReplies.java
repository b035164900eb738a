package io.nilwatch.topology;

import io.nilwatch.resp.Reply;
import io.nilwatch.topology.NodePorts.Standing;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The addresses in redirections and in the {@code CLUSTER} replies. */
record ClusterReplies(Translator translator) {
  /** The second field of a line: {@code ip:port@busport[,hostname[,more]]}. */
  private static final Pattern NODE_LINE =
      Pattern.compile("(?m)^(\\S+ )([^@ ]*)(@\\d+)(?:,([^, ]*))?\\S*");

  /** {@code MOVED slot host:port}, {@code ASK slot host:port}, {@code REDIRECT host:port}. */
  Reply redirection(Reply error) {
    List<String> words = new ArrayList<>(List.of(error.text().split(" ", -1)));
    int at = words.get(0).equals("REDIRECT") ? 1 : 2;
    if (at < words.size()) {
      words.set(at, translator.local(words.get(at), Standing.RUMOURED));
    }
    return error.withText(String.join(" ", words));
  }

  Reply slots(Reply ranges) {
    return ranges.mapItems(range -> range.mapItems(this::slotsNode));
  }

  /** The endpoint, the port, the id, and from 7.0 the names that the endpoint is not. */
  private Reply slotsNode(Reply node) {
    Reply names = node.item(3);
    String ip = names.field("ip").text();
    // A question mark stands for a host name that was asked for and is not set.
    String endpoint = node.item(0).text().equals("?") ? ip : node.item(0).textOrEmpty();
    Address local =
        translator.local(
            Address.of(endpoint, node.item(1).text()),
            Standing.PEER,
            ip,
            names.field("hostname").text());
    if (local == null) {
      return node;
    }
    List<Reply> items = new ArrayList<>(node.items());
    items.set(0, Reply.bulk(local.host()));
    items.set(1, node.item(1).withText(Integer.toString(local.port())));
    if (items.size() > 3) {
      items.set(3, names.withField("ip", local.host()).withField("hostname", local.host()));
    }
    return node.withItems(items);
  }

  Reply shards(Reply shards) {
    return shards.mapItems(
        shard -> shard.mapField("nodes", nodes -> nodes.mapItems(this::shardNode)));
  }

  private Reply shardNode(Reply node) {
    String dialed =
        translator.upstreamTls() && !node.field("tls-port").isNil() ? "tls-port" : "port";
    String ip = node.field("ip").text();
    String endpoint = node.field("endpoint").textOrEmpty();
    Address local =
        translator.local(
            Address.of(
                endpoint.isEmpty() || endpoint.equals("?") ? ip : endpoint,
                node.field(dialed).text()),
            Standing.PEER,
            ip,
            node.field("hostname").text());
    if (local == null) {
      return node;
    }
    // Clients choose TLS by which port is listed, so list only the listener's kind.
    List<Reply> items = new ArrayList<>();
    for (int i = 0; i < node.items().size(); i += 2) {
      String field = node.item(i).text();
      if (field.equals(dialed)) {
        items.add(Reply.bulk(translator.listenerTls() ? "tls-port" : "port"));
        items.add(node.item(i + 1).withText(Integer.toString(local.port())));
      } else if (!field.equals("port") && !field.equals("tls-port")) {
        items.add(node.item(i));
        items.add(
            field.matches("ip|endpoint|hostname") ? Reply.bulk(local.host()) : node.item(i + 1));
      }
    }
    return node.withItems(items);
  }

  /** One text for {@code CLUSTER NODES}, and an array of lines for {@code CLUSTER REPLICAS}. */
  Reply nodes(Reply lines) {
    return lines
        .mapItems(this::nodes)
        .withText(
            NODE_LINE
                .matcher(lines.text())
                .replaceAll(
                    line -> {
                      String hostname = line.group(4) == null ? "" : line.group(4);
                      Address local =
                          translator.local(Address.parse(line.group(2)), Standing.PEER, hostname);
                      return Matcher.quoteReplacement(
                          local == null ? line.group() : line.group(1) + local + line.group(3));
                    }));
  }
}
