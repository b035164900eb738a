package io.nilwatch.app;

import static io.nilwatch.app.CulpritText.blame;
import static io.nilwatch.app.CulpritText.certainty;
import static io.nilwatch.telemetry.Text.count;
import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.joining;

import io.nilwatch.admin.FleetRecord;
import io.nilwatch.admin.FleetRecord.MemberRecord;
import io.nilwatch.admin.WithoutTurns;
import io.nilwatch.note.Site;
import io.nilwatch.rules.Severity;
import io.nilwatch.telemetry.AdviceRecord;
import io.nilwatch.telemetry.ClientRecord;
import io.nilwatch.telemetry.FindingRecord;
import io.nilwatch.telemetry.HealedRecord;
import io.nilwatch.telemetry.HotWriter;
import io.nilwatch.telemetry.SiteText;
import io.nilwatch.telemetry.Summary;
import io.nilwatch.telemetry.Summary.Advised;
import io.nilwatch.telemetry.Summary.Contention;
import io.nilwatch.telemetry.Summary.Culprit;
import io.nilwatch.telemetry.Summary.HotSpot;
import io.nilwatch.telemetry.TurnAdvice;
import io.nilwatch.telemetry.TurnSummary;
import io.nilwatch.telemetry.Verdict;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The summary for a terminal. Lines are not wrapped, so that keys and flags can be copied. */
final class SummaryText {
  private static final int HOT_ROWS = 5;
  private static final int CULPRITS = 3;
  private static final int CONTENTION_ROWS = 15;
  private static final Duration STARTED_TOGETHER = Duration.ofSeconds(15);
  private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");

  private final List<String> lines = new ArrayList<>();

  private SummaryText() {}

  /**
   * @param fleet whom the summary speaks for, if for more than one proxy
   */
  static String of(Summary summary, @Nullable FleetRecord fleet) {
    SummaryText text = new SummaryText();
    text.verdict(Verdict.of(summary, false));
    if (fleet != null) {
      text.coverage(fleet);
    }
    text.totals(summary);
    text.turns(summary.turns());
    if (fleet != null) {
      text.contention(summary.contention());
    }
    text.hottestLines(summary.hotSites());
    text.hottest("Hottest patterns", summary.hotPatterns());
    text.hottest("Hottest keys", summary.hotKeys());
    text.hottestWriters(summary.hotWriters());
    text.unnamedWriters(summary);
    text.fieldFixes(summary.hotPatterns());
    text.findings(summary.findings().stream().filter(one -> one.inRange() > 0).toList());
    text.turnAdvice(summary.turns().advice());
    text.advice(summary.advice().stream().filter(one -> one.inRange() > 0).toList());
    text.healed("Rescued from a leak (transactions)", summary.rescued());
    text.healed("Let through by healing (transactions)", summary.healed());
    // The proxy escapes what clients send, but the answer may have come from something else.
    return text.lines.stream().map(SummaryText::printable).collect(joining("\n", "", "\n"));
  }

  static String printable(String line) {
    return UNPRINTABLE.matcher(line).replaceAll("?");
  }

  private void verdict(Verdict verdict) {
    line("%s.", verdict.headline());
    for (Verdict.Concern concern : verdict.concerns()) {
      line("  - %s: %s", concern.title(), concern.what());
      line("    %s", concern.todo());
    }
    lines.add("");
  }

  private void coverage(FleetRecord fleet) {
    List<MemberRecord> answered = fleet.members().stream().filter(MemberRecord::answered).toList();
    line(
        "Fleet: %,d of %s answered, in %s.",
        answered.size(),
        count(answered.size() + (long) fleet.missing(), "sidecar"),
        count(answered.stream().map(MemberRecord::service).distinct().count(), "service"));
    List<MemberRecord> absent = fleet.members().stream().filter(one -> !one.answered()).toList();
    for (MemberRecord member : absent) {
      line("Left out: %s of %s (%s).", member.instance(), member.service(), member.status());
    }
    if (fleet.missing() > absent.size()) {
      line("Left out: %s of unknown name.", count(fleet.missing() - absent.size(), "sidecar"));
    }
    if (fleet.goneCount() > 0) {
      line(
          "Left out: what was seen by %s that stopped: %s%s.",
          count(fleet.goneCount(), "sidecar"),
          fleet.gone().stream().map(FleetRecord.GoneRecord::instance).collect(joining(", ")),
          fleet.goneCount() > fleet.gone().size() ? " and others" : "");
    }
    if (fleet.isAlone()) {
      line(
          "This sidecar is alone. If others are running, their %s or their Redis may differ.",
          Setting.FLEET_SECRET.flag());
    }
    for (WithoutTurns racing : fleet.withoutTurns()) {
      line(
          "Turns cannot help %s while %s is not given for it on %s.",
          shown(racing.key()), Setting.TAKE_TURNS.flag(), String.join(", ", racing.instances()));
    }
    if (fleet.problem() != null) {
      line(
          "The fleet cannot be asked now: %s. This answer is %,d s old.",
          fleet.problem(), fleet.ageMillis() / 1000);
    }
    if (fleet.trimmed()) {
      line("Some members sent only their most frequent entries; the totals are whole.");
    }
  }

