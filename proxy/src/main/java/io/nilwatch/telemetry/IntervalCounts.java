package io.nilwatch.telemetry;

import io.nilwatch.telemetry.Summary.Interval;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.LongStream;

/** The transactions in each interval of the last quarter of an hour. Not thread-safe. */
final class IntervalCounts {
  static final int INTERVAL_SECONDS = 5;
  static final int INTERVALS = 180;

  private final NavigableMap<Long, Interval> byNumber = new TreeMap<>();
  private final Instant origin;

  /** An interval begins at the origin. */
  IntervalCounts(Instant origin) {
    this.origin = origin;
    add(origin, 0, 0);
  }

  void add(Instant time, long guarded, long conflicts) {
    long number = Math.floorDiv(Duration.between(origin, time).toSeconds(), INTERVAL_SECONDS);
    byNumber.merge(number, interval(number, guarded, conflicts), Interval::plus);
    byNumber.headMap(byNumber.lastKey() - INTERVALS, true).clear();
  }

  /** Oldest first. */
  List<Interval> intervals() {
    return LongStream.rangeClosed(byNumber.firstKey(), byNumber.lastKey())
        .mapToObj(number -> byNumber.getOrDefault(number, interval(number, 0, 0)))
        .toList();
  }

  private Interval interval(long number, long guarded, long conflicts) {
    return new Interval(
        origin.plusSeconds(number * INTERVAL_SECONDS).toString(), guarded, conflicts);
  }
}
