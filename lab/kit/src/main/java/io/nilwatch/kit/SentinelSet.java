package io.nilwatch.kit;

import static io.nilwatch.kit.RedisCluster.call;

import java.util.List;
import java.util.stream.Stream;

/** A throwaway master, its replica, and two Sentinels that watch them under {@link #NAME}. */
public record SentinelSet(RedisServer master, RedisServer replica, List<RedisServer> sentinels)
    implements AutoCloseable {
  public static final String NAME = "shop";

  public static SentinelSet start() {
    RedisServer master = RedisServer.start("--repl-diskless-sync-delay", "0");
    String port = Integer.toString(master.port());
    RedisServer replica =
        RedisServer.start("--repl-diskless-sync-delay", "0", "--replicaof", Ports.LOOPBACK, port);
    replica.await(
        "the replica was in step",
        () -> call(replica, "INFO", "replication").contains("link_status:up"));
    List<RedisServer> sentinels =
        Stream.generate(() -> RedisServer.start("--sentinel")).limit(2).toList();
    // A quorum that is never reached, so that a loaded machine causes no failover of its own.
    sentinels.forEach(
        sentinel -> call(sentinel, "SENTINEL", "MONITOR", NAME, Ports.LOOPBACK, port, "3"));
    for (RedisServer sentinel : sentinels) {
      sentinel.await(
          "the Sentinels had met",
          () -> call(sentinel, "INFO", "sentinel").contains("slaves=1,sentinels=2"));
    }
    return new SentinelSet(master, replica, sentinels);
  }

  /**
   * Promotes the replica, and returns once every Sentinel names it. Writes are stopped and copied
   * first: replication alone would lose the last of them, with or without a proxy.
   */
  public void failOver() {
    call(master, "CONFIG", "SET", "min-replicas-to-write", "2");
    String offset =
        call(master, "INFO", "replication").replaceAll("(?s).*master_repl_offset:(\\d+).*", "$1");
    replica.await(
        "the replica had every write",
        () ->
            Long.parseLong(
                    call(replica, "INFO", "replication")
                        .replaceAll("(?s).*slave_repl_offset:(\\d+).*", "$1"))
                >= Long.parseLong(offset));
    RedisServer leader = sentinels.get(0);
    leader.await(
        "a failover had begun",
        () -> {
          try (RawClient client = leader.connect()) {
            return client.call("SENTINEL", "FAILOVER", NAME).startsWith("+");
          }
        });
    for (RedisServer sentinel : sentinels) {
      sentinel.await(
          "the failover was over",
          () -> call(sentinel, "INFO", "sentinel").contains(replica.address()));
    }
  }

  @Override
  public void close() {
    sentinels.forEach(RedisServer::close);
    replica.close();
    master.close();
  }
}
