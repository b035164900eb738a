package io.nilwatch.lab.bench;

/** A limit on the median of one of nilwatch's figures, or of its ratio to HAProxy's. */
enum Goal {
  UNPIPELINED_CPU("CPU per request, not pipelined", Figure.CPU, true, 1.05),
  PIPELINED_CPU("CPU per request, pipelined", Figure.CPU, true, 1.20),
  ONE_KEY_CAS_CPU("CPU per request, one-key CAS", Figure.CPU, true, 1.15),
  CONTENDED_CPU("CPU per request, one-key CAS with half conflicting", Figure.CPU, true, 1.35),
  FOUR_KEY_CPU("CPU per request, calm four-key CAS", Figure.CPU, true, 1.25),
  FOUR_KEY_REDIS_CPU("Redis's CPU, calm four-key CAS", Figure.REDIS_CPU, true, 1.10),
  FORTY_KEY_CPU("CPU per request, forty-key CAS", Figure.CPU, true, 2.5),
  P99("p99 latency", Figure.P99, true, 1.20),
  CONTENDED_P99("p99 latency, one-key CAS with half conflicting", Figure.P99, true, 1.5),
  // The smallest object has 16 bytes. What is left under this limit comes from timers.
  NO_ALLOCATION("No allocation: bytes per plain command", Figure.ALLOCATED, false, 0.50),
  MEMORY("MiB resident with 1,000 busy connections", Figure.RESIDENT, false, 96);

  final String label;
  final double limit;
  private final Figure figure;
  private final boolean relative;

  Goal(String label, Figure figure, boolean relative, double limit) {
    this.label = relative ? label + ", ÷ HAProxy" : label;
    this.figure = figure;
    this.relative = relative;
    this.limit = limit;
  }

  double valueOf(Measured measured) {
    return relative
        ? measured.ratio(figure, Route.NILWATCH, Route.HAPROXY).median()
        : measured.median(figure, Route.NILWATCH);
  }
}
