package io.nilwatch.lab.bench;

import java.util.Map;

/** One run of one workload on one route. A figure that the route lacks is NaN. */
record Sample(Map<Figure, Double> figures) {
  static final Sample NONE = new Sample(Map.of());

  double get(Figure figure) {
    return figures.getOrDefault(figure, Double.NaN);
  }
}
