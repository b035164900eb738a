package io.nilwatch.telemetry;

import static java.util.function.Function.identity;
import static java.util.stream.Collectors.toMap;

import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.stream.Stream;

/** Adds up the entries of a list that are about the same thing. */
final class Groups {
  private Groups() {}

  /** The greatest groups first. */
  static <T, K> List<T> greatest(
      Stream<T> items, Function<T, K> group, BinaryOperator<T> sum, Comparator<T> size, int limit) {
    return items.collect(toMap(group, identity(), sum, LinkedHashMap::new)).values().stream()
        .sorted(size.reversed())
        .limit(limit)
        .toList();
  }
}
