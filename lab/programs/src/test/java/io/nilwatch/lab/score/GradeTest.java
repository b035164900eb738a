package io.nilwatch.lab.score;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.lab.score.ConflictRecord.Writer;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GradeTest {
  private static final List<Change> TRUTH = List.of(new Change("k", "local_write", "rival", "SET"));

  @ParameterizedTest
  @CsvSource({
    "k, confirmed, RIGHT",
    "k, probable, PROBABLE",
    "other, probable, MISSED",
    ", unknown, UNKNOWN",
    "other, confirmed, WRONG"
  })
  void gradesTheKey(String key, String certainty, Grade grade) {
    assertThat(
            Grade.ofKey(new ConflictRecord(key, certainty, "unknown", null, "", "", null), TRUTH))
        .isEqualTo(grade);
  }

  @ParameterizedTest
  @CsvSource({
    "local_write, rival, SET, confirmed, RIGHT",
    "local_write, rival, SET, probable, PROBABLE",
    "local_write, other, SET, probable, MISSED",
    "unknown,,,, UNKNOWN",
    "local_write, rival, DEL, confirmed, WRONG",
    "external_write,,,, WRONG"
  })
  void gradesCauseAndWriter(
      String cause, String name, String command, String certainty, Grade grade) {
    Writer writer = name == null ? null : new Writer(name, command, certainty, null);
    assertThat(
            Grade.ofCause(new ConflictRecord("k", "confirmed", cause, writer, "", "", null), TRUTH))
        .isEqualTo(grade);
  }
}
