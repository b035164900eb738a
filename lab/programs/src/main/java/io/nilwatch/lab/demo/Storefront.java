package io.nilwatch.lab.demo;

import java.util.List;
import org.springframework.data.redis.core.RedisOperations;
import org.springframework.data.redis.core.SessionCallback;
import org.springframework.data.redis.core.StringRedisTemplate;

/** The two request handlers of {@link LeakScene}. */
record Storefront(StringRedisTemplate redis) {
  void empty(String cart) {
    redis.execute(
        new SessionCallback<List<Object>>() {
          @Override
          public <K, V> List<Object> execute(RedisOperations<K, V> session) {
            redis.watch(cart);
            if (redis.opsForValue().get(cart) == null) {
              // The bug: there is nothing to commit, and nothing ends the watch.
              return List.of();
            }
            redis.multi();
            redis.delete(cart);
            return redis.exec();
          }
        });
  }

  /** Code that watched nothing has no reason to check for nil. */
  void save(String order) {
    redis.execute(
        new SessionCallback<List<Object>>() {
          @Override
          public <K, V> List<Object> execute(RedisOperations<K, V> session) {
            redis.multi();
            redis.opsForValue().set(order, "paid");
            return redis.exec();
          }
        });
  }
}
