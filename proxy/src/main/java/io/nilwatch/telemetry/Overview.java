package io.nilwatch.telemetry;

import static java.util.Comparator.comparingLong;

import io.nilwatch.session.Outcome;
import io.nilwatch.telemetry.Summary.Advised;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Keeps what goes into the {@link Summary}. Written by the telemetry thread, read by any. */
final class Overview {
  static final int MAX_ADVICE = 32;

  private final Instant since = Instant.now().truncatedTo(ChronoUnit.MILLIS);
  private final RateHistory history = new RateHistory(System.nanoTime());
  private final HotSpots keys = new HotSpots();
  private final HotSpots patterns = new HotSpots();
  private final Map<String, Advised> adviceOldestFirst = new LinkedHashMap<>();
  private final Metrics metrics;
  private long explained;

  Overview(Metrics metrics) {
    this.metrics = metrics;
  }

  synchronized void add(ConflictRecord record) {
    explained++;
    keys.count(record.key(), record);
    patterns.count(record.keyPattern(), record);
    AdviceRecord advice = record.advice();
    if (advice != null) {
      Advised before = adviceOldestFirst.remove(advice.keyPattern());
      if (adviceOldestFirst.size() == MAX_ADVICE) {
        adviceOldestFirst.remove(adviceOldestFirst.keySet().iterator().next());
      }
      long conflicts = before == null ? 1 : before.conflicts() + 1;
      adviceOldestFirst.put(advice.keyPattern(), new Advised(advice, conflicts, record.time()));
    }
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
  }

  synchronized Summary summary(List<FindingRecord> findings) {
    Summary.Totals totals = sample();
    return new Summary(
        since.toString(),
        Text.ofNanoTime(System.nanoTime()),
        totals,
        RateHistory.INTERVAL_SECONDS,
        history.intervals(since),
        keys.hottest(),
        patterns.hottest(),
        adviceOldestFirst.values().stream()
            .sorted(comparingLong(Advised::conflicts).reversed())
            .toList(),
        findings);
  }
}
