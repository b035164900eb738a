package io.nilwatch.telemetry;

import static java.util.Comparator.comparing;
import static java.util.Comparator.comparingLong;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import io.nilwatch.command.Key;
import io.nilwatch.telemetry.AdviceRecord.Aborted;
import io.nilwatch.telemetry.AdviceRecord.Usage;
import io.nilwatch.telemetry.Summary.Advised;
import java.util.Collections;
import java.util.List;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import java.util.stream.Stream;

/**
 * The members' heal advice as one. A flag that is read here may be given to every sidecar, so it is
 * offered only if all have answered and none speaks against it.
 */
final class FleetAdvice {
  private FleetAdvice() {}

  /** Most conflicts first. */
  static List<Advised> of(List<MemberSummary> members, boolean fromAll) {
    return members.stream()
        .flatMap(member -> member.summary().advice().stream())
        .collect(groupingBy(one -> one.latest().keyPattern(), TreeMap::new, toList()))
        .values()
        .stream()
        .sorted(comparingLong(FleetAdvice::conflicts).reversed())
        .limit(Adviser.MAX_ADVICE)
        .map(group -> merge(group, members, fromAll))
        .toList();
  }

  private static long conflicts(List<Advised> group) {
    return group.stream().mapToLong(Advised::conflicts).sum();
  }

  private static Advised merge(List<Advised> group, List<MemberSummary> members, boolean fromAll) {
    Advised newest = Collections.max(group, comparing(Advised::lastSeen, Text.BY_TIME));
    List<AdviceRecord> given = group.stream().map(Advised::latest).toList();
    Usage usage = given.stream().map(AdviceRecord::usage).reduce(Usage::plus).orElseThrow();
    AdviceRecord advice =
        given.stream()
            .filter(one -> one.flag() == null)
            .findFirst()
            .orElseGet(() -> weigh(newest.latest(), given, usage, members, fromAll));
    long inRange = group.stream().mapToLong(Advised::inRange).sum();
    return new Advised(advice.with(usage), conflicts(group), inRange, newest.lastSeen());
  }

  /** Every member with advice on the pattern offers a flag. */
  private static AdviceRecord weigh(
      AdviceRecord advice,
      List<AdviceRecord> given,
      Usage usage,
      List<MemberSummary> members,
      boolean fromAll) {
    List<String> globs = advice.globs();
    if (globs.isEmpty() || given.stream().anyMatch(one -> !one.globs().equals(globs))) {
      return advice.withoutFlag("the members of the fleet do not agree on one");
    }
    if (members.stream().flatMap(FleetAdvice::objections).anyMatch(p -> overlaps(globs, p))) {
      return advice.withoutFlag("a member of the fleet cannot rule out that such keys are guards");
    }
    if (!fromAll) {
      return advice.withoutFlag(
          "a member of the fleet is missing, and may use such keys as guards");
    }
    List<Aborted> aborted =
        byTransaction(
            members.stream().flatMap(member -> abortedUnder(globs, member).stream()),
            (a, b) -> new Aborted(a.transaction(), a.count() + b.count()));
    return aborted.isEmpty() || aborted.size() > Adviser.MAX_LISTED
        ? advice.withoutFlag(Adviser.TOO_MANY_KINDS)
        : advice.with(usage).withFlag(globs, "The fleet", aborted);
  }

  private static Stream<String> objections(MemberSummary member) {
    return Stream.concat(
        member.unhealable().stream(),
        advice(member).filter(one -> one.flag() == null).map(AdviceRecord::keyPattern));
  }

  /** A member's advice on two overlapping patterns lists the same transactions twice. */
  private static List<Aborted> abortedUnder(List<String> globs, MemberSummary member) {
    return byTransaction(
        advice(member)
            .filter(one -> one.globs().stream().anyMatch(glob -> overlaps(globs, glob)))
            .flatMap(one -> one.wouldLetThrough().stream()),
        BinaryOperator.maxBy(comparingLong(Aborted::count)));
  }

  private static List<Aborted> byTransaction(Stream<Aborted> all, BinaryOperator<Aborted> sum) {
    return FleetMerge.grouped(
        all, Aborted::transaction, sum, comparingLong(Aborted::count), Integer.MAX_VALUE);
  }

  private static Stream<AdviceRecord> advice(MemberSummary member) {
    return member.summary().advice().stream().map(Advised::latest);
  }

  private static boolean overlaps(List<String> globs, String pattern) {
    return globs.stream().anyMatch(glob -> KeyUsage.overlap(Key.utf8(glob), Key.utf8(pattern)));
  }
}
