package io.nilwatch.app;

import io.nilwatch.telemetry.LogScope;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that only {@code check} has. */
final class CheckOptions {
  @Option(
      names = "--fail-on",
      paramLabel = "RULE",
      description = "A rule, mistakes (the default), all or none.")
  List<String> failOn = new ArrayList<>();

  @Option(names = "--provoke", description = "Give each kind of loop one nil, to test its retry.")
  boolean provoke;

  @Option(names = "--no-agents", description = "Load no agent into the command.")
  boolean noAgents;

  @Option(names = "--json", description = "Print JSON.")
  boolean json;

  @Option(names = "--sarif", paramLabel = "FILE", description = "Write the findings as SARIF.")
  @Nullable Path sarif;

  /** In place of a command, the JUnit extension says when its tests begin and end. */
  @Option(names = Flags.FOR_JUNIT, hidden = true)
  boolean forJunit;

  /**
   * A mistake's line lands beside the output of the test that made it, and lesser findings wait.
   * The extension would take any line for a part of its test's report.
   */
  LogScope logScope() {
    return forJunit ? LogScope.BUGS : LogScope.URGENT;
  }
}
