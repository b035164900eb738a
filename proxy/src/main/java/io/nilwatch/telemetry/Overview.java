package io.nilwatch.telemetry;

import io.nilwatch.session.Outcome;
import io.nilwatch.telemetry.Summary.Advised;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Keeps what goes into the {@link Summary}. Written by the telemetry thread, read by any. */
final class Overview {
  static final int MAX_HEALED = 32;

  private final Instant since = Instant.now().truncatedTo(ChronoUnit.MILLIS);
  private final RateHistory history = new RateHistory(System.nanoTime());
  private final HotSpots keys = new HotSpots();
  private final HotSpots patterns = new HotSpots();
  private final ServiceConflicts services = new ServiceConflicts();
  private final LatestGroups<List<String>, HealedRecord> healed = new LatestGroups<>(MAX_HEALED);
  private final Metrics metrics;
  private long explained;

  Overview(Metrics metrics) {
    this.metrics = metrics;
  }

  synchronized void add(ConflictRecord record) {
    explained += record.reply().equals(ConflictRecord.NIL) ? 1 : 0;
    keys.count(record.key(), record);
    patterns.count(record.keyPattern(), record);
    services.count(record);
  }

  /** Gives the record's group. */
  synchronized HealedRecord addHealed(HealedRecord one) {
    return healed.merge(List.of(one.keyPattern(), one.transaction()), one, HealedRecord::plus);
  }

  synchronized Summary.Totals sample() {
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

  synchronized void fade() {
    keys.fade();
    patterns.fade();
    services.fade();
  }

  synchronized Summary summary(
      List<Advised> advice, List<FindingRecord> findings, TurnSummary turns) {
    List<HealedRecord> latestFirst = new ArrayList<>(healed.view().values());
    Collections.reverse(latestFirst);
    Summary.Totals totals = sample();
    return new Summary(
        since.toString(),
        Text.ofNanoTime(System.nanoTime()),
        totals,
        RateHistory.INTERVAL_SECONDS,
        history.intervals(since),
        keys.hottest(),
        patterns.hottest(),
        services.mostFrequent(),
        advice,
        latestFirst,
        findings,
        turns);
  }
}
