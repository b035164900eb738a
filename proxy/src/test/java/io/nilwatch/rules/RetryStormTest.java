package io.nilwatch.rules;

import static io.nilwatch.Rig.NIL;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.Rig;
import io.nilwatch.kit.RawClient;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class RetryStormTest {
  /** The next WATCH goes with the EXEC, so that no slow machine can put a pause between them. */
  private static final String HASTY_ATTEMPT =
      "A HGET h mine; X HINCRBY h hot 1; A PIPE MULTI, HSET h mine 1, EXEC, WATCH h = %s ok";

  @RegisterExtension final Rig rig = new Rig();

  @RegisterExtension final MemoryStage memory = new MemoryStage();

  private long storms() {
    return memory.findings().stream().filter(one -> one.rule() == Rule.RETRY_STORM).count();
  }

  /** As reported against kombu. */
  @Test
  void endlessRetriesOnOneFieldOfABusyHash() {
    memory.play("A WATCH h");
    for (int i = 1; i <= 30; i++) {
      memory.play(HASTY_ATTEMPT.formatted("nil"));
      assertThat(storms()).isEqualTo(i < 10 ? 0 : 1);
    }
    assertThat(memory.summary()).containsExactlyInAnyOrder("retry-storm h", "false-conflict h");
  }

  @Test
  void aLoopThatBacksOffIsNoStorm() {
    memory.proxy.actions = Map.of(Rule.RETRY_STORM, Action.ENFORCE);
    for (int i = 0; i < 60; i++) {
      memory.play("A WATCH k, GET k; X INCR k; A TX DEL k = nil");
      memory.proxy.pass(Duration.ofMillis(6));
    }
    assertThat(memory.findings()).isEmpty();
  }

  @Test
  void aCommitEndsTheRun() {
    memory.play("A WATCH h");
    for (int i = 0; i < 4; i++) {
      memory.play((HASTY_ATTEMPT.formatted("nil") + ";").repeat(9));
      memory.play("A PIPE MULTI, HSET h mine 1, EXEC, WATCH h = commit ok");
    }
    assertThat(storms()).isZero();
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
