package io.nilwatch.lab.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ReportTest {
  @Test
  void takesRatiosWithinRoundsNotBetweenMedians() {
    assertThat(report("get-p16", List.of(round(10, 11), round(20, 40), round(30, 35.5))))
        .contains("| `get-p16` | 1.18 (1.10–2.00) |", "| 1.20 | 1.18 in `get-p16` | met |");
  }

  @Test
  void holdsAWorkloadToItsOwnTargets() {
    assertThat(report("get", List.of(round(10, 11), round(10, 12))))
        .contains("not pipelined, ÷ HAProxy | 1.05 | 1.15 in `get` | **missed** in `get` |")
        .contains("one-key CAS, ÷ HAProxy | 1.15 |  | not run |");
  }

  @Test
  void aFigureThatIsMissingMeetsNoTarget() {
    assertThat(report("get", List.of(round(10, 10)))).containsPattern("No allocation.*missed");
  }

  private static String report(String name, List<Map<Route, Sample>> rounds) {
    Workload workload =
        Workload.all(1).stream().filter(each -> each.name().equals(name)).findAny().orElseThrow();
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    Markdown markdown = new Markdown(new PrintStream(out, true, UTF_8));
    new Report(markdown, List.of(new Measured(workload, rounds))).print();
    return out.toString(UTF_8);
  }

  private static Map<Route, Sample> round(double haproxyCpu, double nilwatchCpu) {
    return Map.of(
        Route.HAPROXY, new Sample(Map.of(Figure.CPU, haproxyCpu)),
        Route.NILWATCH, new Sample(Map.of(Figure.CPU, nilwatchCpu)));
  }
}
