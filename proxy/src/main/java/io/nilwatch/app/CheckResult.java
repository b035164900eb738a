package io.nilwatch.app;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.joining;

import com.google.gson.GsonBuilder;
import io.nilwatch.telemetry.FindingRecord;
import io.nilwatch.telemetry.ProvokedRecord;
import io.nilwatch.telemetry.Summary;
import io.nilwatch.telemetry.Text;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a check came to. Its components are the fields of {@code check --json}.
 *
 * @param status the check's exit status
 * @param messages the lines that end the text, of which the last gives the reason for the status
 * @param failing the findings that {@code --fail-on} covers
 * @param ignored how many sightings {@code --ignore RULE:GLOB} kept out of the findings
 * @param provoked the nils that {@code --provoke} gave; null without that flag
 */
record CheckResult(
    boolean passed,
    int status,
    int commandStatus,
    List<String> messages,
    List<FindingRecord> failing,
    long ignored,
    @Nullable List<ProvokedRecord> provoked,
    Summary summary) {
  private static final int NAMED_NILS = 3;

  static CheckResult of(
      Summary summary,
      @Nullable List<ProvokedRecord> provoked,
      long ignored,
      FailOn failOn,
      int commandStatus) {
    Summary.Totals totals = summary.totals();
    List<FindingRecord> failing = summary.findings().stream().filter(failOn::covers).toList();
    boolean connected = totals.openConnections() + totals.closedConnections() > 0;
    List<String> messages = new ArrayList<>();
    if (totals.guarded() > 0) {
      messages.add(
          "%s, %s got nil"
              .formatted(Text.count(totals.guarded(), "guarded transaction"), totals.conflicts()));
    }
    if (totals.guarded() > 0 && totals.conflicts() == 0 && provoked == null) {
      messages.add("no retry code ran; add --provoke to give each kind of loop a nil");
    }
    if (totals.unobservedConnections() > 0) {
      messages.add(
          "only forwarded, and not checked: "
              + Text.count(totals.unobservedConnections(), "connection"));
    }
    if (ignored > 0) {
      messages.add("--ignore left out " + Text.count(ignored, "sighting"));
    }
    if (connected && totals.guarded() == 0) {
      messages.add("no guarded transaction ran: no EXEC through the proxy was under a WATCH");
    }
    int verdict = 0;
    if (!failing.isEmpty()) {
      verdict = Check.FINDINGS;
      messages.add(
          "check failed on "
              + failing.stream()
                  .map(FindingRecord::rule)
                  .distinct()
                  .sorted()
                  .collect(joining(", ")));
    } else if (!connected) {
      verdict = Check.NO_TRAFFIC;
      messages.add(
          "check failed: nothing connected to the proxy; have the command use REDIS_URL, or"
              + " REDIS_HOST and REDIS_PORT");
    } else if (totals.eventsDropped() > 0 && !failOn.isNothing()) {
      verdict = Check.INCOMPLETE;
      messages.add("check failed: events were dropped, so findings may be missing");
    }
    if (commandStatus != 0) {
      if (provoked != null && !provoked.isEmpty()) {
        messages.add(cameBefore(provoked));
      }
      messages.add("the command failed with status " + commandStatus);
    } else if (verdict == 0) {
      messages.add("check passed");
    }
    int status = commandStatus != 0 ? commandStatus : verdict;
    return new CheckResult(
        status == 0, status, commandStatus, messages, failing, ignored, provoked, summary);
  }

  /** Names first those that the code did not simply retry, which are the likelier cause. */
  private static String cameBefore(List<ProvokedRecord> provoked) {
    return SummaryText.printable(
        "the failure came after %s: %s%s"
            .formatted(
                Text.count(provoked.size(), "provoked nil"),
                provoked.stream()
                    .sorted(comparing(ProvokedRecord::wasRetriedWell))
                    .limit(NAMED_NILS)
                    .map(nil -> nil.watch().text())
                    .collect(joining(", ")),
                provoked.size() > NAMED_NILS ? " and others above" : ""));
  }

  String report() {
    return RaceReport.of(
        summary.findings(),
        failing::contains,
        summary.advice().stream().map(Summary.Advised::latest).toList(),
        provoked == null ? List.of() : provoked,
        commandStatus != 0);
  }

  String json() {
    return new GsonBuilder().serializeNulls().disableHtmlEscaping().create().toJson(this);
  }
}
