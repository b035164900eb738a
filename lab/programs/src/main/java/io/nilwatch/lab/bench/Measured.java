package io.nilwatch.lab.bench;

import java.util.List;
import java.util.Map;

/** Every round of one workload. */
record Measured(Workload workload, List<Map<Route, Sample>> rounds) {
  double median(Figure figure, Route route) {
    return Spread.of(rounds, round -> get(round, figure, route)).median();
  }

  /** Taken within each round. */
  Spread ratio(Figure figure, Route route, Route base) {
    return Spread.of(rounds, round -> get(round, figure, route) / get(round, figure, base));
  }

  private static double get(Map<Route, Sample> round, Figure figure, Route route) {
    return round.getOrDefault(route, Sample.NONE).get(figure);
  }
}
