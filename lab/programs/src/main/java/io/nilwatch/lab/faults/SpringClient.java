package io.nilwatch.lab.faults;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import io.lettuce.core.api.StatefulConnection;
import io.nilwatch.kit.SentinelSet;
import java.util.List;
import java.util.Set;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettucePoolingClientConfiguration;

/** Spring Data Redis on pooled Lettuce, which reconnects silently inside a window. */
final class SpringClient implements Client {
  // Kept here because a logger that is collected forgets its level.
  private static final Logger RECONNECTS = Logger.getLogger("io.lettuce");

  private final LettuceConnectionFactory pool;
  private @Nullable RedisConnection window;

  SpringClient(Topology topology, int port) {
    RECONNECTS.setLevel(Level.OFF);
    RedisConfiguration server =
        topology == Topology.SENTINEL
            ? new RedisSentinelConfiguration(SentinelSet.NAME, Set.of(HOST + ":" + port))
            : new RedisStandaloneConfiguration(HOST, port);
    GenericObjectPoolConfig<StatefulConnection<?, ?>> inTurn = new GenericObjectPoolConfig<>();
    inTurn.setLifo(false);
    pool =
        new LettuceConnectionFactory(
            server,
            LettucePoolingClientConfiguration.builder()
                .poolConfig(inTurn)
                .commandTimeout(TIMEOUT)
                .build());
    pool.start();
  }

  @Override
  public void increment(String key) {
    try (RedisConnection connection = pool.getConnection()) {
      connection.stringCommands().incr(bytes(key));
    }
  }

  @Override
  public void incrementInTransaction(String key) {
    try (RedisConnection connection = pool.getConnection()) {
      connection.multi();
      connection.stringCommands().incr(bytes(key));
      exec(connection);
    }
  }

  @Override
  public long watch(String key) {
    RedisConnection connection = pool.getConnection();
    try {
      connection.watch(bytes(key));
      byte[] value = connection.stringCommands().get(bytes(key));
      window = connection;
      return value == null ? 0 : Long.parseLong(new String(value, US_ASCII));
    } catch (RuntimeException e) {
      connection.close();
      throw e;
    }
  }

  @Override
  public void commit(String key, long value) {
    try (RedisConnection connection = requireNonNull(window)) {
      connection.multi();
      connection.stringCommands().set(bytes(key), bytes(Long.toString(value)));
      exec(connection);
    }
  }

  @Override
  public void leak(String key) {
    try (RedisConnection connection = pool.getConnection()) {
      connection.watch(bytes(key));
    }
  }

  private static void exec(RedisConnection connection) {
    List<Object> replies = connection.exec();
    if (replies == null || replies.isEmpty()) {
      throw new IllegalStateException("EXEC answered nil");
    }
  }

  private static byte[] bytes(String text) {
    return text.getBytes(US_ASCII);
  }

  @Override
  public void close() {
    pool.destroy();
  }
}
