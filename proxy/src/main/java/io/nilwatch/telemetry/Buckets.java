package io.nilwatch.telemetry;

import io.nilwatch.memory.Memory;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.LongSupplier;

/**
 * The run as a row of time buckets, so that any range is the sum of the last few. A bucket has the
 * conflicts of its time, and the counters as they stood before it. Quiet time takes no bucket, and
 * neighbours are joined as they age. Times are milliseconds since the epoch. Not thread-safe.
 */
final class Buckets {
  static final int MAX_BYTES = Memory.scaled(5 << 20);
  private static final int MAX_BUCKETS = 64;
  private static final int MAX_MARKS = 16;
  private static final long SECOND = Duration.ofSeconds(1).toMillis();
  private static final long HOUR = Duration.ofHours(1).toMillis();

  /**
   * The counts of a range.
   *
   * @param since all that came after this is counted, and nothing else
   */
  record Sum(long since, Counters before, ConflictTable conflicts) {}

  private static final class Bucket {
    final ConflictTable conflicts = new ConflictTable();
    final Counters before;
    final long first;
    long last;

    Bucket(Counters before, long first) {
      this.before = before;
      this.first = first;
    }
  }

  private final List<Bucket> buckets = new ArrayList<>();

  /** The buckets that viewers lately started afresh from, which are not joined to earlier ones. */
  private final Deque<Bucket> marks = new ArrayDeque<>();

  private final LongSupplier clock;
  private final long startedAt;
  private Counters atClose = Counters.NONE;
  private boolean open;
  private long closedAt;
  private long now;

  Buckets(LongSupplier clock) {
    this.clock = clock;
    startedAt = clock.getAsLong();
    now = startedAt;
  }

  long startedAt() {
    return startedAt;
  }

  /** Returns the time that it counts for. */
  long count(ConflictKind kind) {
    ConflictTable table = running().conflicts;
    long before = table.bytes();
    table.add(kind, Text.ofMillis(now));
    if (table.bytes() > before && bytes() > MAX_BYTES) {
      // With room to spare, so that the cost is spread over many names.
      while (bytes() > MAX_BYTES / 4 * 3L) {
        ConflictTable.forgetRarest(buckets.stream().map(bucket -> bucket.conflicts).toList());
      }
    }
    return now;
  }

  /** Ends the running bucket, and returns a time at which a later range can begin exactly. */
  long close(Counters counters) {
    if (!counters.equals(atClose)) {
      running();
    }
    open = false;
    atClose = counters;
    now = Math.max(now, clock.getAsLong());
    closedAt = now;
    if (buckets.size() > MAX_BUCKETS) {
      joinClosestPair();
    }
    return closedAt;
  }

  /**
   * Of the buckets that lie wholly after the start, once the last is closed.
   *
   * @param mark whether the same start will be asked for again
   */
  Sum after(long start, boolean mark) {
    List<Bucket> range = bucketsAfter(start, mark);
    ConflictTable sum = new ConflictTable();
    range.forEach(bucket -> sum.addAll(bucket.conflicts));
    long since = Math.min(beginning(start, range), closedAt);
    return new Sum(since, range.isEmpty() ? atClose : range.get(0).before, sum);
  }

  /** Where the counts after the start begin. It is marked, so that they go on beginning there. */
  long startAfter(long start) {
    return beginning(start, bucketsAfter(start, true));
  }

  private long beginning(long start, List<Bucket> range) {
    int earlier = buckets.size() - range.size();
    return Math.max(start, earlier == 0 ? startedAt : buckets.get(earlier - 1).last);
  }

  private List<Bucket> bucketsAfter(long start, boolean mark) {
    int first = (int) buckets.stream().filter(bucket -> bucket.first <= start).count();
    List<Bucket> range = buckets.subList(first, buckets.size());
    if (mark && !range.isEmpty()) {
      marks.remove(range.get(0));
      marks.addLast(range.get(0));
      if (marks.size() > MAX_MARKS) {
        marks.removeFirst();
      }
    }
    return range;
  }

  long bytes() {
    return buckets.stream().mapToLong(bucket -> bucket.conflicts.bytes()).sum();
  }

  /** Time never goes back, and what follows a close is later than it, even in its millisecond. */
  private Bucket running() {
    now = Math.max(Math.max(now, closedAt + 1), clock.getAsLong());
    if (!open) {
      open = true;
      buckets.add(new Bucket(atClose, now));
    }
    Bucket running = buckets.get(buckets.size() - 1);
    running.last = now;
    return running;
  }

  /** A range leaves out a bucket that it begins in, so each is kept short for its age. */
  private void joinClosestPair() {
    int best = 1;
    double least = Double.MAX_VALUE;
    for (int i = 1; i < buckets.size(); i++) {
      Bucket later = buckets.get(i);
      long age = now - later.last;
      double share = (later.last - buckets.get(i - 1).first) / (double) (age + SECOND);
      // Few ranges begin over an hour ago, unless they are marked.
      double loss = age > HOUR ? share / 10 : share;
      if (loss < least && !marks.contains(later)) {
        least = loss;
        best = i;
      }
    }
    Bucket later = buckets.remove(best);
    Bucket earlier = buckets.get(best - 1);
    earlier.conflicts.addAll(later.conflicts);
    earlier.last = later.last;
  }
}
