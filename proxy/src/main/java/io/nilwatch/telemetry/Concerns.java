package io.nilwatch.telemetry;

import static io.nilwatch.telemetry.Verdict.Level.ACT;
import static io.nilwatch.telemetry.Verdict.Level.CHECK;
import static java.util.Comparator.comparingLong;

import io.nilwatch.rules.Severity;
import io.nilwatch.telemetry.Summary.Advised;
import io.nilwatch.telemetry.Summary.Totals;
import io.nilwatch.telemetry.Verdict.Concern;
import io.nilwatch.telemetry.Verdict.Level;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds each kind of trouble in a summary, and words it for a {@link Verdict}. */
record Concerns(Summary summary, boolean afresh) {
  private static final int NAMED = 3;

  /** How often something happened in the time that the verdict covers, and in the range. */
  private record Times(long all, long inRange) {
    /** A count that is not the range's says so. */
    String note() {
      if (inRange == all) {
        return "";
      }
      return inRange == 0
          ? " That was before this time range."
          : String.format(Locale.ROOT, " In this time range: %,d.", inRange);
    }

    Level level(Level recent) {
      return inRange > 0 ? recent : CHECK;
    }
  }

  Stream<Concern> all() {
    return Stream.of(
            orphansRefused(),
            refusedByRules(),
            found(Severity.MISTAKE, ACT, "mistake"),
            openWatches(),
            loopsGivenUp(),
            rescues(),
            abortedByLeaks(),
            found(Severity.POSSIBLE, CHECK, "possible mistake"))
        .filter(Objects::nonNull);
  }

  private @Nullable Concern orphansRefused() {
    Times times = total(Totals::refused);
    return concern(
        "refused",
        ACT,
        times,
        Text.count(times.all, "refused transaction"),
        "A connection was lost after its WATCH, so nilwatch answered what may have been its"
            + " transaction with an error. Nothing was written.",
        "Find out why connections were cut, and check that callers start again from WATCH.",
        null);
  }

  private @Nullable Concern refusedByRules() {
    ToLongFunction<FindingRecord> inRange = one -> Math.min(one.refused(), one.inRange());
    List<FindingRecord> all = ranked(summary.findings(), FindingRecord::refused, inRange);
    if (all.isEmpty()) {
      return null;
    }
    FindingRecord top = all.get(0);
    Times times = sum(all, FindingRecord::refused, inRange);
    return concern(
        "enforced",
        ACT,
        times,
        Text.count(times.all, "refusal") + (all.size() == 1 ? " by a rule" : " by rules"),
        named(top, all) + " " + FindingRecord.refusal(top.rule()),
        top.fix(),
        top);
  }

  private @Nullable Concern found(Severity severity, Level level, String noun) {
    ToLongFunction<FindingRecord> passed =
        one -> one.severity() == severity ? one.count() - one.refused() : 0;
    ToLongFunction<FindingRecord> inRange = one -> Math.min(passed.applyAsLong(one), one.inRange());
    List<FindingRecord> all = ranked(summary.findings(), passed, inRange);
    if (all.isEmpty()) {
      return null;
    }
    FindingRecord top = all.get(0);
    Times times = sum(all, passed, inRange);
    return concern(
        severity.word(),
        level,
        times,
        Text.count(all.size(), noun),
        "%s %s Seen %s.".formatted(named(top, all), top.problem(), Text.count(times.all, "time")),
        top.fix(),
        top);
  }

  private @Nullable Concern openWatches() {
    List<OpenWatch> all = summary.openWatches();
    if (all.isEmpty()) {
      return null;
    }
    OpenWatch top = all.stream().filter(OpenWatch::willAbort).findFirst().orElse(all.get(0));
    ClientRecord client = top.client();
    String outlook =
        top.willAbort()
            ? "That connection's next transaction will get nil."
            : "If the key changes, that connection's next transaction can get nil.";
    return new Concern(
        "open",
        top.willAbort() ? ACT : CHECK,
        (all.size() == OpenWatch.MAX ? "at least " : "")
            + Text.count(all.size(), "connection")
            + " with a watch left open",
        "Client %s%s has watched %s%s for %s. %s"
            .formatted(
                Objects.requireNonNullElse(client.name(), client.address()),
                client.instance() == null ? "" : " on " + client.instance(),
                top.key(),
                SiteText.place(" at ", client.site()),
                roughly(Duration.ofMillis(top.ageMillis())),
                outlook),
        "Unless that client is only slow, send UNWATCH before its connection goes back to the pool.",
        null,
        null);
  }

