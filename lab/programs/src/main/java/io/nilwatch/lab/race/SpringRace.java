package io.nilwatch.lab.race;

import io.lettuce.core.api.StatefulConnection;
import io.nilwatch.lab.Threads;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettucePoolingClientConfiguration;
import org.springframework.data.redis.core.RedisOperations;
import org.springframework.data.redis.core.SessionCallback;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.support.atomic.RedisAtomicLong;

/** Threads that raise a counter with Spring Data Redis, on pooled Lettuce. */
public enum SpringRace implements LibraryRace {
  /**
   * {@code RedisAtomicLong.updateAndGet}. A try is a call of the function. Spring calls it before
   * WATCH, and inside the window only reads again and compares, so a try can fail without a nil.
   */
  UPDATE_AND_GET,
  /** A {@code SessionCallback} that reads and works inside the window. */
  SESSION_CALLBACK;

  /** One each, or a pause of turns that one race has earned would meet the other. */
  @Override
  public List<String> keys() {
    return List.of(name());
  }

  @Override
  public List<Operation> run(List<Integer> ports, Duration length) {
    List<LettuceConnectionFactory> pools = ports.stream().map(SpringRace::pool).toList();
    try {
      List<Supplier<Operation.Ending>> loops = pools.stream().map(this::loop).toList();
      return Operation.repeat(THREADS, length, thread -> loops.get(thread % loops.size()).get());
    } finally {
      pools.forEach(LettuceConnectionFactory::destroy);
    }
  }

  private Supplier<Operation.Ending> loop(LettuceConnectionFactory pool) {
    if (this == UPDATE_AND_GET) {
      RedisAtomicLong counter = new RedisAtomicLong(name(), pool);
      return () -> updateAndGet(counter);
    }
    StringRedisTemplate template = new StringRedisTemplate(pool);
    return () -> Retry.UNTIL_COMMITTED.loop(() -> tryInSession(template));
  }

  private boolean tryInSession(StringRedisTemplate template) {
    SessionCallback<Boolean> attempt =
        new SessionCallback<>() {
          @Override
          public <K, V> Boolean execute(RedisOperations<K, V> session) {
            template.watch(name());
            long value = Long.parseLong(Objects.requireNonNull(template.opsForValue().get(name())));
            Threads.pause(WORK);
            template.multi();
            template.opsForValue().set(name(), Long.toString(value + 1));
            return !template.exec().isEmpty();
          }
        };
    return template.execute(attempt);
  }

  private static Operation.Ending updateAndGet(RedisAtomicLong counter) {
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
