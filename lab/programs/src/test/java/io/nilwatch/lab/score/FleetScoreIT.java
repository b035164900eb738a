package io.nilwatch.lab.score;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.kit.ChildProcess;
import io.nilwatch.kit.Programs;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class FleetScoreIT {
  private static final boolean LONG = Boolean.getBoolean("nilwatch.long");

  /** How many writers are named depends on deadlines, which a loaded machine may miss. */
  @Test
  void noWriterIsWronglyConfirmedWithClocksApartAndUnevenDelay() {
    List<String> command =
        List.of(
            Programs.script("score"),
            "--fleet",
            "--conditions=CLOCKS_AND_DELAY",
            "--percent=" + (LONG ? 15 : 8),
            "--contended=" + (LONG ? 150 : 50));
    try (ChildProcess score = ChildProcess.start(command)) {
      score.awaitExit(Duration.ofMinutes(10));

      assertThat(score.output()).contains("met     no wrong confirmed key or writer");
    }
  }
}
