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
 * A fixed number of seats for the names seen most often lately. A seat changes hands only for a
 * clearly hotter name, or when its holder has gone quiet, because each change starts a new series
 * in the operator's Prometheus. Not thread-safe.
 */
final class Leaders<N, V> {
  private static final int CHALLENGERS = 1024;

  /** A single hit has faded to this after ten halvings. */
  private static final double QUIET = 1.0 / 1024;

  private static final class Seat<V> {
    final V value;
    double score;

    Seat(V value, double score) {
      this.value = value;
      this.score = score;
    }
  }

  private final Map<N, Seat<V>> seats = new HashMap<>();
  private final int capacity;
  private final Function<N, V> onSeated;
  private final Consumer<V> onUnseated;

  /** Caffeine keeps the frequent names through a flood of one-offs. */
  private final Cache<N, Double> challengers =
      Caffeine.newBuilder().maximumSize(CHALLENGERS).executor(Runnable::run).build();

  /** No seat's score is lower, which spares most challengers a search. */
  private double floor;

  Leaders(int capacity, Function<N, V> onSeated, Consumer<V> onUnseated) {
    this.capacity = capacity;
    this.onSeated = onSeated;
    this.onUnseated = onUnseated;
  }

  /** Counts one sighting, and returns the name's value if it has a seat. */
  @Nullable V hit(N name) {
    Seat<V> seat = seats.get(name);
    if (seat != null) {
      seat.score++;
      return seat.value;
    }
    double score = challengers.asMap().merge(name, 1.0, Double::sum);
    if (seats.size() == capacity && !unseatWeakest(score)) {
      return null;
    }
    challengers.invalidate(name);
    V value = onSeated.apply(name);
    seats.put(name, new Seat<>(value, score));
    return value;
  }

  /** Lets the past fade. */
  void halve() {
    seats.values().forEach(seat -> seat.score /= 2);
    challengers.asMap().replaceAll((name, score) -> score / 2);
    floor /= 2;
  }

  List<V> values() {
    return seats.values().stream().map(seat -> seat.value).toList();
  }

  private boolean unseatWeakest(double challenger) {
    if (!beats(challenger, floor)) {
      return false;
    }
    Map.Entry<N, Seat<V>> weakest =
        Collections.min(seats.entrySet(), Comparator.comparingDouble(e -> e.getValue().score));
    floor = weakest.getValue().score;
    if (!beats(challenger, floor)) {
      return false;
    }
    onUnseated.accept(weakest.getValue().value);
    seats.remove(weakest.getKey());
    return true;
  }

  private static boolean beats(double challenger, double holder) {
    return holder <= QUIET || challenger > 2 * holder + 2;
  }
}
