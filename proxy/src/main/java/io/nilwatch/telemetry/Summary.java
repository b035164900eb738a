package io.nilwatch.telemetry;

import static java.util.Comparator.comparing;
import static java.util.Comparator.comparingLong;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the proxy has seen. Its components are the fields of {@code /api/summary}.
 *
 * @param process differs after a restart
 * @param range what the hot spots, the contention and each {@code inRange} cover
 * @param history oldest first; the last interval is still running
 * @param contention which service aborts which, most conflicts first
 * @param healed what healing has let through, latest first
 * @param hotSites the lines that lose most
 * @param rescued what ran without a watch that another request left behind, latest first
 * @param openWatches those that linger now, oldest first
 * @param records null from a 0.2.0 member
 */
public record Summary(
    String since,
    String time,
    String process,
    Totals totals,
    Range range,
    int intervalSeconds,
    List<Interval> history,
    List<HotSpot> hotKeys,
    List<HotSpot> hotPatterns,
    List<Contention> contention,
    List<Advised> advice,
    List<HealedRecord> healed,
    List<FindingRecord> findings,
    TurnSummary turns,
    List<HotSpot> hotSites,
    List<HealedRecord> rescued,
    List<HotWriter> hotWriters,
    List<OpenWatch> openWatches,
    List<GivenUp> givenUp,
    @Nullable Records records) {
  /** A 0.2.0 member sends none of these lists. */
  public Summary {
    hotSites = Objects.requireNonNullElse(hotSites, List.of());
    rescued = Objects.requireNonNullElse(rescued, List.of());
    hotWriters = Objects.requireNonNullElse(hotWriters, List.of());
    openWatches = Objects.requireNonNullElse(openWatches, List.of());
    givenUp = Objects.requireNonNullElse(givenUp, List.of());
  }

  /**
   * How far back a search can be trusted.
   *
   * @param completeSince every conflict after this has its record
   * @param dropped whether some are missing before it; if not, it is when the proxy started
   */
  public record Records(String completeSince, boolean dropped) {}

  /**
   * The time that was asked for, and its counts.
   *
   * @param since where the counts begin, which may be later than was asked
   * @param completeSince the same, or when a member of the fleet last started if that is later
   * @param exact false if names had to be dropped, so that rows may count too few
   */
  public record Range(String since, String completeSince, Totals totals, boolean exact) {}

  /**
   * Counts since the start, or of a range.
   *
   * @param guarded transactions that ran under a watch
   * @param conflicts those of them that got nil
   * @param explained conflict records made, which follow their nils by a few milliseconds
   * @param refused transactions refused for an orphaned window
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
      long eventsDropped,
      long rescued,
      long refused) {
    static final Totals NONE = new Totals(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);

    Totals plus(Totals other) {
      return plus(other, 1, openConnections + other.openConnections);
    }

    /** The growth since then. The open connections are still those of now. */
    Totals minus(Totals earlier) {
      return plus(earlier, -1, openConnections);
    }

    private Totals plus(Totals other, int sign, long open) {
      return new Totals(
          guarded + sign * other.guarded,
          conflicts + sign * other.conflicts,
          explained + sign * other.explained,
          abandonedLoops + sign * other.abandonedLoops,
          lingering + sign * other.lingering,
          released + sign * other.released,
          healed + sign * other.healed,
          open,
          closedConnections + sign * other.closedConnections,
          unobservedConnections + sign * other.unobservedConnections,
          spansExported + sign * other.spansExported,
          eventsDropped + sign * other.eventsDropped,
          rescued + sign * other.rescued,
          refused + sign * other.refused);
    }
  }

  public record Interval(String start, long guarded, long conflicts) {
    Interval plus(Interval other) {
      return new Interval(start, guarded + other.guarded, conflicts + other.conflicts);
    }
  }

  /**
   * A key or a key pattern that causes conflicts, or a line that loses them.
   *
   * @param culprits most frequent first
   */
  public record HotSpot(
      String name,
      int database,
      String keyPattern,
      long conflicts,
      List<Culprit> culprits,
      String lastSeen) {
    static final int SHOWN = 10;
    static final int MAX_CULPRITS = 8;

    /** Adds up those of one name, and ranks them by their conflicts and then by the latest. */
    static List<HotSpot> hottest(Stream<HotSpot> spots, int most, int culprits) {
      return spots
          .collect(
              groupingBy(spot -> List.of(spot.name, spot.database), LinkedHashMap::new, toList()))
          .values()
          .stream()
          .map(parts -> sum(parts, culprits))
          .sorted(
              comparingLong(HotSpot::conflicts)
                  .thenComparing(HotSpot::lastSeen, Text.BY_TIME)
                  .reversed())
          .limit(most)
          .toList();
    }

    private static HotSpot sum(List<HotSpot> parts, int culprits) {
      HotSpot latest = Collections.max(parts, comparing(HotSpot::lastSeen, Text.BY_TIME));
      return latest.with(
          parts.stream().mapToLong(HotSpot::conflicts).sum(),
          Groups.greatest(
              parts.stream().flatMap(part -> part.culprits.stream()),
              Culprit::kind,
              Culprit::plus,
              comparingLong(Culprit::conflicts).thenComparing(Culprit::lastSeen, Text.BY_TIME),
              culprits));
    }

    HotSpot with(long count, List<Culprit> writers) {
      return new HotSpot(name, database, keyPattern, count, writers, lastSeen);
    }
  }

  /**
   * One kind of change to a hot spot.
   *
   * @param writer the writing client's name, or without one its host; across sidecars, its service
   * @param confirmed in how many of the conflicts the key and any writer are certain
   * @param service the writer's
   * @param instances the latest few that the writer was behind
   * @param peersHeard as in a conflict record, where no writer is named
   * @param site the writer's innermost frame
   * @param leakSite that of the watch, if other work left it behind
   * @param fix that of the latest of the conflicts that had one
   */
  public record Culprit(
      String cause,
      @Nullable String writer,
      @Nullable String command,
      long conflicts,
      long confirmed,
      @Nullable String service,
      List<String> instances,
      @Nullable String peersHeard,
      String lastSeen,
      @Nullable String site,
      @Nullable String leakSite,
      @Nullable String fix) {
    static final int MAX_INSTANCES = 4;

    /** Equal for those that count as one. */
    List<@Nullable String> kind() {
      return Arrays.asList(cause, writer, command, peersHeard, site, leakSite);
    }

    Culprit at(String time) {
      return with(time, fix);
    }

    Culprit with(String time, @Nullable String latestFix) {
      return new Culprit(
          cause,
          writer,
          command,
          conflicts,
          confirmed,
          service,
          instances,
          peersHeard,
          time,
          site,
          leakSite,
          latestFix);
    }

    Culprit plus(Culprit later) {
      String last = Text.laterOf(lastSeen, later.lastSeen);
      List<String> latest = latestOf(instances, later.instances);
      return new Culprit(
          cause,
          writer,
          command,
          conflicts + later.conflicts,
          confirmed + later.confirmed,
          service,
          latest,
          peersHeard,
          last,
          site,
          leakSite,
          later.fix == null ? fix : later.fix);
    }

    private static List<String> latestOf(List<String> instances, List<String> later) {
      return instances.containsAll(later)
          ? instances
          : Stream.concat(later.stream(), instances.stream())
              .distinct()
              .limit(MAX_INSTANCES)
              .toList();
    }

    /** Seen from the fleet, a member's local writer is one more of its service. */
    Culprit asOfService() {
      return cause.equals("local_write") && service != null
          ? new Culprit(
              "peer_write",
              service,
              command,
              conflicts,
              confirmed,
              service,
              instances,
              null,
              lastSeen,
              site,
              leakSite,
              fix)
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
    static List<Contention> greatest(Stream<Contention> all, int most) {
      return Groups.greatest(
          all,
          one -> List.of(one.loserService, one.writerService, one.keyPattern),
          Contention::plus,
          comparingLong(Contention::conflicts),
          most);
    }

    private Contention plus(Contention other) {
      return new Contention(loserService, writerService, keyPattern, conflicts + other.conflicts);
    }
  }

  /** The latest advice on one key pattern and line, and how many conflicts have called for it. */
  public record Advised(AdviceRecord latest, long conflicts, long inRange, String lastSeen) {
    static final int MAX = 32;

    List<String> name() {
      return latest.name();
    }

    Advised plus(Advised later) {
      return new Advised(
          later.latest, conflicts + later.conflicts, inRange + later.inRange, later.lastSeen);
    }

    Advised within(long count) {
      return new Advised(latest, conflicts, count, lastSeen);
    }
  }
}
