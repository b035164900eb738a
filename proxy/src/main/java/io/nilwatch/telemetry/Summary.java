package io.nilwatch.telemetry;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the proxy has seen since it started. Its components are the fields of {@code /api/summary}.
 *
 * @param history oldest first; the last interval is still running
 * @param healed what healing has let through, latest first
 */
public record Summary(
    String since,
    String time,
    Totals totals,
    int intervalSeconds,
    List<Interval> history,
    List<HotSpot> hotKeys,
    List<HotSpot> hotPatterns,
    List<Advised> advice,
    List<HealedRecord> healed,
    List<FindingRecord> findings) {

  /**
   * Counts since the start.
   *
   * @param guarded transactions that ran under a watch
   * @param conflicts those of them that got nil
   * @param explained conflict records made, which follow their nils by a few milliseconds
   */
  public record Totals(
      long guarded,
      long conflicts,
      long explained,
      long abandonedLoops,
      long lingering,
      long released,
      long healed,
      long openConnections,
      long closedConnections,
      long unobservedConnections,
      long spansExported,
      long eventsDropped) {}

  public record Interval(String start, long guarded, long conflicts) {}

  /**
   * A key or a key pattern that causes conflicts.
   *
   * @param conflicts since it became one of the hottest
   * @param culprits most frequent first
   */
  public record HotSpot(String name, long conflicts, List<Culprit> culprits, String lastSeen) {}

  /**
   * One kind of change to a hot spot.
   *
   * @param writer the writing client's name, or without one its host
   */
  public record Culprit(
      String cause, @Nullable String writer, @Nullable String command, long conflicts) {}

  /** The advice on one key pattern as it stands now, and how many conflicts have called for it. */
  public record Advised(AdviceRecord latest, long conflicts, String lastSeen) {}
}
