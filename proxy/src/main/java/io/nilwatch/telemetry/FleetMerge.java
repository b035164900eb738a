package io.nilwatch.telemetry;

import static java.util.Comparator.comparing;
import static java.util.Comparator.comparingLong;
import static java.util.function.Function.identity;
import static java.util.stream.Collectors.toMap;

import io.nilwatch.telemetry.Summary.Advised;
import io.nilwatch.telemetry.Summary.Contention;
import io.nilwatch.telemetry.Summary.Culprit;
import io.nilwatch.telemetry.Summary.HotSpot;
import io.nilwatch.telemetry.Summary.Interval;
import io.nilwatch.telemetry.Summary.Range;
import io.nilwatch.telemetry.Summary.Totals;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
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
    return grouped(
        parts.stream().flatMap(List::stream),
        finding -> List.of(finding.rule(), finding.keyPattern()),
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
        grouped(
            all(parts, Summary::contention),
            one -> List.of(one.loserService(), one.writerService(), one.keyPattern()),
            Contention::plus,
            comparingLong(Contention::conflicts),
            MAX_GROUPS),
        grouped(
            all(parts, Summary::advice).sorted(comparing(Advised::lastSeen, Text.BY_TIME)),
            one -> one.latest().keyPattern(),
            Advised::plus,
            comparingLong(Advised::conflicts),
            Overview.MAX_ADVICE),
        grouped(
            all(parts, Summary::healed).sorted(comparing(HealedRecord::lastSeen, Text.BY_TIME)),
            one -> List.of(one.keyPattern(), one.transaction()),
            HealedRecord::plus,
            comparing(HealedRecord::lastSeen, Text.BY_TIME),
            MAX_GROUPS),
        findings(parts.stream().map(Summary::findings).toList()).stream()
            .map(finding -> finding.advisedBy(turns.advice()))
            .toList(),
        turns);
  }

  private static Range range(List<Summary> parts) {
    List<Range> ranges = parts.stream().map(Summary::range).toList();
    String since = ranges.stream().map(Range::since).min(Text.BY_TIME).orElseThrow();
    return new Range(
        since,
        parts.stream().map(Summary::since).reduce(since, BinaryOperator.maxBy(Text.BY_TIME)),
        ranges.stream().map(Range::totals).reduce(Totals::plus).orElseThrow(),
        ranges.stream().allMatch(Range::exact));
  }

  /** Intervals are matched by their age, and a member's may begin at any point of this one's. */
  private static List<Interval> history(List<MemberSummary> members) {
    Summary own = members.get(0).summary();
    long[] guarded = new long[RateHistory.INTERVALS];
    long[] conflicts = new long[RateHistory.INTERVALS];
    int length = 0;
    for (MemberSummary member : members) {
      if (member.summary().intervalSeconds() == own.intervalSeconds()) {
        int lag = (int) Math.round(elapsed(member.summary()) - elapsed(own));
        length = Math.max(length, addByAge(member.guarded(), lag, guarded));
        addByAge(member.conflicts(), lag, conflicts);
      }
    }
    Instant running = Instant.parse(own.history().get(0).start());
    List<Interval> history = new ArrayList<>();
    for (int age = length - 1; age >= 0; age--) {
      Instant start = running.minusSeconds((long) age * own.intervalSeconds());
      history.add(new Interval(start.toString(), guarded[age], conflicts[age]));
    }
    return history;
  }

  /** Returns how many ages the counts reach over. */
  private static int addByAge(List<Long> oldestFirst, int lag, long[] sums) {
    int reach = 0;
    for (int i = 0; i < oldestFirst.size(); i++) {
      int age = Math.max(0, oldestFirst.size() - 1 - i + lag);
      if (age < sums.length) {
        sums[age] += oldestFirst.get(i);
        reach = Math.max(reach, age + 1);
      }
    }
    return reach;
  }

  /** The share of the running interval that has passed. */
  private static double elapsed(Summary part) {
    Instant now = Instant.parse(part.time());
    Instant start =
        part.history().stream().map(one -> Instant.parse(one.start())).findFirst().orElse(now);
    double seconds = Duration.between(start, now).toMillis() / 1e3;
    return Math.max(0, Math.min(1, seconds / part.intervalSeconds()));
  }

  private static List<HotSpot> hottest(Stream<HotSpot> spots) {
    return grouped(
        spots.map(spot -> spot(spot, spot.conflicts(), spot.culprits().stream(), spot.lastSeen())),
        spot -> List.of(spot.name(), spot.database()),
        (a, b) ->
            spot(
                a,
                a.conflicts() + b.conflicts(),
                Stream.concat(a.culprits().stream(), b.culprits().stream()),
                Text.laterOf(a.lastSeen(), b.lastSeen())),
        comparingLong(HotSpot::conflicts),
        HotSpots.SHOWN);
  }

  private static HotSpot spot(
      HotSpot named, long conflicts, Stream<Culprit> culprits, String lastSeen) {
    List<Culprit> byService =
        grouped(
            culprits.map(Culprit::asOfService),
            Culprit::kind,
            Culprit::plus,
            comparingLong(Culprit::conflicts),
            2 * HotSpots.MAX_CULPRITS);
    return named.with(conflicts, byService, lastSeen);
  }

  private static <T> Stream<T> all(List<Summary> parts, Function<Summary, List<T>> list) {
    return parts.stream().map(list).flatMap(List::stream);
  }

  /** The greatest groups first. */
  static <T, K> List<T> grouped(
      Stream<T> items, Function<T, K> group, BinaryOperator<T> sum, Comparator<T> size, int limit) {
    return items.collect(toMap(group, identity(), sum, LinkedHashMap::new)).values().stream()
        .sorted(size.reversed())
        .limit(limit)
        .toList();
  }
}
