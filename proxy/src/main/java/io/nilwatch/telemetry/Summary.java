package io.nilwatch.telemetry;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the proxy has seen since it started. Its components are the fields of {@code /api/summary}.
 *
 * @param history oldest first; the last interval is still running
 * @param contention which service aborts which, most conflicts first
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
    List<Contention> contention,
    List<Advised> advice,
    List<HealedRecord> healed,
    List<FindingRecord> findings,
    TurnSummary turns) {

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
      long eventsDropped) {
    Totals plus(Totals other) {
      return new Totals(
          guarded + other.guarded,
          conflicts + other.conflicts,
          explained + other.explained,
          abandonedLoops + other.abandonedLoops,
          lingering + other.lingering,
          released + other.released,
          healed + other.healed,
          openConnections + other.openConnections,
          closedConnections + other.closedConnections,
          unobservedConnections + other.unobservedConnections,
          spansExported + other.spansExported,
          eventsDropped + other.eventsDropped);
    }
  }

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
   * @param writer the writing client's name, or without one its host; across sidecars, its service
   * @param service the writer's
   * @param instances the latest few that the writer was behind
   * @param peersHeard as in a conflict record, where no writer is named
   */
  public record Culprit(
      String cause,
      @Nullable String writer,
      @Nullable String command,
      long conflicts,
      @Nullable String service,
      List<String> instances,
      @Nullable String peersHeard) {
    static final int MAX_INSTANCES = 4;

    /** Equal for those that count as one. */
    List<@Nullable String> kind() {
      return Arrays.asList(cause, writer, command, peersHeard);
    }

    Culprit plus(Culprit later) {
      List<String> latest =
          instances.containsAll(later.instances)
              ? instances
              : Stream.concat(later.instances.stream(), instances.stream())
                  .distinct()
                  .limit(MAX_INSTANCES)
                  .toList();
      return new Culprit(
          cause, writer, command, conflicts + later.conflicts, service, latest, peersHeard);
    }

    /** Seen from the fleet, a member's local writer is one more of its service. */
    Culprit asOfService() {
      return cause.equals("local_write") && service != null
          ? new Culprit("peer_write", service, command, conflicts, service, instances, null)
          : this;
    }
  }

  /**
   * How often one service's writes to a key pattern have aborted another, or itself.
   *
   * @param writerService or one of (outside), (expiry), (unknown) and (other)
   */
  public record Contention(
      String loserService, String writerService, String keyPattern, long conflicts) {
    Contention plus(Contention other) {
      return new Contention(loserService, writerService, keyPattern, conflicts + other.conflicts);
    }
  }

  /** The advice on one key pattern as it stands now, and how many conflicts have called for it. */
  public record Advised(AdviceRecord latest, long conflicts, String lastSeen) {}
}
