package io.nilwatch.rules;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.Collections;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Outside a check, only so much is recorded, and what is missing proves nothing. */
class RecordingTest {
  private static final String LATE_WATCH = "A GET k:1; B SET k:1 1; A WATCH k:1; A TX SET k:1 2";

  @RegisterExtension final MemoryStage stage = new MemoryStage();

  RecordingTest() {
    stage.proxy.forCheck = false;
  }

  private void flood(String command) {
    for (int i = 0; i < 50; i++) {
      stage.play("C PIPE " + String.join(", ", Collections.nCopies(100, command)));
    }
  }

  @Test
  void keysAreFollowedOnceOneLikeThemIsWatchedHoweverMuchOtherTrafficThereIs() {
    assertThat(stage.play(LATE_WATCH.replace("k:1", "k:2")).summary()).isEmpty();
    flood("GET page:1");
    assertThat(stage.play(LATE_WATCH).summary()).containsExactly("read-before-watch k:*");
  }

  @Test
  void aReadThatWentUnrecordedIsNotTakenToBeMissing() {
    stage.play("A WATCH k:2, UNWATCH, GET k:1; B SET k:1 1");
    flood("GET k:3");
    assertThat(stage.play("A WATCH k:1; B GET k:1; A TX SET k:1 2").summary()).isEmpty();
    stage.proxy.pass(Duration.ofSeconds(9));
    assertThat(stage.play(LATE_WATCH).summary()).containsExactly("read-before-watch k:*");
  }

  @Test
  void whatOneAttemptProvesIsFoundAmongAnyNumberOfCalmCommits() {
    flood("WATCH k:3, MULTI, SET k:3 1, EXEC");
    assertThat(stage.play("A MULTI, WATCH k:1, EXEC").summary())
        .containsExactly("watch-inside-multi k:*");
  }

  /** The stage fails on any fault in a rule. */
  @Test
  void aReadIsNotTakenToBeKnownBecauseItsWatchWasNotItsOwn() {
    stage.play("A WATCH k:2, UNWATCH");
    flood("GET k:3");
    stage.play("B[l1] WATCH k:1; B[l2] GET k:1; B[c1] MULTI, EXEC");
    assertThat(stage.summary()).containsExactly("lingering-watch k:*");
  }

  @Test
  void aCheckRecordsEverything() {
    stage.proxy.forCheck = true;
    stage.play("A GET k:1; B SET k:1 1");
    flood("GET k:3");
    assertThat(stage.play("A WATCH k:1; A TX SET k:1 2").summary())
        .containsExactly("read-before-watch k:*");
  }

  @Test
  void aCheckJudgesEveryAttemptThatWaitsForARetry() {
    stage.proxy.forCheck = true;
    for (int i = 0; i < 600; i++) {
      stage.play("A PIPE WATCH k:#, INCR k:#, MULTI, SET z:# 1, EXEC".replace("#", "" + i));
    }
    assertThat(stage.findings().size()).isEqualTo(600);
  }

  @Test
  void anAttemptThatIsCutShortProvesNothing() {
    stage.proxy.forCheck = true;
    stage.play("A GET k; B SET k 1; A WATCH k; A TX SET k 2" + ", INCR n".repeat(1100));
    assertThat(stage.summary()).isEmpty();
  }
}
