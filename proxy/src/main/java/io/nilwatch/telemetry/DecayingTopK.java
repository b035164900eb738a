package io.nilwatch.telemetry;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The names seen most often lately, up to a fixed number. One gives way only to a clearly hotter
 * name, or when it has gone quiet, because each change starts a new series in the operator's
 * Prometheus. Not thread-safe.
 */
final class DecayingTopK<N, V> {
  private static final int CHALLENGERS = 1024;

  /** A single hit has faded to this after ten halvings. */
  private static final double QUIET = 1.0 / 1024;

  private static final class Entry<V> {
    final V value;
    double score;

    Entry(V value, double score) {
      this.value = value;
      this.score = score;
    }
  }

  private final Map<N, Entry<V>> entries = new HashMap<>();
  private final int capacity;
  private final Function<N, V> onAdded;
  private final Consumer<V> onRemoved;

  /** Caffeine keeps the frequent names through a flood of one-offs. */
  private final Cache<N, Double> challengers =
      Caffeine.newBuilder().maximumSize(CHALLENGERS).executor(Runnable::run).build();

  /** No entry's score is lower, which spares most challengers a search. */
  private double floor;

  DecayingTopK(int capacity, Function<N, V> onAdded, Consumer<V> onRemoved) {
    this.capacity = capacity;
    this.onAdded = onAdded;
    this.onRemoved = onRemoved;
  }

  /** Counts one sighting, and returns the name's value if it is among the top. */
  @Nullable V hit(N name) {
    Entry<V> entry = entries.get(name);
    if (entry != null) {
      entry.score++;
      return entry.value;
    }
    double score = challengers.asMap().merge(name, 1.0, Double::sum);
    if (entries.size() == capacity && !removeWeakest(score)) {
      return null;
    }
    challengers.invalidate(name);
    V value = onAdded.apply(name);
    entries.put(name, new Entry<>(value, score));
    return value;
  }

  /** Lets the past fade. */
  void halve() {
    entries.values().forEach(entry -> entry.score /= 2);
    challengers.asMap().replaceAll((name, score) -> score / 2);
    floor /= 2;
  }

  /** Hottest first. */
  List<V> values() {
    return entries.values().stream()
        .sorted(Comparator.comparingDouble(entry -> -entry.score))
        .map(entry -> entry.value)
        .toList();
  }

  private boolean removeWeakest(double challenger) {
    if (!beats(challenger, floor)) {
      return false;
    }
    Map.Entry<N, Entry<V>> weakest =
        Collections.min(entries.entrySet(), Comparator.comparingDouble(e -> e.getValue().score));
    floor = weakest.getValue().score;
    if (!beats(challenger, floor)) {
      return false;
    }
    onRemoved.accept(weakest.getValue().value);
    entries.remove(weakest.getKey());
    return true;
  }

  private static boolean beats(double challenger, double holder) {
    return holder <= QUIET || challenger > 2 * holder + 2;
  }
}
