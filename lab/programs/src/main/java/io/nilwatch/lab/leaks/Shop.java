package io.nilwatch.lab.leaks;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static redis.clients.jedis.Protocol.Command.ECHO;
import static redis.clients.jedis.Protocol.Command.EXEC;
import static redis.clients.jedis.Protocol.Command.GET;
import static redis.clients.jedis.Protocol.Command.INCR;
import static redis.clients.jedis.Protocol.Command.MULTI;
import static redis.clients.jedis.Protocol.Command.SET;
import static redis.clients.jedis.Protocol.Command.WATCH;

import io.nilwatch.lab.Threads;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Connection;
import redis.clients.jedis.ConnectionPool;
import redis.clients.jedis.ConnectionPoolConfig;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Protocol;

/** An application on Jedis's connection pool. One of its code paths leaks a {@code WATCH}. */
final class Shop implements AutoCloseable {
  static final int CONNECTIONS = 8;
  static final int WORKERS = 16;
  static final Duration RELEASE_AFTER = Duration.ofMillis(50);

  /** The key that is leaked, and that is declared with {@code --heal}. */
  static final String STOCK = "stock:1";

  /** A contended key that is not. */
  static final String SALES = "sales";

  private static final int TIMEOUT_MILLIS = 20_000;
  private static final int TRIES = 3;
  private static final int SLOW_ONE_IN = 10;

  final Set<String> dropped = ConcurrentHashMap.newKeySet();
  final AtomicLong increments = new AtomicLong();
  private final AtomicLong serial = new AtomicLong();
  private final ConnectionPool pool;

  Shop(int port) {
    ConnectionPoolConfig config = new ConnectionPoolConfig();
    config.setMaxTotal(CONNECTIONS);
    config.setMaxIdle(CONNECTIONS);
    config.setLifo(false);
    config.setFairness(true);
    pool =
        new ConnectionPool(
            new HostAndPort("127.0.0.1", port),
            DefaultJedisClientConfig.builder().timeoutMillis(TIMEOUT_MILLIS).build(),
            config);
    pool.addObjects(CONNECTIONS);
  }

  void serve(int worker, RandomGenerator random) {
    try (Connection connection = pool.getResource()) {
      switch (random.nextInt(10)) {
        case 0, 1 -> leak(connection);
        case 2 -> increment(connection, STOCK, random);
        case 3 -> increment(connection, SALES, random);
        default -> order(connection, "account:" + worker, random.nextBoolean());
      }
    }
  }

  /** Finds nothing to do, and returns early. */
  private static void leak(Connection connection) {
    run(connection, WATCH, STOCK);
    run(connection, GET, STOCK);
    run(connection, ECHO, Handovers.LEAKED);
  }

  /** Nobody else writes this account, so only an inherited watch can abort it. */
  private void order(Connection connection, String account, boolean guarded) {
    String mark = "order-" + serial.incrementAndGet();
    run(connection, ECHO, mark);
    if (guarded) {
      run(connection, WATCH, account);
      run(connection, GET, account);
    }
    run(connection, MULTI);
    run(connection, INCR, account);
    if (run(connection, EXEC) == null) {
      dropped.add(mark);
    }
  }

  /** Correct code that needs its guard, and is now and then slow enough to look like a leak. */
  private void increment(Connection connection, String key, RandomGenerator random) {
    run(connection, ECHO, Handovers.CONTENDING);
    for (int attempt = 0; attempt < TRIES; attempt++) {
      run(connection, WATCH, key);
      long value =
          run(connection, GET, key) instanceof byte[] text
              ? Long.parseLong(new String(text, US_ASCII))
              : 0;
      if (attempt == 0 && random.nextInt(SLOW_ONE_IN) == 0) {
        Threads.pause(RELEASE_AFTER.multipliedBy(3).dividedBy(2));
      }
      run(connection, MULTI);
      run(connection, SET, key, Long.toString(value + 1));
      if (run(connection, EXEC) != null) {
        increments.incrementAndGet();
        return;
      }
    }
  }

  private static @Nullable Object run(
      Connection connection, Protocol.Command command, String... arguments) {
    return connection.executeCommand(
        new CommandArguments(command).addObjects((Object[]) arguments));
  }

  @Override
  public void close() {
    pool.close();
  }
}
