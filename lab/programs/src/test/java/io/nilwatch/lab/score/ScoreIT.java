package io.nilwatch.lab.score;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.kit.ChildProcess;
import io.nilwatch.kit.Programs;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

@EnabledIfSystemProperty(named = "nilwatch.long", matches = "true")
class ScoreIT {
  @Test
  void aShortRunMeetsEveryTargetThatNeedsNoLargeSample() {
    try (ChildProcess score = start("--percent=10", "--contended=600")) {
      score.awaitExit(Duration.ofMinutes(10));

      assertThat(score.output().lines().filter(line -> !line.contains("of contended aborts")))
          .as(score.output())
          .noneMatch(line -> line.contains("MISSED"))
          .filteredOn(line -> line.startsWith("  met "))
          .hasSize(6);
    }
  }

  @Test
  void failsAProxyThatAsksTheServerNothing() {
    try (ChildProcess score = start("--percent=2", "--contended=50", "--", "--no-attribution")) {
      assertThat(score.awaitExit(Duration.ofMinutes(10))).isOne();
      assertThat(score.output()).contains("MISSED  the right key whenever one key changed");
    }
  }

  private static ChildProcess start(String... arguments) {
    List<String> command = new ArrayList<>(List.of(Programs.script("score"), "--idle-keys=60000"));
    command.addAll(List.of(arguments));
    return ChildProcess.start(command);
  }
}
