package io.nilwatch.lab.bench;

/** A way to Redis in the benchmark of turns. */
enum TurnsRoute {
  DIRECT("Direct", 0, false),
  ONE("One sidecar", 1, false),
  ONE_WITH_TURNS("One sidecar, turns", 1, true),
  FOUR("Four sidecars", 4, false),
  FOUR_WITH_TURNS("Four sidecars, turns", 4, true);

  final String label;
  final int sidecars;
  final boolean takesTurns;

  TurnsRoute(String label, int sidecars, boolean takesTurns) {
    this.label = label;
    this.sidecars = sidecars;
    this.takesTurns = takesTurns;
  }
}
