package io.nilwatch.rules;

import static io.nilwatch.Rig.NIL;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.Rig;
import io.nilwatch.kit.RawClient;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class RetryStormTest {
  /** The next WATCH goes with the EXEC, so that no slow machine can put a pause between them. */
  private static final String HASTY_ATTEMPT =
      "A HGET h mine; X HINCRBY h hot 1; A PIPE MULTI, HSET h mine 1, EXEC, WATCH h = %s ok";

  @RegisterExtension final Rig rig = new Rig();

  /** As reported against kombu. */
  @Test
  void endlessRetriesOnOneFieldOfABusyHash() {
    Stage stage = Stage.play(rig, "A WATCH h");
    for (int i = 1; i <= 30; i++) {
      stage.play(HASTY_ATTEMPT.formatted("nil"));
      assertThat(rig.count("findings_total{rule=\"retry-storm")).isEqualTo(i < 10 ? 0 : 1);
    }
    stage.play("A UNWATCH");
    for (int i = 0; i < 3; i++) {
      stage.play("A WATCH h, HGET h mine; X HINCRBY h hot 1; A TX HSET h mine 1 = nil");
    }
    assertThat(stage.summary()).containsExactlyInAnyOrder("retry-storm h", "false-conflict h");
  }

  @Test
  void aLoopThatBacksOffIsNoStorm() throws InterruptedException {
    Stage stage = Stage.play(rig, "A PING", "--enforce=retry-storm", "--retry-storm-limit=11");
    for (int i = 0; i < 15; i++) {
      stage.play("A WATCH k, GET k; X INCR k; A TX DEL k = nil");
      Thread.sleep(6);
    }
    assertThat(stage.findings()).isEmpty();
  }

  @Test
  void aCommitEndsTheRun() {
    Stage stage = Stage.play(rig, "A WATCH h", "--retry-storm-after=3");
    for (int i = 0; i < 4; i++) {
      stage.play(HASTY_ATTEMPT.formatted("nil")).play(HASTY_ATTEMPT.formatted("nil"));
      stage.play("A PIPE MULTI, HSET h mine 1, EXEC, WATCH h = commit ok");
    }
    assertThat(rig.count("findings_total{rule=\"retry-storm")).isZero();
  }

  @Test
  void whenEnforcedNilsAreDelayedInOrderAndThenAnErrorEndsTheLoop() {
    String[] flags = {"--enforce=retry-storm", "--retry-storm-after=3", "--retry-storm-limit=10"};
    Stage stage = Stage.play(rig, "A WATCH h", flags);
    for (int i = 1; i < 9; i++) {
      stage.play(HASTY_ATTEMPT.formatted("nil"));
    }
    stage.play("X HINCRBY h hot 1; A MULTI, HSET h mine 1");
    RawClient client = stage.client("A");
    long start = System.nanoTime();
    client.sendRaw("EXEC\r\nWATCH h\r\n");
    assertThat(client.read(2)).isEqualTo(List.of(NIL, Rig.OK));
    assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(60));

    stage.play(HASTY_ATTEMPT.formatted("abort")).play("X HEXISTS h mine = :0");
    assertThat(stage.errors).hasSize(2).first().asString().contains("retry-storm", "'h'", "Sleep");
    stage.play(HASTY_ATTEMPT.formatted("nil"));
  }
}
