package io.nilwatch.lab.demo;

import java.util.List;
import java.util.stream.Stream;
import redis.clients.jedis.ConnectionPool;
import redis.clients.jedis.ConnectionPoolConfig;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Transaction;

/**
 * A part of the shop, with a client name and a Jedis connection pool. Like the pools of Lettuce and
 * phpredis, this one takes a connection back as it is; the older JedisPool would send UNWATCH.
 */
final class Service implements AutoCloseable {
  static final int POOL_SIZE = 8;

  private final ConnectionPool pool;

  Service(String name, int port) {
    ConnectionPoolConfig limits = new ConnectionPoolConfig();
    limits.setMaxTotal(POOL_SIZE);
    limits.setMaxIdle(POOL_SIZE);
    pool =
        new ConnectionPool(
            new HostAndPort("127.0.0.1", port),
            DefaultJedisClientConfig.builder().clientName(name).timeoutMillis(20_000).build(),
            limits);
  }

  /** Closing the client returns its connection to the pool. */
  Jedis borrow() {
    return new Jedis(pool.getResource());
  }

  /** The whole pool at once, as concurrent requests would hold it. */
  List<Jedis> borrowAll() {
    return Stream.generate(this::borrow).limit(POOL_SIZE).toList();
  }

  /** MULTI, SET, EXEC. False when EXEC answers nil. */
  static boolean setInTransaction(Jedis redis, String key, String value) {
    Transaction transaction = redis.multi();
    transaction.set(key, value);
    return transaction.exec() != null;
  }

  @Override
  public void close() {
    pool.close();
  }
}
