package io.nilwatch.lab.junit.shop;

import io.lettuce.core.RedisClient;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.support.ConnectionPoolSupport;
import java.util.function.Function;
import org.apache.commons.pool2.impl.GenericObjectPool;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;

/** Stands for a user's code. Each way to sell one item works as long as nothing conflicts. */
final class Stock {
  private final GenericObjectPool<StatefulRedisConnection<String, String>> pool;

  Stock(String url) {
    RedisClient client = RedisClient.create(url);
    pool =
        ConnectionPoolSupport.createGenericObjectPool(
            client::connect, new GenericObjectPoolConfig<>());
  }

  <T> T with(Function<RedisCommands<String, String>, T> work) {
    try (StatefulRedisConnection<String, String> connection = pool.borrowObject()) {
      return work.apply(connection.sync());
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
  }

  static boolean sell(RedisCommands<String, String> redis, String item) {
    while (true) {
      redis.watch(item);
      int left = Integer.parseInt(redis.get(item));
      if (commit(redis, item, left - 1)) {
        return true;
      }
    }
  }

  static boolean sellWithNoNewWatch(RedisCommands<String, String> redis, String item) {
    redis.watch(item);
    while (true) {
      int left = Integer.parseInt(redis.get(item));
      redis.multi();
      redis.set(item, String.valueOf(left - 1)); // unguarded
      if (!redis.exec().wasDiscarded()) {
        return true;
      }
    }
  }

  static boolean sellWithAnOldRead(RedisCommands<String, String> redis, String item) {
    Integer left = null;
    while (true) {
      redis.watch(item);
      if (left == null) {
        left = Integer.parseInt(redis.get(item)); // stale
      }
      if (commit(redis, item, left - 1)) {
        return true;
      }
    }
  }

  static boolean sellOrLeak(RedisCommands<String, String> redis, String item) {
    for (int tries = 0; ; tries++) {
      redis.watch(item); // leaked
      if (tries == 1) {
        return false;
      }
      if (commit(redis, item, Integer.parseInt(redis.get(item)) - 1)) {
        return true;
      }
    }
  }

  static boolean sellOrGiveUp(RedisCommands<String, String> redis, String item) {
    redis.watch(item);
    return commit(redis, item, Integer.parseInt(redis.get(item)) - 1);
  }

  static boolean commit(RedisCommands<String, String> redis, String item, int left) {
    redis.multi();
    redis.set(item, String.valueOf(left)); // overwrite
    return !redis.exec().wasDiscarded();
  }
}
