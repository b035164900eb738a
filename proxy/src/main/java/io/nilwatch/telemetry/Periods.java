package io.nilwatch.telemetry;

import static java.util.Comparator.comparingLong;

import io.nilwatch.telemetry.Summary.Totals;
import io.nilwatch.telemetry.Tallies.Row;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The run as a row of periods, each with its own counts, so that any range is the sum of the last
 * few. Quiet time takes no period, and neighbours are joined as they age. Times are milliseconds
 * since the epoch, and never go back. Not thread-safe.
 */
final class Periods {
  static final int MAX_PERIODS = 64;
  static final int MAX_BYTES = 3 << 20;
  static final int WHOLE_RUN_BYTES = 1 << 20;

  private static final int RUNNING_BYTES = 512 << 10;
  private static final int MAX_PENDING = 1024;
  private static final int MAX_MARKS = 16;
  private static final long SECOND = Duration.ofSeconds(1).toMillis();
  private static final long HOUR = Duration.ofHours(1).toMillis();

  /**
   * The counts of a range.
   *
   * @param since all that came after this is counted, and nothing else
   * @param before the totals at that time
   */
  record Sum(long since, Totals before, Tallies tallies, boolean isWholeRun) {}

  private static final class Period {
    final Tallies tallies = new Tallies();
    final Totals before;
    final long first;
    long last;

    Period(Totals before, long first) {
      this.before = before;
      this.first = first;
    }
  }

  private static final class Pending {
    long times;
    long lastSeen;
  }

  /** A storm repeats itself, so a conflict costs one look-up here in place of one in each tally. */
  private final Map<ConflictKind, Pending> pending = new LinkedHashMap<>();

  private final List<Period> closed = new ArrayList<>();

  /** The periods that viewers lately started afresh from, which are not joined to earlier ones. */
  private final Deque<Period> marks = new ArrayDeque<>();

  private final Tallies wholeRun = new Tallies();
  private final long startedAt;
  private @Nullable Period running;
  private Totals atLastClose = Totals.NONE;

  Periods(long startedAt) {
    this.startedAt = startedAt;
  }

  void count(ConflictKind kind, long now) {
    Period period = runningAt(now);
    Pending count = pending.computeIfAbsent(kind, any -> new Pending());
    count.times++;
    count.lastSeen = now;
    if (pending.size() == MAX_PENDING) {
      filePending(period);
    }
  }

  void count(Row row, long now) {
    Tallies tallies = runningAt(now).tallies;
    tallies.rows.add(row, new Tally.Count(1, 0, now, List.of()));
    tallies.shrinkTo(RUNNING_BYTES, wholeRun);
  }

  /** Ends the running period, so that a range can begin exactly here. */
  void close(Totals totals, long now) {
    Period period = totals.equals(atLastClose) ? running : runningAt(now);
    if (period == null) {
      return;
    }
    filePending(period);
    running = null;
    atLastClose = totals;
    wholeRun.addAll(period.tallies);
    wholeRun.shrinkTo(WHOLE_RUN_BYTES, wholeRun);
    closed.add(period);
    if (closed.size() > MAX_PERIODS) {
      joinClosestPair(now);
    }
    while (bytes() > MAX_BYTES) {
      Collections.max(closed, comparingLong(one -> one.tallies.bytes())).tallies.shrink(wholeRun);
    }
  }

  /**
   * Of the closed periods that lie wholly after the start.
   *
   * @param mark whether the same start will be asked for again
   */
  Sum after(long start, boolean mark) {
    int first = (int) closed.stream().filter(period -> period.first <= start).count();
    if (mark && first < closed.size()) {
      marks.remove(closed.get(first));
      marks.addLast(closed.get(first));
      if (marks.size() > MAX_MARKS) {
        marks.removeFirst();
      }
    }
    if (first == 0) {
      return new Sum(Math.max(start, startedAt), Totals.NONE, wholeRun, true);
    }
    Tallies sum = new Tallies();
    closed.subList(first, closed.size()).forEach(period -> sum.addAll(period.tallies));
    Totals before = first < closed.size() ? closed.get(first).before : atLastClose;
    return new Sum(Math.max(start, closed.get(first - 1).last), before, sum, false);
  }

  long bytes() {
    return closed.stream().mapToLong(period -> period.tallies.bytes()).sum();
  }

  private Period runningAt(long now) {
    if (running == null) {
      running = new Period(atLastClose, now);
    }
    running.last = now;
    return running;
  }

  private void filePending(Period period) {
    pending.forEach((kind, count) -> period.tallies.add(kind, count.times, count.lastSeen));
    pending.clear();
    period.tallies.shrinkTo(RUNNING_BYTES, wholeRun);
  }

  /** A range leaves out a period that it begins in, so each is kept short for its age. */
  private void joinClosestPair(long now) {
    int best = 1;
    double least = Double.MAX_VALUE;
    for (int i = 1; i < closed.size(); i++) {
      Period later = closed.get(i);
      long age = now - later.last;
      double share = (later.last - closed.get(i - 1).first) / (double) (age + SECOND);
      // Few ranges begin over an hour ago, unless they are marked.
      double loss = age > HOUR ? share / 10 : share;
      if (loss < least && !marks.contains(later)) {
        least = loss;
        best = i;
      }
    }
    Period later = closed.remove(best);
    Period earlier = closed.get(best - 1);
    earlier.tallies.addAll(later.tallies);
    earlier.last = later.last;
  }
}
