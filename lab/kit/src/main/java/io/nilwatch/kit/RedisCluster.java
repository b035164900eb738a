package io.nilwatch.kit;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A throwaway cluster on loopback, which can grow, move a slot and fail over. */
public final class RedisCluster implements AutoCloseable {
  private final List<RedisServer> nodes = new ArrayList<>();
  private final List<String> args =
      new ArrayList<>(List.of("--cluster-enabled", "yes", "--repl-diskless-sync-delay", "0"));

  private RedisCluster(String... extraArgs) {
    args.addAll(List.of(extraArgs));
  }

  /** Masters with equal shares of the slots, in order. */
  public static RedisCluster start(int masters, String... extraArgs) {
    RedisCluster cluster = new RedisCluster(extraArgs);
    for (int i = 0; i < masters; i++) {
      RedisServer node = cluster.startNode();
      call(node, "CLUSTER", "SET-CONFIG-EPOCH", Integer.toString(i + 1));
      Stream<String> slots =
          IntStream.range(i * RedisServer.SLOTS / masters, (i + 1) * RedisServer.SLOTS / masters)
              .mapToObj(String::valueOf);
      call(node, Stream.concat(Stream.of("CLUSTER", "ADDSLOTS"), slots).toArray(String[]::new));
    }
    cluster.introduceAll();
    return cluster;
  }

  public RedisServer node(int index) {
    return nodes.get(index);
  }

  public List<RedisServer> nodes() {
    return List.copyOf(nodes);
  }

  /** A master with no slots. */
  public RedisServer addNode() {
    RedisServer node = startNode();
    introduceAll();
    return node;
  }

  public RedisServer addReplicaOf(RedisServer master) {
    RedisServer replica = addNode();
    call(replica, "CLUSTER", "REPLICATE", id(master));
    replica.await(
        "the replica was in step",
        () -> call(replica, "INFO", "replication").contains("link_status:up"));
    awaitEverywhere(id(replica) + " [^\n]*slave ");
    return replica;
  }

  /**
   * Moves a slot as {@code redis-cli --cluster reshard} does, and runs a task while it is split.
   */
  public void moveSlot(int slot, RedisServer from, RedisServer to, Runnable meanwhile) {
    String number = Integer.toString(slot);
    call(to, "CLUSTER", "SETSLOT", number, "IMPORTING", id(from));
    call(from, "CLUSTER", "SETSLOT", number, "MIGRATING", id(to));
    try (RawClient source = from.connect()) {
      while (true) {
        meanwhile.run();
        List<String> keys = source.call("CLUSTER", "GETKEYSINSLOT", number, "1").lines().toList();
        if (keys.size() == 1) {
          break;
        }
        source.text(
            "MIGRATE", Ports.LOOPBACK, Integer.toString(to.port()), keys.get(2), "0", "20000");
      }
    }
    call(to, "CLUSTER", "SETSLOT", number, "NODE", id(to));
    // A source that has just given up its last slot may already have made itself a replica.
    try (RawClient source = from.connect()) {
      source.call("CLUSTER", "SETSLOT", number, "NODE", id(to));
    }
  }

  /** A planned failover, which loses no acknowledged write. */
  public void failOverTo(RedisServer replica) {
    call(replica, "CLUSTER", "FAILOVER");
    awaitEverywhere(id(replica) + " [^\n]*master ");
  }

  private RedisServer startNode() {
    RedisServer node = RedisServer.start(args.toArray(String[]::new));
    nodes.add(node);
    return node;
  }

  /** Gossip would do it too, but slowly. */
  private void introduceAll() {
    for (RedisServer node : nodes) {
      nodes.stream()
          .filter(other -> nodes.indexOf(other) < nodes.indexOf(node))
          .forEach(
              other ->
                  call(node, "CLUSTER", "MEET", Ports.LOOPBACK, Integer.toString(other.port())));
    }
    for (RedisServer node : nodes) {
      awaitEverywhere(id(node) + " [^\n]* connected");
      node.await(
          "the cluster was ok", () -> call(node, "CLUSTER", "INFO").contains("cluster_state:ok"));
    }
  }

  private void awaitEverywhere(String line) {
    for (RedisServer node : nodes) {
      node.await(
          "every node agreed",
          () -> call(node, "CLUSTER", "NODES").matches("(?s).*" + line + ".*"));
    }
  }

  private static String id(RedisServer node) {
    return call(node, "CLUSTER", "MYID");
  }

  static String call(RedisServer server, String... command) {
    try (RawClient client = server.connect()) {
      return client.text(command);
    }
  }

  @Override
  public void close() {
    nodes.forEach(RedisServer::close);
  }
}
