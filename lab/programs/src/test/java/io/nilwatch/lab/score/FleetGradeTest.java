package io.nilwatch.lab.score;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FleetGradeTest {
  private static final List<Change> TRUTH =
      List.of(
          new Change("k", "local_write", "rival@pod-1", "SET"),
          new Change("outside", "external_write", null, null));

  @ParameterizedTest
  @CsvSource({
    "k, peer_write, rival, pod-1, SET, confirmed, all, CONFIRMED",
    "k, peer_write, rival, pod-1, SET, probable, all, PROBABLE",
    "k, peer_write, rival, pod-2, SET, probable, all, MISSED",
    "k, peer_write, rival, pod-2, SET, confirmed, all, WRONG",
    "k, peer_write, decoy, pod-1, SET, confirmed, all, WRONG",
    "k, peer_write, rival, pod-1, DEL, confirmed, all, WRONG",
    "k, local_write, rival, pod-1, SET, confirmed,, WRONG",
    "outside, peer_write, rival, pod-1, SET, confirmed, all, WRONG",
    "outside, external_write,,,,, all, OUTSIDER",
    "k, external_write,,,,, all, MISSED",
    "k, unknown,,,,, all, UNKNOWN",
    "outside, external_write,,,,, sampled, SAMPLED",
    "other, external_write,,,,, sampled, WRONG"
  })
  void gradesTheWriter(
      String key,
      String cause,
      String name,
      String instance,
      String command,
      String certainty,
      String heard,
      FleetGrade grade) {
    ConflictRecord.Writer writer =
        name == null ? null : new ConflictRecord.Writer(name, command, certainty, instance);
    ConflictRecord record = new ConflictRecord(key, "confirmed", cause, writer, "", "pod-0", heard);
    assertThat(FleetGrade.of(record, TRUTH)).isEqualTo(grade);
  }
}
