package io.nilwatch.app;

import io.nilwatch.admin.ProxyStatus;
import io.nilwatch.telemetry.Summary;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** {@code nilwatch check}: runs a command through a proxy of its own, and judges the findings. */
final class Check {
  // Clear of the small numbers that test runners use. The last two are as in env(1).
  static final int FINDINGS = 90;
  static final int NO_TRAFFIC = 91;
  static final int INCOMPLETE = 92;
  static final int CANNOT_START = 125;
  static final int CANNOT_RUN = 127;

  static final Duration CLOSE_PATIENCE = Duration.ofSeconds(2);
  private static final Duration RECORD_PATIENCE = Duration.ofSeconds(5);
  private static final int PINGS = 20;
  private static final long PING_PAUSE_MILLIS = 100;
  private static final long POLL_MILLIS = 20;

  private final TestCommand command;
  private final Map<String, String> variables;
  private final RawSettings raw;
  private final CheckOptions options;
  private final FailOn failOn;
  private final @Nullable Agents agents;
  private final PrintStream out;
  private final PrintStream err;

  /**
   * @param out the command's alone, or with {@code --json} the result's
   * @param err takes all that nilwatch says in words
   */
  Check(
      Flags flags,
      CheckOptions options,
      Map<String, String> environment,
      PrintStream out,
      PrintStream err) {
    RawSettings given = new RawSettings(flags, environment);
    this.command = new TestCommand(flags.testCommand(), environment, options.json ? err : null);
    this.variables = new HashMap<>(Nilwatch.exportingOnlyIfAsked(environment));
    // Free ports, so that checks can run side by side and beside a proxy.
    for (Setting address : List.of(Setting.LISTEN, Setting.ADMIN)) {
      if (given.one(address).source() == Value.Source.DEFAULT) {
        variables.put(address.variable(), "127.0.0.1:0");
      }
    }
    this.raw = new RawSettings(flags, variables);
    this.failOn = new FailOn(options.failOn, raw);
    this.options = options;
    this.agents = options.noAgents ? null : Agents.besideTheProxy();
    this.out = out;
    this.err = err;
    command.refuseToRedirect(raw.one(Setting.UPSTREAM));
    if (Parse.hostPort(raw.one(Setting.LISTEN).text()) == null) {
      throw raw.one(Setting.LISTEN).isNot("HOST:PORT, which check needs for REDIS_URL");
    }
  }

  int run() throws IOException, InterruptedException {
    // Now, so that a bad path costs no test run, and no earlier log passes for this one.
    writeSarif(null);
    Nilwatch nilwatch = new Nilwatch(raw, options, variables, err::println);
    int status;
    try (nilwatch) {
      ProxyStatus running = nilwatch.status();
      if (!redisAnswers(running)) {
        throw new IOException(
            "Redis does not answer at %s; start it, or name it with --upstream"
                .formatted(running.upstream()));
      }
      if (options.forJunit) {
        new TestJudge(nilwatch, raw, out).serve(System.in);
        return 0;
      }
      String proxy = Report.reachable(nilwatch.address());
      String admin = Report.reachable(nilwatch.adminAddress());
      say(
          "checking on %s for Redis at %s; page on http://%s"
              .formatted(proxy, running.upstream(), admin));
      Map<String, String> forAgents =
          agents == null ? Map.of() : agents.variables(variables, this::say);
      try {
        status = command.run(isTls() ? "rediss" : "redis", proxy, admin, forAgents);
      } catch (IOException e) {
        say(String.valueOf(e.getMessage()));
        return CANNOT_RUN;
      }
      settle(nilwatch);
    }
    // Closing has worked off the telemetry queue.
    CheckResult result =
        CheckResult.of(
            nilwatch.summary(),
            options.provoke ? nilwatch.provoked() : null,
            nilwatch.findingsIgnored(),
            failOn,
            status);
    err.print(result.report() + "\n");
    result.messages().forEach(this::say);
    if (options.json) {
      out.println(result.json());
    }
    writeSarif(result);
    return result.status();
  }

  private void writeSarif(@Nullable CheckResult result) throws IOException {
    if (options.sarif != null) {
      Sarif.write(options.sarif, result, Path.of(""));
    }
  }

  /** A busy CI machine can miss one deadline, and its Redis may still be starting. */
  private static boolean redisAnswers(ProxyStatus running) throws InterruptedException {
    for (int i = 0; i < PINGS; i++) {
      if (running.serverReachable().get().join()) {
        return true;
      }
      Thread.sleep(PING_PAUSE_MILLIS);
    }
    return false;
  }

  private boolean isTls() {
    return !raw.one(Setting.LISTEN_CERT).text().isEmpty();
  }

  /**
   * The proxy may not have read the command's last bytes yet, or explained its last nil. After
   * that, no retry and no {@code UNWATCH} is still to come.
   */
  private static void settle(Nilwatch nilwatch) throws InterruptedException {
    // It may not even have accepted the last connection.
    Thread.sleep(POLL_MILLIS);
    await(CLOSE_PATIENCE, () -> nilwatch.summary().totals().openConnections() == 0);
    await(
        RECORD_PATIENCE,
        () -> {
          Summary.Totals totals = nilwatch.summary().totals();
          return totals.explained() + totals.eventsDropped() >= totals.conflicts();
        });
    nilwatch.settleFindings();
  }

  static void await(Duration patience, BooleanSupplier done) throws InterruptedException {
    long deadline = System.nanoTime() + patience.toNanos();
    while (!done.getAsBoolean() && System.nanoTime() - deadline < 0) {
      Thread.sleep(POLL_MILLIS);
    }
  }

  private void say(String line) {
    err.println("nilwatch: " + line);
  }
}
