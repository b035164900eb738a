package io.nilwatch.retry;

import static io.nilwatch.Rig.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.Rig;
import io.nilwatch.kit.ChildProcess;
import io.nilwatch.kit.Programs;
import io.nilwatch.kit.RawClient;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.function.IntConsumer;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettucePoolingClientConfiguration;
import org.springframework.data.redis.core.RedisOperations;
import org.springframework.data.redis.core.SessionCallback;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.support.atomic.RedisAtomicLong;

/** Holds the counts of loops to those that real programs keep themselves. */
class LibraryLoopsTest {
  private static final int THREADS = 6;
  private static final int ORDERS = THREADS * (Boolean.getBoolean("nilwatch.long") ? 120 : 8);

  @RegisterExtension final Rig rig = new Rig().unmonitored();
  private final AtomicInteger attempts = new AtomicInteger();

  @Test
  void springSessionsThatAllCommit() {
    pooledAndNot(
        (factory, key) -> {
          StringRedisTemplate template = new StringRedisTemplate(factory);
          race(
              ORDERS,
              order -> {
                boolean committed = false;
                while (!committed) {
                  committed = attempt(template, key, () -> {});
                }
              });
        });
    awaitCounts(2 * ORDERS, attempts.get(), 0);
  }

  @Test
  void springSessionsThatGiveUpAfterThreeTries() {
    pooledAndNot(
        (factory, prefix) -> {
          StringRedisTemplate template = new StringRedisTemplate(factory);
          race(
              12,
              order -> {
                String key = prefix + order;
                boolean committed = false;
                for (int i = 0; i < 3 && !committed; i++) {
                  boolean spoiled = order % 2 == 0 || i == 0;
                  committed = attempt(template, key, () -> write(spoiled ? key : "other"));
                }
              });
        });
    awaitCounts(12, 24, 12);
  }

  @Test
  void springsUpdateAndGet() {
    pooledAndNot(
        (factory, key) -> {
          RedisAtomicLong counter = new RedisAtomicLong(key, factory, 0);
          LongUnaryOperator raise =
              value -> {
                attempts.incrementAndGet();
                return value + 1;
              };
          race(ORDERS, order -> counter.updateAndGet(raise));
        });
    rig.awaitCount("attempts_per_commit_count", 2 * ORDERS);
    // Until the first race inside a window, nothing shows that an attempt's value had moved.
    assertThat(rig.count("attempts_per_commit_sum"))
        .isBetween(attempts.get() * 9L / 10, (long) attempts.get());
    assertThat(rig.count("loops_abandoned_total")).isZero();
    assertThat(rig.get("/api/turns")).contains("stock").doesNotContain("--take-turns");
  }

  @Test
  void rqJobsThatGainAndLoseDependents() {
    int rounds = 3;
    String program = Programs.file("proxy/src/test/resources/clients/rq_dependents.py");
    List<String> command =
        List.of(Programs.fetch("python3-rq"), program, "" + rig.start().port(), "" + rounds);
    String[] counts = ChildProcess.run(command).strip().split(" ", -1);
    int commits = Integer.parseInt(counts[0]);
    assertThat(Integer.parseInt(counts[1])).as("nils").isEqualTo(3 * rounds);

    // Loops end in order, so this one's end shows that no earlier one was given up.
    Rig.lose(rig.connect(), rig.direct(), "last", "1");
    awaitCounts(commits, commits + 2 * rounds, 1);
  }

  private void write(String key) {
    try (RawClient outsider = rig.redis().connect()) {
      outsider.call("INCR", key);
    }
  }

  private void awaitCounts(long commits, long attemptsOfCommits, long givenUp) {
    patiently()
        .untilAsserted(
            () ->
                assertThat(
                        List.of(
                            "attempts_per_commit_count",
                            "attempts_per_commit_sum",
                            "loops_abandoned_total"))
                    .map(rig::count)
                    .containsExactly(commits, attemptsOfCommits, givenUp));
  }

  /** Runs a program on each kind of factory, with a key of its own. */
  private void pooledAndNot(BiConsumer<LettuceConnectionFactory, String> program) {
    RedisStandaloneConfiguration proxy =
        new RedisStandaloneConfiguration("127.0.0.1", rig.start().port());
    Map.of(
            "stock:pooled:", LettucePoolingClientConfiguration.defaultConfiguration(),
            "stock:unpooled:", LettuceClientConfiguration.defaultConfiguration())
        .forEach(
            (key, client) -> {
              LettuceConnectionFactory factory = new LettuceConnectionFactory(proxy, client);
              factory.start();
              rig.<AutoCloseable>closing(factory::destroy);
              program.accept(factory, key);
            });
  }

  private boolean attempt(StringRedisTemplate template, String key, Runnable meanwhile) {
    attempts.incrementAndGet();
    return template.execute(
        new SessionCallback<Boolean>() {
          @Override
          public <K, V> Boolean execute(RedisOperations<K, V> session) {
            template.watch(key);
            template.opsForValue().get(key);
            meanwhile.run();
            template.multi();
            template.opsForValue().increment(key);
            return !template.exec().isEmpty();
          }
        });
  }

  private static void race(int orders, IntConsumer order) {
    AtomicInteger next = new AtomicInteger();
    Runnable caller =
        () -> IntStream.generate(next::getAndIncrement).takeWhile(i -> i < orders).forEach(order);
    IntStream.range(0, THREADS)
        .mapToObj(i -> CompletableFuture.runAsync(caller, task -> new Thread(task).start()))
        .toList()
        .forEach(CompletableFuture::join);
  }
}
