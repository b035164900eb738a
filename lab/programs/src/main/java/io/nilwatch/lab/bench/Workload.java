package io.nilwatch.lab.bench;

import java.util.List;

/** A named load. To add one, implement this and list it in {@link #all}. */
interface Workload {
  /** What the load generator saw. */
  record Result(long requests, double perSecond, double p50Millis, double p99Millis) {}

  String name();

  /** Whether the limit on CPU per request applies to it. */
  boolean hasCpuTarget();

  /** Loads the port with about this many round trips, each of which may hold several requests. */
  Result run(int port, int roundTrips);

  // SET comes first, so that GET finds its keys.
  static List<Workload> all() {
    return List.of(
        new RedisBenchmark("set", 1),
        new RedisBenchmark("get", 1),
        new RedisBenchmark("set", 16),
        new RedisBenchmark("get", 16));
  }
}
