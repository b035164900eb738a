package io.nilwatch.doctor;

import static io.nilwatch.command.HashSlot.SLOTS;

import io.nilwatch.command.HashSlot;
import io.nilwatch.command.Key;
import io.nilwatch.resp.Reply;
import io.nilwatch.topology.Address;
import io.nilwatch.topology.Rewriter;
import io.nilwatch.topology.Translator;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.IntStream;

/** Finds the servers that hold the data, at the addresses that the proxy would dial. */
final class DataNodes {

  private static final int MAX_MASTERS = 64;

  /** A server to check, and a range of slots that it serves. */
  record DataNode(SocketAddress address, long firstSlot, long lastSlot) {
    /** A key that does not exist, in this node's slots unless the prefix has a hash tag. */
    Key absentKey(String prefix) {
      String stem = prefix + "nilwatch-doctor:" + UUID.randomUUID() + ":";
      return IntStream.range(0, 20 * SLOTS)
          .mapToObj(number -> Key.utf8(stem + number))
          .filter(key -> HashSlot.of(key) >= firstSlot && HashSlot.of(key) <= lastSlot)
          .findFirst()
          .orElse(Key.utf8(stem));
    }
  }

  private final Connection entry;
  private final Rewriter rewriter;
  private final List<SocketAddress> named = new ArrayList<>();
  private final Map<SocketAddress, DataNode> found = new LinkedHashMap<>();

  DataNodes(Connection entry) {
    this.entry = entry;
    boolean tls = entry.endpoint().usesTls();
    // Where the proxy would put a port of its own, this puts the node's number.
    Translator numbering =
        new Translator(
            (names, standing) -> number(Address.toDial(names, tls)),
            "",
            entry.endpoint().dialer.host(),
            tls,
            false);
    rewriter = new Rewriter(numbering, entry::server, false);
  }

  private int number(Address node) {
    named.add(InetSocketAddress.createUnresolved(node.host(), node.port()));
    return named.size();
  }

  List<DataNode> find() {
    return entry.server().cluster() ? ofCluster() : ofSentinel();
  }

  private List<DataNode> ofCluster() {
    for (Reply range : ask("CLUSTER", "SLOTS").items()) {
      for (int at = 2; at < range.items().size(); at++) {
        add(range.item(at).item(1), wholeNumber(range.item(0)), wholeNumber(range.item(1)));
      }
    }
    return all("It names no node with slots. Is the cluster set up?");
  }

  private List<DataNode> ofSentinel() {
    for (Reply master : ask("SENTINEL", "MASTERS").items().stream().limit(MAX_MASTERS).toList()) {
      add(master.field("port"), 0, SLOTS - 1);
      for (Reply replica : ask("SENTINEL", "REPLICAS", master.field("name").text()).items()) {
        // A Sentinel remembers a replica for ever.
        if (!replica.field("flags").text().contains("s_down")) {
          add(replica.field("port"), 0, SLOTS - 1);
        }
      }
    }
    return all("This Sentinel names no master.");
  }

  private void add(Reply number, long firstSlot, long lastSlot) {
    long at = wholeNumber(number) - 1;
    if (at >= 0 && at < named.size()) {
      SocketAddress address = named.get((int) at);
      found.putIfAbsent(address, new DataNode(address, firstSlot, lastSlot));
    }
  }

  private static long wholeNumber(Reply reply) {
    return reply.text().matches("\\d{1,9}") ? reply.number() : -1;
  }

  private List<DataNode> all(String ifNone) {
    if (found.isEmpty()) {
      throw new CannotCheck(ifNone);
    }
    return List.copyOf(found.values());
  }

  private Reply ask(String... command) {
    Trial trial = entry.ask(command);
    Feature listing = Feature.needing("", "Its nodes cannot be listed.", List.of(trial));
    if (listing.fails()) {
      throw new CannotCheck(listing.detail());
    }
    return Objects.requireNonNull(rewriter.forCommand(trial.name())).apply(trial.reply());
  }
}
