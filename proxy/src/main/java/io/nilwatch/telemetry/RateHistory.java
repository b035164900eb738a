package io.nilwatch.telemetry;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** How two counters grew in each interval of the last quarter of an hour. Not thread-safe. */
final class RateHistory {
  static final int INTERVAL_SECONDS = 5;
  static final int INTERVALS = 180;

  private final long[] guarded = new long[INTERVALS];
  private final long[] conflicts = new long[INTERVALS];
  private final long startedAt;
  private long current;
  private long guardedBefore;
  private long conflictsBefore;

  RateHistory(long startedAt) {
    this.startedAt = startedAt;
  }

  /** Files what the counters gained since the last call under the interval that holds now. */
  void sample(long now, long guardedTotal, long conflictsTotal) {
    long interval = TimeUnit.NANOSECONDS.toSeconds(now - startedAt) / INTERVAL_SECONDS;
    for (long i = Math.max(current, interval - INTERVALS) + 1; i <= interval; i++) {
      guarded[slot(i)] = 0;
      conflicts[slot(i)] = 0;
    }
    current = interval;
    guarded[slot(current)] += guardedTotal - guardedBefore;
    conflicts[slot(current)] += conflictsTotal - conflictsBefore;
    guardedBefore = guardedTotal;
    conflictsBefore = conflictsTotal;
  }

  /** Oldest first, dated from {@code start}. */
  List<Summary.Interval> intervals(Instant start) {
    List<Summary.Interval> intervals = new ArrayList<>();
    for (long i = Math.max(0, current - INTERVALS + 1); i <= current; i++) {
      String time = start.plusSeconds(i * INTERVAL_SECONDS).toString();
      intervals.add(new Summary.Interval(time, guarded[slot(i)], conflicts[slot(i)]));
    }
    return intervals;
  }

  private static int slot(long interval) {
    return (int) (interval % INTERVALS);
  }
}
