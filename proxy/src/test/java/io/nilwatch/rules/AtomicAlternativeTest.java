package io.nilwatch.rules;

import static io.nilwatch.kit.RawClient.encode;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.nilwatch.command.Requests;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.ServerInfo;
import io.nilwatch.time.TokenBucket;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each loop has a key pattern of its own, and is given as the text of its nth attempt. */
class AtomicAlternativeTest {
  private static final int ATTEMPTS = 24;

  @RegisterExtension final MemoryStage memory = new MemoryStage();

  /** A null write declines. {@code $} is the key. */
  private static String attempt(String key, String read, String write) {
    String end = write == null ? "UNWATCH" : "MULTI, " + write + ", EXEC";
    return ("A PIPE WATCH $, " + read + ", " + end).replace("$", key);
  }

  private static void loop(MemoryStage stage, IntFunction<String> attempt) {
    for (int n = 1; n <= ATTEMPTS; n++) {
      stage.play(attempt.apply(n));
    }
  }

  /** The server under test, claiming this release and listing only this command. */
  private MemoryStage posingAs(String product, String version, String command) {
    Reply table = Reply.decode(Requests.bytes("*1\r\n" + encode(command)));
    memory.proxy.info = new ServerInfo(product, version, "standalone").withCommands(table);
    return memory;
  }

  private static Map<String, String> commandsNamed(MemoryStage stage) {
    return stage.findings().stream()
        .collect(
            Collectors.toMap(
                one -> MemoryStage.groupOf(one) + "?",
                one -> one.fix().replaceAll(".*? with ([^,]*),.*", "$1"),
                (first, last) -> last));
  }

  private static void appendAndUnlock(MemoryStage stage) {
    loop(stage, n -> attempt("text", "GET $", "SET $ " + "x".repeat(n)));
    loop(stage, n -> "X SET lock t" + n + "; " + attempt("lock", "GET $", "DEL $"));
  }

  @Test
  void namesTheBestCommand() {
    MemoryStage stage = posingAs("redis", "8.4.0", "delex");
    loop(stage, n -> attempt("count", "GET $", "SET $ " + 5 * n));
    loop(stage, n -> attempt("field", "HGET $ f", "HSET $ f " + -n));
    loop(
        stage,
        n -> attempt("once:" + n / 2, "GET $", n > 1 && n % 2 == 1 ? null : "SET $ v EX 99"));
    loop(stage, n -> attempt("claim", "HEXISTS $ f", n == 1 ? "HSET $ f v" : null));
    stage.play("X SET there:1 v");
    loop(stage, n -> attempt("there:" + n % 2, "EXISTS $", n % 2 == 1 ? "SET $ v" + n : null));
    loop(stage, n -> "X SET drain v" + n + "; " + attempt("drain", "GET $", "SET $ none"));
    stage.play("A HELLO 3");
    loop(stage, n -> attempt("best", "ZSCORE $ m", n % 3 == 0 ? null : "ZADD $ " + n + ".5 m"));

    assertThat(commandsNamed(stage))
        .isEqualTo(
            Map.of(
                "atomic-alternative count?", "INCRBY key amount",
                "atomic-alternative field?", "HINCRBY key field amount",
                "atomic-alternative once:*?", "SET key value NX",
                "atomic-alternative claim?", "HSETNX key field value",
                "atomic-alternative there:*?", "SET key value XX",
                "atomic-alternative drain?", "SET key value GET",
                "atomic-alternative best?", "ZADD key GT score member"));
  }

  @ParameterizedTest
  @CsvSource({
    "redis, 7.0.15, get, , ",
    "redis, 8.4.0, delex, SET key value IFEQ old, DELEX key IFEQ value",
    "valkey, 8.1.0, get, SET key value IFEQ old, ",
    "redis, 7.2.4, delifeq, SET key value IFEQ old, DELIFEQ key value"
  })
  void namesOnlyWhatTheServerHas(
      String product, String version, String listed, String set, String delete) {
    MemoryStage stage = posingAs(product, version, listed);
    appendAndUnlock(stage);
    Map<String, String> named = commandsNamed(stage);
    assertThat(named.get("atomic-alternative text?")).isEqualTo(set);
    assertThat(named.get("atomic-alternative lock?")).isEqualTo(delete);
  }

