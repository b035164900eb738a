package io.nilwatch.app;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nilwatch.rules.Severity;
import io.nilwatch.telemetry.FindingRecord;
import io.nilwatch.telemetry.ProvokedRecord;
import io.nilwatch.telemetry.Summary;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.List;

/**
 * The proxy's side of the JUnit extension, which ships with it and so may share a private protocol.
 *
 * <p>A line of input ends a stretch of traffic. Its words are whether to provoke in the next one,
 * whether the tests of this one failed, and any values of {@code --fail-on}. The answer is the
 * stretch's report, and then a line that starts with {@code =}.
 */
final class TestJudge {
  private final Nilwatch nilwatch;
  private final RawSettings raw;
  private final PrintStream out;
  private long eventsDropped;

  TestJudge(Nilwatch nilwatch, RawSettings raw, PrintStream out) {
    this.nilwatch = nilwatch;
    this.raw = raw;
    this.out = out;
  }

  /** Until the input ends, as it does with the tests' JVM, however that goes. */
  void serve(InputStream input) throws IOException, InterruptedException {
    nilwatch.settleBetweenTests(false);
    out.println("= " + nilwatch.address().getPort());
    BufferedReader requests = new BufferedReader(new InputStreamReader(input, UTF_8));
    for (String line = requests.readLine(); line != null; line = requests.readLine()) {
      List<String> words = List.of(line.split(" ", -1));
      Check.await(Check.CLOSE_PATIENCE, () -> !nilwatch.hasAttemptInProgress());
      nilwatch.settleBetweenTests(Boolean.parseBoolean(words.get(0)));
      try {
        FailOn failOn = new FailOn(words.subList(2, words.size()), raw);
        out.println("= " + judge(failOn, Boolean.parseBoolean(words.get(1))));
      } catch (SettingsException e) {
        out.println(e.getMessage() + "\n= failed");
      }
      nilwatch.forgetFindings();
    }
  }

  /** A test that passes is not to be buried in hints, or in nils that it retried well. */
  private String judge(FailOn failOn, boolean testsFailed) {
    Summary summary = nilwatch.summary();
    Summary.Totals totals = summary.totals();
    boolean dropped = totals.eventsDropped() > eventsDropped && !failOn.isNothing();
    eventsDropped = totals.eventsDropped();
    boolean fails = dropped || summary.findings().stream().anyMatch(failOn::covers);
    List<FindingRecord> findings =
        summary.findings().stream()
            .filter(one -> one.severity() != Severity.HINT || failOn.covers(one))
            .toList();
    List<ProvokedRecord> provoked =
        nilwatch.provoked().stream()
            .filter(one -> fails || testsFailed || !one.wasRetriedWell())
            .toList();
    out.print(RaceReport.of(findings, failOn::covers, List.of(), provoked, testsFailed));
    if (dropped) {
      out.println("\nEvents were dropped, so findings may be missing.");
    }
    if (fails) {
      return "failed";
    }
    return totals.openConnections() + totals.closedConnections() == 0 ? "unused" : "passed";
  }
}
