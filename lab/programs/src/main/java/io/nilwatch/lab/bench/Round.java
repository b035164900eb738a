package io.nilwatch.lab.bench;

import java.util.Map;

/** A run on each route, back to back, so that they meet the same background load. */
record Round(Map<Route, Sample> samples) {
  double get(Figure figure, Route route) {
    return samples.getOrDefault(route, Sample.NONE).get(figure);
  }
}
