package io.nilwatch.lab.race;

import io.lettuce.core.api.StatefulConnection;
import io.nilwatch.lab.Threads;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettucePoolingClientConfiguration;
import org.springframework.data.redis.support.atomic.RedisAtomicLong;

/**
 * Threads that call Spring Data Redis's {@code RedisAtomicLong.updateAndGet}, on pooled Lettuce. A
 * try is a call of the function. Spring calls it before WATCH, and inside the window only reads
 * again and compares, so a try can fail without a nil.
 */
public final class SpringRace implements Race {
  private static final int THREADS = 16;
  private static final String KEY = "counter";

  @Override
  public List<String> keys() {
    return List.of(KEY);
  }

  @Override
  public List<Operation> run(List<Integer> ports, Duration length) {
    List<LettuceConnectionFactory> pools = ports.stream().map(SpringRace::pool).toList();
    try {
      List<RedisAtomicLong> counters =
          pools.stream().map(pool -> new RedisAtomicLong(KEY, pool)).toList();
      return Operation.repeat(
          THREADS, length, thread -> raise(counters.get(thread % counters.size())));
    } finally {
      pools.forEach(LettuceConnectionFactory::destroy);
    }
  }

  private static Operation.Ending raise(RedisAtomicLong counter) {
    AtomicInteger tries = new AtomicInteger();
    counter.updateAndGet(
        value -> {
          tries.incrementAndGet();
          Threads.pause(WORK);
          return value + 1;
        });
    return new Operation.Ending(tries.get(), true);
  }

  private static LettuceConnectionFactory pool(int port) {
    GenericObjectPoolConfig<StatefulConnection<?, ?>> limits = new GenericObjectPoolConfig<>();
    // One more for the connection that Spring shares for plain commands.
    limits.setMaxTotal(THREADS + 1);
    limits.setMaxIdle(THREADS + 1);
    LettuceConnectionFactory pool =
        new LettuceConnectionFactory(
            new RedisStandaloneConfiguration("127.0.0.1", port),
            LettucePoolingClientConfiguration.builder().poolConfig(limits).build());
    pool.start();
    return pool;
  }
}