  @Test
  void aComparisonFitsDeclinesAndExpiriesButNoOtherWork() {
    MemoryStage stage = posingAs("redis", "8.4.0", "delex");
    loop(stage, n -> attempt("expiring", "GET $", "SET $ " + n + " px 99000"));
    loop(stage, n -> attempt("kept", "GET $", "SET $ v" + n + " KEEPTTL"));
    loop(stage, n -> attempt("picky", "GET $", n % 3 == 1 ? null : "SETEX $ 99 v" + n));
    loop(
        stage,
        n ->
            attempt("lock", "GET $", n % 3 == 2 ? "UNLINK $" : null)
                + (n % 3 == 1 ? "; X SET lock t" : ""));

    loop(stage, n -> attempt("conditional", "GET $", "SET $ v" + n + " XX"));
    loop(stage, n -> attempt("returning", "GET $", "SET $ v" + n + " EX 99 GET"));
    loop(stage, n -> attempt("timed", "GET $, PTTL $", "SET $ v" + n));
    loop(stage, n -> attempt("fresh:" + n, "GET $", "SET $ v" + n));
    loop(stage, n -> attempt("constant", "GET $", "SET $ same"));
    loop(stage, n -> attempt("absent", "GET $", "DEL $"));
    loop(stage, n -> "X SET pair t; " + attempt("pair", "GET $", "DEL $ other"));
    loop(stage, n -> "X SET told t; " + attempt("told", "GET $", "DEL $, PUBLISH free x"));
    loop(stage, n -> "X HSET hash f t; " + attempt("hash", "HGET $ f", "DEL $"));

    assertThat(commandsNamed(stage))
        .isEqualTo(
            Map.of(
                "atomic-alternative expiring?", "SET key value IFEQ old",
                "atomic-alternative kept?", "SET key value IFEQ old",
                "atomic-alternative picky?", "SET key value IFEQ old",
                "atomic-alternative lock?", "DELEX key IFEQ value"));
  }

  @Test
  void aCounterThatMeetsItsLimitGetsTheComparisonInstead() {
    MemoryStage stage = posingAs("redis", "8.4.0", "delex");
    loop(stage, n -> attempt("stock", "GET $", "SET $ " + n));
    assertThat(commandsNamed(stage).values()).containsExactly("INCRBY key amount");
    stage.play(attempt("stock", "GET $", null));
    assertThat(stage.findings()).isNotEmpty().allMatch(one -> one.fix().contains("IFEQ old"));
  }

  @Test
  void theAdviceWorksOnAServerThatHasTheCommands() {
    RedisServer redis = MemoryStage.redis();
    assumeTrue(redis.isValkey() ? redis.isAtLeast(9, 0) : redis.isAtLeast(8, 4));
    MemoryStage stage =
        redis.isValkey()
            ? posingAs("valkey", "9.0.0", "delifeq")
            : posingAs("redis", "8.4.0", "delex");
    appendAndUnlock(stage);
    Map<String, String> named = commandsNamed(stage);
    String set = "A " + named.get("atomic-alternative text?");
    String delete = "A " + named.get("atomic-alternative lock?");

    stage.play(set + " = $-1; A EXISTS key = :0; A SET key other NX EX 999 = ok");
    stage.play(set + " = $-1; " + delete + " = :0; A GET key = $5\r\nother");
    stage.play("A SET key old KEEPTTL; " + set + " KEEPTTL = ok; A PERSIST key = :1");
    stage.play("A SET key old; " + set + " EX 999 = ok; A PERSIST key = :1");
    stage.play(delete + " = :1; A EXISTS key = :0");
  }

  @Test
  void saysNothingOfLoopsThatNoCommandReplaces() {
    MemoryStage stage = posingAs("redis", "7.0.15", "get");
    loop(stage, n -> attempt("clamped", "GET $", "SET $ " + Math.min(n, 15)));
    loop(stage, n -> attempt("declined", "GET $", n == 9 ? null : "SET $ " + (n < 9 ? n : n - 1)));
    loop(stage, n -> attempt("doubled", "GET $", "SET $ " + (1L << n)));
    loop(stage, n -> attempt("logged", "GET $", "SET $ " + n + ", RPUSH log x"));
    loop(stage, n -> attempt("expiring", "GET $", "SET $ " + n + " EX 99"));
    loop(stage, n -> attempt("copied", "HGET $ f", "HSET $ g " + n));
    loop(stage, n -> attempt("capped", "ZSCORE $ m", n > 9 ? null : "ZADD $ " + n + " m"));
    loop(stage, n -> attempt("fresh:" + n, "GET $", "SET $ 1"));
    loop(stage, n -> n < 20 ? attempt("few", "GET $", "SET $ " + n) : "A PING");
    assertThat(stage.findings()).isEmpty();
  }

  @Test
  void aLateDeclineWithdrawsTheHintThoughMostAttemptsAreNoLongerSampled() {
    MemoryStage stage = posingAs("redis", "7.0.15", "get");
    stage.proxy.forCheck = false;
    for (int n = 1; n <= 1500; n++) {
      stage.play(attempt("stock", "GET $", "SET $ " + -n));
    }
    assertThat(stage.summary()).containsExactly("atomic-alternative stock?");
    stage.play(attempt("stock", "GET $", null));
    assertThat(stage.findings()).isEmpty();
  }

  @Test
  void samplesAreLimitedHoweverMuchTrafficThereIs() {
    TokenBucket allowance = new TokenBucket(50, 500);
    int samples = 0;
    for (long micros = 0; micros < 2_000_000; micros += 10) {
      samples += allowance.take(1000 * micros) ? 1 : 0;
    }
    assertThat(samples).isBetween(599, 600);
  }
}
