package io.nilwatch.guard;

import static io.nilwatch.Rig.COMMITTED;
import static io.nilwatch.Rig.NIL;
import static io.nilwatch.Rig.run;
import static io.nilwatch.Rig.transaction;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.Rig;
import io.nilwatch.kit.RawClient;
import java.time.Duration;
import java.util.List;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettucePoolingClientConfiguration;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.support.atomic.RedisAtomicLong;
import org.springframework.data.redis.support.collections.DefaultRedisMap;

/** Leaks that users have reported, and habits of correct libraries that look like them. */
class FieldCasesTest {
  @RegisterExtension final Rig rig = new Rig();

  private String strangersTransactionAfter(boolean pause) {
    RawClient pooled = rig.connect();
    watch(pooled, "k", pause);
    run(pooled, "PING");
    rig.direct("SET k 1");
    return transaction(pooled, "SET z 1");
  }

  private void watch(RawClient client, String key, boolean pause) {
    if (pause) {
      rig.linger(client, "WATCH " + key);
    } else {
      run(client, "WATCH " + key);
    }
  }

  private Rig start(boolean releasing, String... flags) {
    return releasing ? rig.startReleasing(flags) : rig.start(flags);
  }

  private void assertNoFlag() {
    assertThat(rig.lastConflict() + rig.get("/api/summary") + rig.log).doesNotContain("--heal '");
  }

  private void awaitFinding(String rule) {
    rig.awaitCount("findings_total{rule=\"" + rule, 1);
  }

  @Test
  void aLeakInAnIdlePoolIsExplainedWithAdvice() {
    rig.startReleasing();
    assertThat(strangersTransactionAfter(true)).isEqualTo(NIL);
    assertThat(rig.lastConflict().toString())
        .contains("\"key\":\"k\"", "\"lingered\":true", "UNWATCH after [WATCH k]");
  }

  @Test
  void andHealed() {
    rig.startReleasing("--heal", "k");
    assertThat(strangersTransactionAfter(true)).isEqualTo(COMMITTED);
  }

  @Test
  void aLeakInABusyPoolIsExplainedAndNeedsMoreThanHeal() {
    rig.start("--heal", "k");
    assertThat(strangersTransactionAfter(false)).isEqualTo(NIL);
    assertThat(rig.lastConflict().toString())
        .contains("\"key\":\"k\"", "\"lingered\":false", "UNWATCH after [WATCH k]");
    assertNoFlag();
  }

