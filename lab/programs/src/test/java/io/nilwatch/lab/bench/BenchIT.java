package io.nilwatch.lab.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.kit.ChildProcess;
import io.nilwatch.kit.Programs;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Checks that the benchmark runs. What it measures is not judged here. */
@EnabledOnOs(OS.LINUX)
class BenchIT {
  @Test
  void printsFiguresForEveryTarget() {
    String output =
        ChildProcess.run(
            List.of(
                Programs.script("bench"), "--rounds=1", "--round-trips=10000", "--workload=get"));

    assertThat(output)
        .containsPattern("proxy CPU, us/request +- +[\\d.]+ +[\\d.]+ +[\\d.]+ \\(")
        .containsPattern("requests/s( +[1-9]\\d*){3} ")
        .containsPattern("resident memory, MiB +-( +[1-9]\\d*){2} ")
        .doesNotContain("get-p16");
  }
}
