package io.nilwatch.lab.bench;

import java.util.List;
import java.util.function.ToDoubleFunction;

/** The middle and the extremes of a figure over the rounds. */
record Spread(double median, double min, double max) {
  static <T> Spread of(List<T> rounds, ToDoubleFunction<T> figure) {
    double[] sorted = rounds.stream().mapToDouble(figure).sorted().toArray();
    int last = sorted.length - 1;
    return new Spread((sorted[last / 2] + sorted[(last + 1) / 2]) / 2, sorted[0], sorted[last]);
  }
}
