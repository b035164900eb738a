package io.nilwatch.rules;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FalseConflictTest {
  @RegisterExtension final MemoryStage stage = new MemoryStage();

  private static String attempt(String read, String rival) {
    return "A WATCH k, %s; X %s; A TX DEL k = nil".formatted(read, rival);
  }

  @ParameterizedTest
  @CsvSource({
    "GET k, SET k same, Stop rewriting the same value",
    "HGETALL k, HSET k f same, Stop rewriting the same value",
    "HGET k mine, HINCRBY k hot 1, Split the hot field out of the hash",
    "ZSCORE k mine, ZINCRBY k 1 hot, Split that part out"
  })
  void oneEqualRetryMakesItPossibleAndTwoMakeItCertain(String read, String rival, String fix) {
    String attempt = attempt(read, rival);
    stage.play("X " + rival).play(attempt).play(attempt);
    assertThat(stage.summary()).containsExactly("false-conflict k?");
    assertThat(stage.play(attempt).summary()).containsExactly("false-conflict k");
    assertThat(stage.findings().get(0).fix()).contains(fix);
  }

  @Test
  void aChangeAtTheFarEndOfALargeValueIsARealConflict() {
    stage.play("X SETRANGE k 500000 a");
    for (char last = 'b'; last < 'f'; last++) {
      stage.play(attempt("GET k", "SETRANGE k 500000 " + last));
    }
    assertThat(stage.findings()).isEmpty();
    stage.play(attempt("GET k", "EXPIRE k 100")).play(attempt("GET k", "EXPIRE k 100"));
    assertThat(stage.play(attempt("GET k", "EXPIRE k 100")).summary())
        .containsExactly("false-conflict k");
  }

  @Test
  void aWatchedKeyThatIsNotReadMayBeTheOneThatChanged() {
    String attempt = "A WATCH k lock, GET k; X INCR lock; A TX SET k 1 = nil";
    assertThat(stage.play(attempt).play(attempt).play(attempt).findings()).isEmpty();
  }

  @Test
  void aWriteBetweenWatchAndReadIsSuspectedOnlyUntilARealConflictShows() {
    String early = "A WATCH k; X INCR k; A GET k; A TX DEL k = nil";
    stage.play(early).play(attempt("GET k", "INCR k"));
    assertThat(stage.summary()).containsExactly("false-conflict k?");
    stage.play(early).play(attempt("GET k", "INCR k"));
    assertThat(stage.findings()).isEmpty();
    assertThat(stage.proxy.reported(Finding.class)).hasSize(1);
  }
}
