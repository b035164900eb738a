package io.nilwatch.lab.faults;

import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;

/**
 * The running servers of a topology.
 *
 * @param seed the one that the proxy is pointed at
 * @param master holds the keys of {@link #FAILING_SHARD} before the fault
 * @param successor holds them after it
 * @param healthy holds the keys of {@link #HEALTHY_SHARD} after it
 * @param replaceMaster kills the master, and returns once the successor serves
 */
record Servers(
    RedisServer seed,
    RedisServer master,
    RedisServer successor,
    RedisServer healthy,
    Runnable replaceMaster,
    Runnable stop)
    implements AutoCloseable {
  /** A hash tag in the upper half of a cluster's slots. */
  static final String FAILING_SHARD = "{a}";

  /** One in the lower half. */
  static final String HEALTHY_SHARD = "{b}";

  /** Adds to a counter after the fault, with no proxy, and returns the sum. */
  long add(String key, long amount) {
    RedisServer owner = key.startsWith(FAILING_SHARD) ? successor : healthy;
    return Long.parseLong(call(owner, "INCRBY", key, Long.toString(amount)));
  }

  String callMaster(String... command) {
    return call(master, command);
  }

  private static String call(RedisServer server, String... command) {
    try (RawClient client = server.connect()) {
      return client.text(command);
    }
  }

  @Override
  public void close() {
    stop.run();
  }
}
