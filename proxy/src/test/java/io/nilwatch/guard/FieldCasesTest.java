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
    RawClient pooled = rig.connect("WATCH k");
    rig.awaitCount("windows_released_total", pause ? 1 : 0);
    run(pooled, "PING");
    rig.direct("SET k 1");
    return transaction(pooled, "SET z 1");
  }

  @Test
  void aLeakInAnIdlePoolIsExplainedWithAdvice() {
    rig.startReleasing();
    assertThat(strangersTransactionAfter(true)).isEqualTo(NIL);
    assertThat(rig.lastConflict().toString())
        .contains("\"key\":\"k\"", "\"lingered\":true", "--heal ");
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
        .contains("\"key\":\"k\"", "\"lingered\":false", "--heal-at-once ");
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

  /** {@code ~} is a pause past release-after, and {@code !} is where a rival writes the key. */
  @ParameterizedTest
  @CsvSource({
    "more watches later, WATCH k|!|~|WATCH j|GET j, SET j 1",
    "the same key watched and read twice, WATCH k|GET k|~|!|WATCH k|GET k, SET k 1",
    "a key that is never written, WATCH k|GET k|~|!, SET z 1",
    "the key read on another connection, WATCH k|~|!, SET k 1",
    "other keys written before MULTI, WATCH k|SET y 1|~|SET y 2|!, SET k 1",
    "a health check, WATCH k|~|PING|!|PING, SET k 1",
    "the caller's own slow code, WATCH k|GET k|~|WATCH j|~|!|GET k, SET k 1"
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
      assertThat(transaction(client, write)).as(habit).isEqualTo(contended ? NIL : COMMITTED);
    }
    assertThat(rig.count("windows_healed_total")).isZero();
  }
}
