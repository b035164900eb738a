package io.nilwatch.lab.faults;

import static java.util.Objects.requireNonNull;

import io.nilwatch.kit.SentinelSet;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Connection;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.Transaction;
import redis.clients.jedis.providers.ClusterConnectionProvider;
import redis.clients.jedis.providers.ConnectionProvider;
import redis.clients.jedis.providers.PooledConnectionProvider;
import redis.clients.jedis.providers.SentineledConnectionProvider;
import redis.clients.jedis.util.IOUtils;
import redis.clients.jedis.util.JedisClusterCRC16;

/** Jedis on its pools, which throws when a connection was cut. */
final class JedisClient implements Client {
  private final ConnectionProvider pool;
  private @Nullable Jedis window;

  JedisClient(Topology topology, int port) {
    HostAndPort seed = new HostAndPort(HOST, port);
    JedisClientConfig config =
        DefaultJedisClientConfig.builder().timeoutMillis((int) TIMEOUT.toMillis()).build();
    GenericObjectPoolConfig<Connection> inTurn = new GenericObjectPoolConfig<>();
    inTurn.setLifo(false);
    pool =
        switch (topology) {
          case STANDALONE -> new PooledConnectionProvider(seed, config, inTurn);
          case SENTINEL ->
              new SentineledConnectionProvider(
                  SentinelSet.NAME, config, inTurn, Set.of(seed), config);
          case CLUSTER -> new ClusterConnectionProvider(Set.of(seed), config, inTurn);
        };
  }

  @Override
  public void increment(String key) {
    try (Jedis jedis = borrow(key)) {
      jedis.incr(key);
    } catch (RuntimeException e) {
      // As Jedis's cluster client does, which has no WATCH.
      if (pool instanceof ClusterConnectionProvider cluster) {
        cluster.renewSlotCache();
      }
      throw e;
    }
  }

  @Override
  public void incrementInTransaction(String key) {
    transactAndReturn(borrow(key), transaction -> transaction.incr(key));
  }

  @Override
  public long watch(String key) {
    Jedis jedis = borrow(key);
    try {
      jedis.watch(key);
      String value = jedis.get(key);
      window = jedis;
      return value == null ? 0 : Long.parseLong(value);
    } catch (RuntimeException e) {
      jedis.close();
      throw e;
    }
  }

  @Override
  public void commit(String key, long value) {
    transactAndReturn(
        requireNonNull(window), transaction -> transaction.set(key, Long.toString(value)));
  }

  @Override
  public void leak(String key) {
    try (Jedis jedis = borrow(key)) {
      jedis.watch(key);
    }
  }

  private Jedis borrow(String key) {
    return new Jedis(
        pool instanceof ClusterConnectionProvider cluster
            ? cluster.getConnectionFromSlot(JedisClusterCRC16.getSlot(key))
            : pool.getConnection());
  }

  private static void transactAndReturn(Jedis jedis, Consumer<Transaction> write) {
    try (jedis) {
      Transaction transaction = jedis.multi();
      write.accept(transaction);
      if (transaction.exec() == null) {
        throw new IllegalStateException("EXEC answered nil");
      }
    }
  }

  @Override
  public void close() {
    IOUtils.closeQuietly(pool);
  }
}
