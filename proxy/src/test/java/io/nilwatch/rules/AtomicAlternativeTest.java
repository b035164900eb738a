package io.nilwatch.rules;

import static io.nilwatch.Rig.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.Rig;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Each loop has a key pattern of its own, and is given as the text of its nth attempt. */
class AtomicAlternativeTest {
  private static final int ATTEMPTS = 24;

  @RegisterExtension final Rig rig = new Rig();

  /** A null write declines. {@code $} is the key. */
  private static String attempt(String key, String read, String write) {
    String end = write == null ? "UNWATCH" : "MULTI, " + write + ", EXEC";
    return ("A PIPE WATCH $, " + read + ", " + end).replace("$", key);
  }

  private static void loop(Stage stage, IntFunction<String> attempt) {
    for (int n = 1; n <= ATTEMPTS; n++) {
      stage.play(attempt.apply(n));
    }
  }

  @Test
  void namesTheCommand() {
    Stage stage = Stage.play(rig, "A PING");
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

    Map<String, String> commands =
        stage.findings().stream()
            .collect(
                Collectors.toMap(
                    Stage::summary,
                    one -> one.get("fix").getAsString().replaceAll(".* with |, which.*", "")));
    assertThat(commands)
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

  @Test
  void saysNothingOfLoopsThatNoCommandReplaces() {
    Stage stage = Stage.play(rig, "A PING");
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
    Stage stage = Stage.play(rig, "A PING");
    for (int n = 1; n <= 1000; n++) {
      stage.play(attempt("stock", "GET $", "SET $ " + -n));
    }
    assertThat(stage.summary()).containsExactly("atomic-alternative stock?");
    stage.play(attempt("stock", "GET $", null));
    patiently().until(() -> rig.list("/api/findings").isEmpty());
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
