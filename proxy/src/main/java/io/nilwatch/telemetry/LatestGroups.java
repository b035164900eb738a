package io.nilwatch.telemetry;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BinaryOperator;

/** A map that keeps only the groups that were added to most recently. Not thread-safe. */
final class LatestGroups<K, V> {
  private final Map<K, V> oldestFirst = new LinkedHashMap<>();
  private final int capacity;

  LatestGroups(int capacity) {
    this.capacity = capacity;
  }

  /** As {@link Map#merge}. */
  V merge(K key, V value, BinaryOperator<V> combine) {
    V before = oldestFirst.remove(key);
    if (oldestFirst.size() == capacity) {
      oldestFirst.remove(oldestFirst.keySet().iterator().next());
    }
    V merged = before == null ? value : combine.apply(before, value);
    oldestFirst.put(key, merged);
    return merged;
  }

  /** Oldest first. */
  Map<K, V> view() {
    return oldestFirst;
  }
}
