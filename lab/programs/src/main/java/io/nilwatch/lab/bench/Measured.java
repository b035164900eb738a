package io.nilwatch.lab.bench;

import java.util.List;

/** Every round of one workload. */
record Measured(Workload workload, List<Round> rounds) {
  double median(Figure figure, Route route) {
    return Spread.of(rounds, round -> round.get(figure, route)).median();
  }

  /** Taken within each round. */
  Spread ratio(Figure figure, Route route, Route base) {
    return Spread.of(rounds, round -> round.get(figure, route) / round.get(figure, base));
  }
}
