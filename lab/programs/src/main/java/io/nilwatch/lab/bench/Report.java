package io.nilwatch.lab.bench;

import java.io.PrintStream;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;

/** Prints a workload's medians, and ratios to HAProxy taken within each round. */
final class Report {
  private static final double CPU_TARGET = 1.25;
  private static final String ROW = "%-24s %9s %9s %9s   %-20s %s%n";

  private final PrintStream out;

  Report(PrintStream out) {
    this.out = out;
  }

  void print(Workload workload, List<Round> rounds) {
    out.println();
    out.printf(
        ROW,
        workload.name(),
        "direct",
        "HAProxy",
        "nilwatch",
        "nilwatch/HAProxy",
        "direct/HAProxy");
    row("proxy CPU, us/request", "%.2f", rounds, Sample::cpuMicrosPerRequest);
    row("requests/s", "%.0f", rounds, sample -> sample.load().perSecond());
    row("p50, ms", "%.3f", rounds, sample -> sample.load().p50Millis());
    row("p99, ms", "%.3f", rounds, sample -> sample.load().p99Millis());
    row("resident memory, MiB", "%.0f", rounds, Sample::residentMebibytes);
    if (workload.hasCpuTarget()) {
      double ratio = ratio(rounds, Round::nilwatch, Sample::cpuMicrosPerRequest).median();
      out.printf(
          "  CPU at most %s times HAProxy's: %s%n",
          CPU_TARGET, ratio <= CPU_TARGET ? "met" : "MISSED");
    }
  }

  private void row(
      String label, String format, List<Round> rounds, ToDoubleFunction<Sample> figure) {
    Function<Function<Round, Sample>, String> median =
        target -> {
          double value = Spread.of(rounds, r -> figure.applyAsDouble(target.apply(r))).median();
          return Double.isNaN(value) ? "-" : String.format(Locale.ROOT, format, value);
        };
    out.printf(
        ROW,
        "  " + label,
        median.apply(Round::direct),
        median.apply(Round::haproxy),
        median.apply(Round::nilwatch),
        text(ratio(rounds, Round::nilwatch, figure)),
        text(ratio(rounds, Round::direct, figure)));
  }

  private static Spread ratio(
      List<Round> rounds, Function<Round, Sample> target, ToDoubleFunction<Sample> figure) {
    return Spread.of(
        rounds,
        round -> figure.applyAsDouble(target.apply(round)) / figure.applyAsDouble(round.haproxy()));
  }

  private static String text(Spread ratio) {
    return Double.isNaN(ratio.median())
        ? "-"
        : String.format(Locale.ROOT, "%.2f (%.2f-%.2f)", ratio.median(), ratio.min(), ratio.max());
  }
}
