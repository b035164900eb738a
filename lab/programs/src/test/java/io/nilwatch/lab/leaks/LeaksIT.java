package io.nilwatch.lab.leaks;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.kit.ChildProcess;
import io.nilwatch.kit.Programs;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

@EnabledIfSystemProperty(named = "nilwatch.long", matches = "true")
class LeaksIT {
  @Test
  void aShortRunLosesNoUpdateAndDropsOnlyWhatItMay() {
    String output = ChildProcess.run(List.of(Programs.script("leaks"), "--seconds=1"));

    assertThat(output)
        .containsPattern("saturated +direct +[1-9]\\d*/")
        .containsPattern("saturated +--heal-at-once +0/[1-9]")
        .contains("No update was lost");
  }
}
