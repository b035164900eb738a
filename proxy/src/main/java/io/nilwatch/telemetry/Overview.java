package io.nilwatch.telemetry;

import static java.util.Comparator.comparingLong;

import io.nilwatch.session.Outcome;
import io.nilwatch.telemetry.Summary.Advised;
import io.nilwatch.telemetry.Tallies.Row;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Keeps what goes into the {@link Summary}. Written by the telemetry thread, read by any. */
final class Overview {
  static final int MAX_HEALED = 32;
  static final int MAX_ADVICE = 32;

  private final RateHistory history = new RateHistory(System.nanoTime());
  private final LatestGroups<List<String>, HealedRecord> healed = new LatestGroups<>(MAX_HEALED);
  private final LatestGroups<String, Advised> advised = new LatestGroups<>(MAX_ADVICE);
  private final Metrics metrics;
  private final LongSupplier epochMillis;
  private final Instant since;
  private final Periods periods;
  private Summary.Totals sampled = Summary.Totals.NONE;
  private long explained;
  private long latest;
  private long closedAt;

  Overview(Metrics metrics, LongSupplier epochMillis) {
    this.metrics = metrics;
    this.epochMillis = epochMillis;
    latest = epochMillis.getAsLong();
    since = Instant.ofEpochMilli(latest);
    periods = new Periods(latest);
  }

  /** A nil with no advice. */
  void add(ConflictKind kind) {
    add(kind, ConflictRecord.NIL, null);
  }

  synchronized void add(ConflictKind kind, String reply, @Nullable AdviceRecord advice) {
    explained += reply.equals(ConflictRecord.NIL) ? 1 : 0;
    long now = eventTime();
    periods.count(kind, now);
    if (advice != null) {
      periods.count(Row.of(advice), now);
      Advised one = new Advised(advice, 1, 1, Instant.ofEpochMilli(now).toString());
      advised.merge(advice.keyPattern(), one, Advised::plus);
    }
  }

  /** Counts one more sighting in the finding's group. */
  synchronized void add(FindingRecord group) {
    periods.count(Row.of(group), eventTime());
  }

  /** Gives the record's group. */
  synchronized HealedRecord addHealed(HealedRecord one) {
    periods.count(Row.of(one), eventTime());
    return healed.merge(List.of(one.keyPattern(), one.transaction()), one, HealedRecord::plus);
  }

  /** Ends a period, which makes a summary's {@code time} an exact start for a later range. */
  synchronized Summary.Totals sample() {
    Summary.Totals totals = totals();
    closedAt = totals.equals(sampled) ? timeFrom(latest) : eventTime();
    sampled = totals;
    periods.close(totals, closedAt);
    return totals;
  }

  /** What follows a summary is later than it, even within the same millisecond. */
  private long eventTime() {
    return timeFrom(closedAt + 1);
  }

  private long timeFrom(long earliest) {
    latest = Math.max(Math.max(latest, earliest), epochMillis.getAsLong());
    return latest;
  }

  private Summary.Totals totals() {
    // In this order, so that the part never exceeds the whole.
    long conflicts = metrics.guardedTransactions.get(Outcome.CONFLICT);
    long guarded = metrics.guardedTransactions.total();
    history.sample(System.nanoTime(), guarded, conflicts);
    return new Summary.Totals(
        guarded,
        conflicts,
        explained,
        metrics.abandonedLoops.get(),
        metrics.lingering.get(),
        metrics.released.get(),
        metrics.healed.get(),
        metrics.connections.get(),
        metrics.closed.total(),
        metrics.unobserved.total(),
        metrics.spansExported.get(),
        metrics.eventsDropped.get());
  }

  /**
   * @param hottest how many keys and patterns to list
   */
  synchronized Summary summary(
      TimeRange range, int hottest, List<FindingRecord> findings, TurnSummary turns) {
    List<HealedRecord> latestFirst = new ArrayList<>(healed.view().values());
    Collections.reverse(latestFirst);
    Summary.Totals totals = sample();
    Instant now = Instant.ofEpochMilli(closedAt);
    Periods.Sum sum = periods.after(range.start(now).toEpochMilli(), range.since() != null);
    Tallies tallies = sum.tallies();
    String start = Instant.ofEpochMilli(Math.min(sum.since(), closedAt)).toString();
    return new Summary(
            since.toString(),
            now.toString(),
            ConflictRecord.PROCESS,
            totals,
            new Summary.Range(start, start, totals.minus(sum.before()), tallies.isExact()),
            RateHistory.INTERVAL_SECONDS,
            history.intervals(since),
            HotSpots.hottest(tallies.keys, tallies.keyChanges, hottest),
            HotSpots.hottest(tallies.patterns, tallies.patternChanges, hottest),
            HotSpots.contention(tallies),
            advised.view().values().stream()
                .sorted(comparingLong(Advised::conflicts).reversed())
                .toList(),
            latestFirst,
            findings,
            turns)
        .counting(sum.isWholeRun() ? Summary.InRange.ALL : inRange(tallies.rows, sum.since()));
  }

  /** A row that was withdrawn or gave way has been seen more often than it counts. */
  private static Summary.InRange inRange(Tally<Row> rows, long since) {
    return (row, total, lastSeen) -> {
      boolean dropped = !rows.isExact() && Instant.parse(lastSeen).toEpochMilli() > since;
      return Math.min(total, Math.max(rows.times(row), dropped ? 1 : 0));
    };
  }
}
