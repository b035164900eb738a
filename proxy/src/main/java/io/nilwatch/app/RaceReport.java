package io.nilwatch.app;

import static java.util.Comparator.comparing;
import static java.util.function.Predicate.not;
import static java.util.stream.Collectors.joining;

import io.nilwatch.command.Command;
import io.nilwatch.note.Site;
import io.nilwatch.rules.Rule;
import io.nilwatch.rules.Severity;
import io.nilwatch.telemetry.AdviceRecord;
import io.nilwatch.telemetry.FindingRecord;
import io.nilwatch.telemetry.FindingRecord.RaceRecord;
import io.nilwatch.telemetry.FindingRecord.StepRecord;
import io.nilwatch.telemetry.ProvokedRecord;
import io.nilwatch.telemetry.SiteText;
import io.nilwatch.telemetry.Text;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a check found, for a terminal: the more it weighs, the earlier and the longer. */
final class RaceReport {
  private static final int MOST_NILS = 50;

  /** With more, those that were retried well are only counted, unless the tests failed. */
  private static final int FEW_NILS = 10;

  private final List<String> lines = new ArrayList<>();

  private RaceReport() {}

  /** Blocks of lines, each after an empty line. */
  static String of(
      List<FindingRecord> findings,
      Predicate<FindingRecord> fails,
      List<AdviceRecord> advice,
      List<ProvokedRecord> provoked,
      boolean testsFailed) {
    RaceReport report = new RaceReport();
    List<FindingRecord> sorted =
        findings.stream().sorted(comparing(FindingRecord::severity)).toList();
    List<FindingRecord> passing = sorted.stream().filter(not(fails)).toList();
    sorted.stream().filter(fails).forEach(report::inFull);
    only(Severity.MISTAKE, passing).forEach(report::inFull);
    only(Severity.POSSIBLE, passing).forEach(report::inShort);
    advice.stream().filter(one -> !isFound(one, findings)).forEach(report::advice);
    report.provoked(provoked, testsFailed);
    report.hints(only(Severity.HINT, passing).toList());
    return report.lines.stream().map(line -> SummaryText.printable(line) + "\n").collect(joining());
  }

  private static Stream<FindingRecord> only(Severity severity, List<FindingRecord> findings) {
    return findings.stream().filter(one -> one.severity() == severity);
  }

  private static boolean isFound(AdviceRecord leak, List<FindingRecord> findings) {
    return findings.stream()
        .filter(one -> one.rule().equals(Rule.LINGERING_WATCH.id()))
        .anyMatch(one -> one.keyPattern().equals(leak.keyPattern()));
  }

  private void inFull(FindingRecord finding) {
    block(title(finding));
    lines.add("  " + finding.problem());
    RaceRecord race = finding.race();
    if (race == null) {
      String label = "Sent";
      for (StepRecord step : finding.steps()) {
        step(label, step.command(), step.site());
        label = "";
      }
    } else {
      rolesIn(race).forEach((role, step) -> step(role, step.command(), step.site()));
    }
    if (finding.site() == null) {
      detail("Client", SummaryText.client(finding.client()));
    }
    detail("Fix", finding.fix());
    detail("Or", finding.suggestion());
    detail("But", finding.innocentReading());
  }

  /** In the order of time. */
  static Map<String, StepRecord> rolesIn(RaceRecord race) {
    Map<String, StepRecord> roles = new LinkedHashMap<>();
    roles.put("Stale read", race.read());
    roles.put(
        "Rival's write",
        race.rival().command().startsWith(Command.PROVOKED.name())
            ? new StepRecord("a provoked nil, which stands for another client's write", null)
            : race.rival());
    roles.put("Overwrite", race.write());
    return roles;
  }

  private void inShort(FindingRecord finding) {
    block(title(finding) + SiteText.place(" at ", finding.site()));
    detail("Sent", finding.sent());
    detail("Fix", finding.fix());
    detail("But", finding.innocentReading());
  }

  private void advice(AdviceRecord leak) {
    block("A possible leak on " + SummaryText.shown(leak.keyPattern()));
    detail("Fix", leak.fix());
  }

  private void provoked(List<ProvokedRecord> all, boolean testsFailed) {
    if (all.isEmpty()) {
      return;
    }
    List<ProvokedRecord> listed =
        all.stream()
            .filter(one -> testsFailed || all.size() <= FEW_NILS || !one.wasRetriedWell())
            .sorted(comparing(ProvokedRecord::wasRetriedWell))
            .limit(MOST_NILS)
            .toList();
    block("%s, and what the code did next".formatted(Text.count(all.size(), "provoked nil")));
    listed.forEach(this::nil);
    long well = all.stream().filter(ProvokedRecord::wasRetriedWell).count();
    long wellLeft = well - listed.stream().filter(ProvokedRecord::wasRetriedWell).count();
    long othersLeft = all.size() - listed.size() - wellLeft;
    if (othersLeft > 0) {
      lines.add("  " + othersLeft + " more were not simply retried.");
    }
    if (wellLeft > 0) {
      lines.add(
          "  %s%s watched again, and committed."
              .formatted(wellLeft, listed.isEmpty() ? "" : " more"));
    }
  }

  private void nil(ProvokedRecord nil) {
    String site = nil.watch().site();
    // With no line, the transaction tells one loop from another.
    String where =
        site == null
            ? nil.transaction().stream()
                .map(StepRecord::command)
                .collect(joining("; ", " for [", "]"))
            : SiteText.frames(site).stream()
                .map(Site.Frame::place)
                .collect(joining(" from ", " at ", ""));
    lines.add("  " + nil.watch().command() + where + ": " + nil.outcome() + ".");
    for (StepRecord write : nil.repeated()) {
      lines.add("    The retry repeated " + write.text() + ", which is outside the transaction.");
    }
  }

  private void hints(List<FindingRecord> hints) {
    if (!hints.isEmpty()) {
      lines.add("");
    }
    for (FindingRecord hint : hints) {
      lines.add(title(hint) + SiteText.place(" at ", hint.site()) + ": " + hint.fix());
    }
  }

  private static String title(FindingRecord finding) {
    return "%s on %s (%s)%s%s"
        .formatted(
            finding.rule(),
            SummaryText.shown(finding.keyPattern()),
            finding.severity().word(),
            finding.count() == 1 ? "" : ", " + Text.count(finding.count(), "time"),
            finding.refused() == 0 ? "" : ", " + finding.refused() + " refused");
  }

  private void step(String label, String command, @Nullable String site) {
    detail(label, command);
    String word = "  at ";
    for (Site.Frame frame : SiteText.frames(site)) {
      detail("", word + frame);
      word = "  from ";
    }
  }

  private void block(String title) {
    lines.add("");
    lines.add(title);
  }

  private void detail(String label, @Nullable String text) {
    if (text != null) {
      lines.add("  %-15s%s".formatted(label, text));
    }
  }
}
