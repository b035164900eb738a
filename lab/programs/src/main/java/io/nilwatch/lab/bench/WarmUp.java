package io.nilwatch.lab.bench;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;

/** Loads nilwatch until its compiler has nothing left to do, within one allowance of time. */
final class WarmUp {
  /** The compiler's percentage of the proxy's CPU time, under which it counts as done. */
  static final double DONE = 1;

  private static final Duration RUN = Duration.ofMillis(300);
  private static final int MOST_RUNS_OF_ONE = 8;

  private final Meter meter;
  private final Target nilwatch;
  private long nanosLeft;

  WarmUp(Meter meter, Target nilwatch, Duration allowance) {
    this.meter = meter;
    this.nilwatch = nilwatch;
    nanosLeft = allowance.toNanos();
  }

  /** All of them in turn, so that the JIT cannot specialise in the one being measured. */
  void mixed(List<Workload> workloads) throws IOException {
    long keptBack = nanosLeft / 3;
    double compiling = 100;
    while (compiling >= DONE && nanosLeft > keptBack) {
      compiling = 0;
      for (Workload workload : workloads) {
        compiling += run(workload) / workloads.size();
      }
      System.err.printf(Locale.ROOT, "Warming up: %.1f%% of CPU in the compiler%n", compiling);
    }
  }

  /** Until two runs in a row are free of compiling. */
  void before(Workload workload) throws IOException {
    int calmRuns = 0;
    for (int i = 0; i < MOST_RUNS_OF_ONE && calmRuns < 2 && nanosLeft > 0; i++) {
      calmRuns = run(workload) < DONE ? calmRuns + 1 : 0;
    }
  }

  private double run(Workload workload) throws IOException {
    long start = System.nanoTime();
    Sample sample = meter.measure(workload, nilwatch, RUN);
    nanosLeft -= System.nanoTime() - start;
    return sample.get(Figure.COMPILING);
  }
}
