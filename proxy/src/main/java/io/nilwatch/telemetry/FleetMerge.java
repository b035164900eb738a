package io.nilwatch.telemetry;

import static java.util.Comparator.comparing;
import static java.util.Comparator.comparingLong;

import io.nilwatch.telemetry.Summary.Advised;
import io.nilwatch.telemetry.Summary.Contention;
import io.nilwatch.telemetry.Summary.Culprit;
import io.nilwatch.telemetry.Summary.HotSpot;
import io.nilwatch.telemetry.Summary.Interval;
import io.nilwatch.telemetry.Summary.Range;
import io.nilwatch.telemetry.Summary.Records;
import io.nilwatch.telemetry.Summary.Totals;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Makes one answer of the members' parts. This sidecar's part comes first, and the times of all
 * parts are already on its clock.
 */
public final class FleetMerge {
  private static final int MAX_GROUPS = 1000;

  private FleetMerge() {}

  /** Most frequent first. */
  public static List<FindingRecord> findings(List<List<FindingRecord>> parts) {
    return Groups.greatest(
        parts.stream().flatMap(List::stream),
        FindingRecord::name,
        FindingRecord::plus,
        comparingLong(FindingRecord::count),
        MAX_GROUPS);
  }

  /** Totals add up, and lists are grouped anew. */
  public static Summary summary(List<MemberSummary> members) {
    List<Summary> parts = members.stream().map(MemberSummary::summary).toList();

    Summary own = parts.get(0);
    TurnSummary turns = TurnSummary.ofFleet(parts.stream().map(Summary::turns).toList());
    return new Summary(
        parts.stream().map(Summary::since).min(Text.BY_TIME).orElseThrow(),
        own.time(),
        own.process(),
        parts.stream().map(Summary::totals).reduce(Totals::plus).orElseThrow(),
        range(parts),
        own.intervalSeconds(),
        history(members),
        hottest(all(parts, Summary::hotKeys)),
        hottest(all(parts, Summary::hotPatterns)),
        Contention.greatest(all(parts, Summary::contention), MAX_GROUPS),
        Groups.greatest(
            all(parts, Summary::advice).sorted(comparing(Advised::lastSeen, Text.BY_TIME)),
            Advised::name,
            Advised::plus,
            comparingLong(Advised::conflicts),
            Advised.MAX),
        latest(all(parts, Summary::healed)),
        findings(parts.stream().map(Summary::findings).toList()).stream()
            .map(finding -> finding.advisedBy(turns.advice()))
            .toList(),
        turns,
        hottest(all(parts, Summary::hotSites)),
        latest(all(parts, Summary::rescued)),
        HotWriter.hottest(parts.stream().flatMap(FleetMerge::writers), HotSpot.SHOWN),
        OpenWatch.oldest(all(parts, Summary::openWatches)),
        Groups.greatest(
            all(parts, Summary::givenUp).sorted(comparing(GivenUp::lastSeen, Text.BY_TIME)),
            GivenUp::name,
            GivenUp::plus,
            comparing(GivenUp::lastSeen, Text.BY_TIME),
            MAX_GROUPS),
        parts.stream()
            .map(FleetMerge::records)
            .max(comparing(Records::completeSince, Text.BY_TIME))
            .orElseThrow());
  }

  /** A 0.2.0 member names writers only under its patterns, and so may leave some out. */
  private static Stream<HotWriter> writers(Summary part) {
    return part.hotWriters().isEmpty()
        ? part.hotPatterns().stream().flatMap(HotWriter::of).map(HotWriter::asOfService)
        : part.hotWriters().stream();
  }

  private static boolean namesAllWriters(Summary part) {
    return !part.hotWriters().isEmpty()
        || writers(part).mapToLong(HotWriter::conflicts).sum() >= part.range().totals().explained();
  }

  /** A 0.2.0 member does not say, but has dropped none until it has had many. */
  private static Records records(Summary part) {
    boolean many = part.totals().conflicts() > RecentConflicts.LATEST;
    return Objects.requireNonNullElse(
        part.records(), new Records(many ? part.time() : part.since(), many));
  }

  private static List<HealedRecord> latest(Stream<HealedRecord> all) {
    Comparator<HealedRecord> byTime = comparing(HealedRecord::lastSeen, Text.BY_TIME);
    return Groups.greatest(
        all.sorted(byTime), HealedRecord::name, HealedRecord::plus, byTime, MAX_GROUPS);
  }

  private static Range range(List<Summary> parts) {
    List<Range> ranges = parts.stream().map(Summary::range).toList();
    String since = ranges.stream().map(Range::since).min(Text.BY_TIME).orElseThrow();
    return new Range(
        since,
        parts.stream().map(Summary::since).reduce(since, BinaryOperator.maxBy(Text.BY_TIME)),
        ranges.stream().map(Range::totals).reduce(Totals::plus).orElseThrow(),
        parts.stream().allMatch(part -> part.range().exact() && namesAllWriters(part)));
  }

  /** A member's interval counts for the one here that its middle falls in. */
  private static List<Interval> history(List<MemberSummary> members) {
    Instant running = runningSince(members.get(0).summary());
    IntervalCounts history = new IntervalCounts(running);
    for (MemberSummary member : members) {
      Duration interval = Duration.ofSeconds(member.summary().intervalSeconds());
      Instant middle = runningSince(member.summary()).plus(interval.dividedBy(2));
      int length = Math.min(member.guarded().size(), member.conflicts().size());
      for (int i = Math.max(0, length - IntervalCounts.INTERVALS); i < length; i++) {
        Instant time = middle.minus(interval.multipliedBy(length - 1L - i));
        history.add(
            time.isAfter(running) ? running : time,
            member.guarded().get(i),
            member.conflicts().get(i));
      }
    }
    return history.intervals();
  }

  private static Instant runningSince(Summary part) {
    return Instant.parse(part.history().isEmpty() ? part.time() : part.history().get(0).start());
  }

  private static List<HotSpot> hottest(Stream<HotSpot> spots) {
    return HotSpot.hottest(
        spots.map(
            spot ->
                spot.with(
                    spot.conflicts(), spot.culprits().stream().map(Culprit::asOfService).toList())),
        HotSpot.SHOWN,
        2 * HotSpot.MAX_CULPRITS);
  }

  private static <T> Stream<T> all(List<Summary> parts, Function<Summary, List<T>> list) {
    return parts.stream().map(list).flatMap(List::stream);
  }
}
