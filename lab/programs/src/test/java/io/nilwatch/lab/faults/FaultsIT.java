package io.nilwatch.lab.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.kit.ChildProcess;
import io.nilwatch.kit.Programs;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FaultsIT {
  private static final String FAULTS = Programs.script("faults");

  @Test
  void haproxyLosesAnUpdateAndNilwatchStopsItWithoutHarmingOtherWork() {
    String output = ChildProcess.run(List.of(FAULTS, "--faults=kill,sigkill"));

    assertThat(output)
        .contains("| Killed connection | ioredis, shared | 1/0 | 0/1 | 0/0 | 0/0 | 0/0 |")
        .contains("| Killed connection | Jedis, pooled | 0/0 | 1/1 | 0/0 | 0/0 | 0/0 |")
        .contains("| SIGKILL of the proxy | ioredis, shared | 1/0 | 0/1 |")
        .contains("nilwatch met the target.");
  }

  @Test
  @EnabledIfSystemProperty(named = "nilwatch.long", matches = "true")
  void everyFaultMeetsTheTarget() {
    String output = ChildProcess.run(List.of(FAULTS));

    for (Fault fault : Fault.values()) {
      assertThat(output).containsPattern(fault.title + " \\| ioredis, shared \\| [1-9]/0 ");
    }
    assertThat(output).contains("nilwatch met the target.");
  }

  @Test
  @EnabledIfSystemProperty(named = "nilwatch.long", matches = "true")
  void aProxyThatForgetsCutWindowsMissesTheTarget() {
    List<String> command = List.of(FAULTS, "--faults=kill", "--clients=ioredis");
    try (ChildProcess run = ChildProcess.start(command, Map.of("NILWATCH_ORPHAN_TIMEOUT", "0s"))) {
      assertThat(run.awaitExit(Duration.ofMinutes(5))).isEqualTo(1);
      assertThat(run.output()).contains("- kill, ioredis: lost updates: 1");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "--faults=flood, --clients=jedis, flood",
    "'--faults=,', --clients=jedis, each need a name",
    "--faults=cluster, --clients=spring, spring has no transactions on a cluster"
  })
  void aBadChoiceIsExplained(String faults, String clients, String explanation) {
    try (ChildProcess run = ChildProcess.start(List.of(FAULTS, faults, clients))) {
      assertThat(run.awaitExit(Duration.ofMinutes(5))).isEqualTo(2);
      assertThat(run.output()).contains(explanation);
    }
  }
}