  private @Nullable Concern loopsGivenUp() {
    Times times = total(Totals::abandonedLoops);
    if (times.all == 0) {
      return null;
    }
    List<GivenUp> most =
        ranked(summary.givenUp(), GivenUp::count, GivenUp::inRange).stream().limit(NAMED).toList();
    return new Concern(
        "abandoned",
        CHECK,
        Text.count(times.all, "loop") + " that gave up",
        "A transaction got nil and no retry was seen, so its writes were not made%s.%s"
            .formatted(where(most, times.all), times.note()),
        "Check that callers handle that, or retry more often, with a pause.",
        null,
        most.isEmpty() ? null : most.get(0).traceId());
  }

  /** The rows can fall short of the total, as a 0.2.0 member sends none. */
  private String where(List<GivenUp> most, long all) {
    StringJoiner places = new StringJoiner(", ", ": ", "").setEmptyValue("");
    long rest = all;
    for (GivenUp one : most) {
      long count = times(one.count(), one.inRange()).all;
      rest -= count;
      String line = SiteText.place(" at ", one.site());
      places.add(String.format(Locale.ROOT, "%,d on %s%s", count, one.keyPattern(), line));
    }
    if (rest > 0 && !most.isEmpty()) {
      places.add(String.format(Locale.ROOT, "and %,d more", rest));
    }
    return places.toString();
  }

  private @Nullable Concern rescues() {
    List<HealedRecord> all = ranked(summary.rescued(), HealedRecord::count, HealedRecord::inRange);
    if (all.isEmpty()) {
      return null;
    }
    Times times = sum(all, HealedRecord::count, HealedRecord::inRange);
    return concern(
        "rescued",
        CHECK,
        times,
        Text.count(times.all, "transaction") + " rescued from a leak",
        "nilwatch dropped a watch on %s that another request had left behind%s."
            .formatted(all.get(0).keyPattern(), SiteText.place(" at ", all.get(0).leakSite())),
        "Send UNWATCH there on every way out, since not every borrower can be rescued.",
        null);
  }

  private @Nullable Concern abortedByLeaks() {
    List<Advised> all = ranked(summary.advice(), Advised::conflicts, Advised::inRange);
    if (all.isEmpty()) {
      return null;
    }
    Times times = sum(all, Advised::conflicts, Advised::inRange);
    AdviceRecord top = all.get(0).latest();
    return concern(
        "advice",
        CHECK,
        times,
        Text.count(times.all, "abort") + " by a possible leak",
        "A watch on %s%s aborted a transaction that names none of its keys."
            .formatted(top.keyPattern(), SiteText.place(" at ", top.client().site())),
        "Unless it guards a lock key, add the missing UNWATCH.",
        null);
  }

  private static @Nullable Concern concern(
      String kind,
      Level recent,
      Times times,
      String title,
      String what,
      String todo,
      @Nullable FindingRecord finding) {
    String name = finding == null ? null : finding.label();
    return times.all == 0
        ? null
        : new Concern(kind, times.level(recent), title, what + times.note(), todo, name, null);
  }

  private Times total(ToLongFunction<Totals> count) {
    return times(count.applyAsLong(summary.totals()), count.applyAsLong(summary.range().totals()));
  }

  private <T> Times sum(List<T> rows, ToLongFunction<T> all, ToLongFunction<T> inRange) {
    return times(rows.stream().mapToLong(all).sum(), rows.stream().mapToLong(inRange).sum());
  }

  private Times times(long all, long inRange) {
    return new Times(afresh ? inRange : all, inRange);
  }

  /** The rows that count, the most frequent in the range first. */
  private <T> List<T> ranked(List<T> rows, ToLongFunction<T> all, ToLongFunction<T> inRange) {
    return rows.stream()
        .filter(row -> (afresh ? inRange : all).applyAsLong(row) > 0)
        .sorted(Collections.reverseOrder(comparingLong(inRange).thenComparingLong(all)))
        .toList();
  }

  private static String named(FindingRecord top, List<FindingRecord> all) {
    return "%s on %s%s%s."
        .formatted(
            top.rule(),
            top.keyPattern(),
            SiteText.place(" at ", top.site()),
            all.size() == 1 ? "" : ", and " + Text.count(all.size() - 1, "other"));
  }

  private static String roughly(Duration age) {
    if (age.toMinutes() < 2) {
      return Math.max(1, age.toSeconds()) + " s";
    }
    return age.toHours() < 2 ? age.toMinutes() + " min" : age.toHours() + " h";
  }
}