  private void contention(List<Contention> contention) {
    if (!contention.isEmpty()) {
      heading("Who aborts whom");
    }
    for (Contention one : contention.stream().limit(CONTENTION_ROWS).toList()) {
      line(
          "%,9d  %s aborts %s on %s",
          one.conflicts(), one.writerService(), one.loserService(), shown(one.keyPattern()));
    }
    long rest = contention.stream().skip(CONTENTION_ROWS).mapToLong(Contention::conflicts).sum();
    if (rest > 0) {
      line("%,9d  others", rest);
    }
  }

  /** One that is spread over many patterns tops none of them. */
  private void hottestWriters(List<HotWriter> writers) {
    List<HotWriter> named = writers.stream().filter(one -> one.name() != null).toList();
    if (!named.isEmpty()) {
      heading("Hottest writers");
    }
    for (HotWriter one : named.stream().limit(HOT_ROWS).toList()) {
      line(
          "%,9d  %s (%s on %s%s)",
          one.conflicts(),
          one.name(),
          one.command(),
          shown(one.keyPattern()),
          one.others() ? ", and others" : "");
    }
  }

  private void unnamedWriters(Summary summary) {
    if (summary.hotPatterns().stream()
        .flatMap(spot -> spot.culprits().stream())
        .anyMatch(one -> one.cause().equals("external_write") && one.peersHeard() == null)) {
      heading(
          "To name a writer behind another sidecar, give both the same %s."
              .formatted(Setting.FLEET_SECRET.flag()));
    }
  }

  private void totals(Summary summary) {
    Summary.Totals totals = summary.range().totals();
    line(
        "Since %s: %s, %,d got nil (%.1f%%).",
        summary.range().since().replaceFirst("\\.\\d+", ""),
        count(totals.guarded(), "guarded transaction"),
        totals.conflicts(),
        100.0 * totals.conflicts() / Math.max(1, totals.guarded()));
    line(
        "Retry loops given up: %,d. Watches that lingered: %,d; released: %,d; healed: %,d%s.",
        totals.abandonedLoops(),
        totals.lingering(),
        totals.released(),
        totals.healed(),
        totals.rescued() == 0
            ? ""
            : String.format(Locale.ROOT, "; rescued: %,d", totals.rescued()));
    Instant complete = Instant.parse(summary.range().completeSince());
    if (complete.isAfter(Instant.parse(summary.range().since()).plus(STARTED_TOGETHER))) {
      line(
          "A sidecar's counts begin at %s. If it restarted then, what it saw before is left out.",
          complete.truncatedTo(ChronoUnit.SECONDS));
    }
    if (!summary.range().exact() && !summary.process().isEmpty()) {
      line("There were too many names to count them all, so the rows below may count too few.");
    }
    if (totals.unobservedConnections() > 0) {
      line(
          "Only forwarded, not followed: %s.", count(totals.unobservedConnections(), "connection"));
    }
    if (totals.eventsDropped() > 0) {
      line("Telemetry fell behind, so this misses %s.", count(totals.eventsDropped(), "event"));
    }
  }

  private void turns(TurnSummary turns) {
    if (!turns.enabled()) {
      return;
    }
    TurnSummary.Counts totals = turns.totals();
    line(
        "Turns: %s, of %,.1f ms on average. Timed out: %,d; kept too long: %,d; paused: %,d.",
        count(totals.waits(), "wait"),
        (double) totals.waitedMillis() / Math.max(1, totals.waits()),
        totals.timeouts(),
        totals.lost(),
        totals.pauses());
    if (totals.cutOff() > 0) {
      line("Taking turns apart from the fleet: %s.", count(totals.cutOff(), "sidecar"));
    }
  }

  private void turnAdvice(List<TurnAdvice> advice) {
    if (advice.stream().anyMatch(one -> one.flag() != null)) {
      heading("Turns would help");
    }
    for (TurnAdvice one : advice) {
      String flag = one.flag();
      String reason = one.reason();
      if (flag != null && reason != null) {
        line("%,9d  %s", one.conflicts(), shown(one.keyPattern()));
        detail("why", reason);
        detail("flag", flag);
      }
    }
  }

  private void hottest(String title, List<HotSpot> spots) {
    if (!spots.isEmpty()) {
      heading(title);
    }
    for (HotSpot spot : spots.stream().limit(HOT_ROWS).toList()) {
      String database = spot.database() == 0 ? "" : " in database " + spot.database();
      line("%,9d  %s%s", spot.conflicts(), shown(spot.name()), database);
      for (Culprit culprit : spot.culprits().stream().limit(CULPRITS).toList()) {
        line(
            "%13s%,d after %s%s%s (%s)",
            "",
            culprit.conflicts(),
            blame(culprit),
            SiteText.place(" at ", culprit.site()),
            SiteText.throughLeak(culprit.leakSite()),
            certainty(culprit));
      }
    }
  }

