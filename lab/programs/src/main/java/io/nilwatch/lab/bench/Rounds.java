package io.nilwatch.lab.bench;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;

/** A result for each row in each round. A round's runs are back to back, to meet the same noise. */
record Rounds<R, T>(List<Map<R, T>> results) {
  interface Run<R, T> {
    T of(R row) throws IOException;
  }

  static <R, T> Rounds<R, T> run(int count, List<R> rows, Run<R, T> run) throws IOException {
    List<Map<R, T>> results = new ArrayList<>();
    for (int round = 0; round < count; round++) {
      Map<R, T> byRow = new HashMap<>();
      for (int place = 0; place < rows.size(); place++) {
        // Each round starts with another row, so that none gains from its place.
        R row = rows.get((round + place) % rows.size());
        byRow.put(row, run.of(row));
      }
      results.add(byRow);
    }
    return new Rounds<>(results);
  }

  List<T> of(R row) {
    return results.stream().map(round -> round.get(row)).toList();
  }

  double median(R row, ToDoubleFunction<T> figure) {
    return Spread.of(of(row), figure).median();
  }

  /** Taken within each round. */
  Spread ratio(R row, R base, ToDoubleFunction<T> figure) {
    return Spread.of(
        results,
        round -> figure.applyAsDouble(round.get(row)) / figure.applyAsDouble(round.get(base)));
  }
}