  @Test
  void andHealedAtOnce() {
    rig.start("--heal-at-once", "k");
    assertThat(strangersTransactionAfter(false)).isEqualTo(COMMITTED);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void springsMapLeaksAWatchIntoAnUnrelatedCompareAndSet(boolean healed) {
    rig.start("--heal-at-once", healed ? "prices" : "something-else");
    var onlyOne = new GenericObjectPoolConfig<io.lettuce.core.api.StatefulConnection<?, ?>>();
    onlyOne.setMaxTotal(1);
    var pooling =
        LettucePoolingClientConfiguration.builder()
            .poolConfig(onlyOne)
            .shutdownTimeout(Duration.ZERO);
    var factory =
        new LettuceConnectionFactory(
            new RedisStandaloneConfiguration("127.0.0.1", rig.port()), pooling.build());
    factory.setShareNativeConnection(false);
    factory.afterPropertiesSet();
    rig.closing(factory::destroy);
    var prices = new DefaultRedisMap<String, String>("prices", new StringRedisTemplate(factory));
    var counter = new RedisAtomicLong("counter", factory, 5);
    prices.put("tea", "3");

    assertThat(prices.replace("tea", "not the price", "4")).isFalse();
    prices.put("coffee", "5");

    assertThat(counter.compareAndSet(5, 6)).isEqualTo(healed);
    if (!healed) {
      assertThat(rig.lastConflict().get("key").getAsString()).isEqualTo("prices");
    }
  }

  @ParameterizedTest
  @CsvSource({"--heal, other", "--heal, k", "--heal-at-once, k"})
  void aWriteInTheWindowAbortsAnEmptyTransactionUnderAnySetting(String flag, String declared) {
    RawClient client = rig.startReleasing(flag, declared).connect();
    for (boolean pause : List.of(true, false)) {
      watch(client, "k", pause);
      run(client, "SET k 1");
      assertThat(transaction(client)).isEqualTo(NIL);
    }
    awaitFinding("write-in-window");
    assertThat(rig.lastConflict().get("advice").isJsonNull()).isTrue();
    assertNoFlag();
  }

  @Test
  void aRefusedWriteInTheWindowStopsAnEmptyTransactionToo() {
    rig.start("--release-after", "1s", "--enforce", "write-in-window", "--heal", "k");
    RawClient client = rig.connect();
    client.sendRaw("WATCH k\r\nSET k 1\r\n");
    assertThat(client.read(2).get(1)).contains("write-in-window");
    rig.awaitCount("windows_released_total", 1);
    assertThat(transaction(client)).startsWith("-EXECABORT").contains("write-in-window");
    assertThat(transaction(client, "SET z 1")).isEqualTo(COMMITTED);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void rqsJobWithDependentsGetsNoFlag(boolean pause) {
    RawClient worker = start(pause).connect();
    watch(worker, "d:2", pause);
    run(worker, "SMEMBERS d:2");
    rig.direct("SADD d:2 c");
    assertThat(transaction(worker, "HSET job:2 s done")).isEqualTo(NIL);
    assertNoFlag();
  }

  @Test
  void aLockKeyGetsNoFlag() {
    RawClient client = rig.startReleasing().connect();
    rig.linger(client, "WATCH lock:1");
    rig.direct("SET lock:1 theirs");
    assertThat(transaction(client, "SET data 1")).isEqualTo(NIL);
    assertThat(rig.lastConflict().toString()).contains("a guard on a lock key looks the same");
    assertNoFlag();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aPoolThatBorrowsPerCommandIsALostWatchAndGetsNoFlag(boolean pause) {
    RawClient first = start(pause).connect();
    RawClient second = rig.connect();
    RawClient third = rig.connect();
    watch(first, "s:1", pause);
    assertThat(transaction(second, "SET s:1 1")).isEqualTo(COMMITTED);
    run(third, "WATCH s:2");
    assertThat(transaction(first, "SET s:2 1")).isEqualTo(NIL);
    awaitFinding("lost-watch");
    assertNoFlag();
  }

  /** {@code ~} is a pause past release-after, and {@code !} is where a rival writes the key. */
  @ParameterizedTest
  @CsvSource({
    "more watches later, WATCH k|!|~|WATCH j|GET j, SET j 1",
    "the same key watched and read twice, WATCH k|GET k|~|!|WATCH k|GET k, SET k 1",
    "a key that is never written, WATCH k|GET k|~|!, SET z 1",
    "the key read on another connection, WATCH k|~|!, SET k 1",
    "other keys written before MULTI, WATCH k|SET y 1|~|SET y 2|!, SET k 1",
    "a health check, WATCH k|~|PING|!|PING, SET k 1",
    "the caller's own slow code, WATCH k|GET k|~|WATCH j|~|!|GET k, SET k 1",
    "an empty transaction, WATCH k|GET k|~|!,"
  })
  void correctCodeThatLooksLikeALeakKeepsItsGuard(String habit, String steps, String write) {
    RawClient client = rig.startReleasing("--heal-at-once", "unrelated:*").connect();
    RawClient rival = rig.direct();
    for (boolean contended : List.of(true, false)) {
      long released = rig.count("windows_released_total");
      for (String step : steps.split("\\|")) {
        switch (step) {
          case "~" -> rig.awaitCount("windows_released_total", ++released);
          case "!" -> run(rival, contended ? "SET k theirs" : "PING");
          default -> run(client, step);
        }
      }
      String reply = write == null ? transaction(client) : transaction(client, write);
      assertThat(reply).as(habit).isEqualTo(contended ? NIL : write == null ? "*0\r\n" : COMMITTED);
    }
    assertNoFlag();
    assertThat(rig.count("windows_healed_total")).isZero();
  }
}
