package io.nilwatch.lab.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.List;
import org.junit.jupiter.api.Test;

class ReportTest {
  @Test
  void takesRatiosWithinRoundsNotBetweenMedians() {
    assertThat(report(round(10, 11), round(20, 40), round(30, 36)))
        .contains("1.20 (1.10-2.00)", ": met");
  }

  @Test
  void saysWhenTheTargetIsMissed() {
    assertThat(report(round(10, 12), round(10, 14))).contains("1.30 (1.20-1.40)", ": MISSED");
  }

  private static String report(Round... rounds) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    new Report(new PrintStream(out, true, UTF_8))
        .print(new RedisBenchmark("get", 1), List.of(rounds));
    return out.toString(UTF_8);
  }

  private static Round round(double haproxyCpu, double nilwatchCpu) {
    return new Round(sample(Double.NaN), sample(haproxyCpu), sample(nilwatchCpu));
  }

  private static Sample sample(double cpu) {
    return new Sample(new Workload.Result(1, 1, 1, 1), cpu, 1);
  }
}
