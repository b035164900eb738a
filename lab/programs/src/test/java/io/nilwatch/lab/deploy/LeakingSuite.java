package io.nilwatch.lab.deploy;

import java.net.URI;
import redis.clients.jedis.ConnectionPool;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Transaction;

/** Stands for a user's tests. They run a leak, and pass because nothing changes its key. */
public final class LeakingSuite {
  private LeakingSuite() {}

  public static void main(String[] arguments) {
    URI url = URI.create(System.getenv("REDIS_URL"));
    HostAndPort address = new HostAndPort(url.getHost(), url.getPort());
    try (ConnectionPool pool =
        new ConnectionPool(address, DefaultJedisClientConfig.builder().build())) {
      if (emptyCart(pool) || !saveOrder(pool)) {
        throw new AssertionError();
      }
    }
    System.out.println("passed with " + System.getProperty("suite.options"));
  }

  private static boolean emptyCart(ConnectionPool pool) {
    try (Jedis redis = new Jedis(pool.getResource())) {
      redis.watch("cart:1");
      return redis.exists("cart:1") && set(redis, "cart:1", "");
    }
  }

  private static boolean saveOrder(ConnectionPool pool) {
    try (Jedis redis = new Jedis(pool.getResource())) {
      return set(redis, "order:1", "paid");
    }
  }

  private static boolean set(Jedis redis, String key, String value) {
    Transaction transaction = redis.multi();
    transaction.set(key, value);
    return transaction.exec() != null;
  }
}