  private void fieldFixes(List<HotSpot> patterns) {
    List<HotSpot> apart =
        patterns.stream()
            .filter(spot -> spot.culprits().stream().anyMatch(one -> one.fix() != null))
            .toList();
    if (!apart.isEmpty()) {
      heading("Conflicts between different fields");
    }
    for (HotSpot spot : apart) {
      line("%11s%s", "", shown(spot.name()));
      spot.culprits().stream()
          .map(Culprit::fix)
          .filter(Objects::nonNull)
          .distinct()
          .limit(CULPRITS)
          .forEach(fix -> detail("fix", fix));
    }
  }

  private void hottestLines(List<HotSpot> spots) {
    if (!spots.isEmpty()) {
      heading("Hottest lines");
    }
    for (HotSpot spot : spots.stream().limit(HOT_ROWS).toList()) {
      long rest = spot.conflicts();
      String loser = SiteText.place("", spot.name());
      for (Culprit culprit : spot.culprits().stream().limit(CULPRITS).toList()) {
        rest -= culprit.conflicts();
        line(
            "%,9d  %s lost to %s%s (%s%s)",
            culprit.conflicts(),
            loser,
            culprit.site() == null ? blame(culprit) : SiteText.place("", culprit.site()),
            SiteText.throughLeak(culprit.leakSite()),
            culprit.site() == null ? "" : blame(culprit) + "; ",
            certainty(culprit));
      }
      if (rest > 0) {
        line("%,9d  %s lost to others", rest, loser);
      }
    }
  }

  private void findings(List<FindingRecord> findings) {
    heading(findings.isEmpty() ? "No findings." : "Findings");
    long hints = findings.stream().filter(one -> one.severity() == Severity.HINT).count();
    long unlisted = Math.max(0, hints - HOT_ROWS);
    List<FindingRecord> ranked =
        findings.stream()
            .sorted(comparing(FindingRecord::severity).thenComparingLong(one -> -one.inRange()))
            .toList();
    for (FindingRecord finding : ranked.subList(0, ranked.size() - (int) unlisted)) {
      line(
          "%,9d  %s on %s (%s%s)",
          finding.inRange(),
          finding.rule(),
          shown(finding.keyPattern()),
          finding.severity().word(),
          finding.refused() == 0 ? "" : "; " + finding.refused() + " refused");
      site(finding.site());
      detail("what", finding.problem());
      detail("client", client(finding.client()));
      detail("sent", finding.sent());
      FindingRecord.RaceRecord race = finding.race();
      if (race != null) {
        detail(
            "race",
            "%s overwrote %s, which came after %s"
                .formatted(race.write().text(), race.rival().text(), race.read().text()));
      }
      detail("fix", finding.fix());
      String suggestion = finding.suggestion();
      if (suggestion != null) {
        detail("or", suggestion);
      }
      String innocentReading = finding.innocentReading();
      if (innocentReading != null) {
        detail("but", innocentReading);
      }
    }
    if (unlisted > 0) {
      line("%11sThe page and --json have %s.", "", count(unlisted, "more hint"));
    }
  }

  private void advice(List<Advised> advice) {
    if (!advice.isEmpty()) {
      heading("Possible leaks");
    }
    for (Advised advised : advice) {
      AdviceRecord latest = advised.latest();
      line("%,9d  %s", advised.inRange(), shown(latest.keyPattern()));
      site(latest.client().site());
      detail("fix", latest.fix());
      detail("heal", AdviceRecord.HEALING);
    }
  }

  private void healed(String title, List<HealedRecord> all) {
    List<HealedRecord> healed = all.stream().filter(one -> one.inRange() > 0).toList();
    if (!healed.isEmpty()) {
      heading(title);
    }
    for (HealedRecord group : healed) {
      String rescue =
          group.leakSite() == null
              ? ""
              : SiteText.place("a watch left behind at ", group.leakSite()) + " was dropped for ";
      line("%,9d  %s%s", group.inRange(), rescue, group.transaction());
      long changed = group.knownChanged();
      detail(
          "watch",
          shown(group.keyPattern())
              + (changed == 0
                  ? ", which may have changed"
                  : ", which had changed at least " + count(changed, "time")));
      detail(
          "latest",
          group.keys().stream().map(SummaryText::shown).collect(joining(" "))
              + " at "
              + group.lastSeen());
      detail("client", client(group.client()));
    }
  }

  static String client(ClientRecord client) {
    return Stream.of(client.name(), client.library(), client.address(), client.instance())
        .filter(Objects::nonNull)
        .collect(joining(", "));
  }

  private void site(@Nullable String site) {
    String label = "line";
    for (Site.Frame frame : SiteText.frames(site)) {
      detail(label, frame.toString());
      label = "from";
    }
  }

  private void heading(String title) {
    lines.add("");
    lines.add(title);
  }

  private void detail(String label, String text) {
    line("%13s%-8s%s", "", label, text);
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency of its own.
  private void line(String format, @Nullable Object... arguments) {
    lines.add(String.format(Locale.ROOT, format, arguments));
  }

  static String shown(String key) {
    return key.isEmpty() ? "(the empty key)" : key;
  }
}
