package io.nilwatch.app;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.nilwatch.doctor.Diagnosis;
import io.nilwatch.doctor.Doctor;
import io.nilwatch.rules.Rule;
import java.io.IOException;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.security.Security;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The commands. Each gives the exit status. */
@Command(
    name = "nilwatch",
    description = "Relays Redis traffic, explains each nil EXEC and releases lingering watches.",
    scope = CommandLine.ScopeType.INHERIT,
    mixinStandardHelpOptions = true,
    abbreviateSynopsis = true,
    sortOptions = false,
    usageHelpWidth = 100)
public final class Main implements Callable<Integer> {
  private static final int CANNOT_START = 1;
  private static final int BAD_SETTINGS = 2;
  private static final int RELAY_DIED = 3;

  private final Map<String, String> environment;
  private final PrintStream out;
  private final PrintStream err;
  private final Flags flags;

  private Main(
      String[] arguments, Map<String, String> environment, PrintStream out, PrintStream err) {
    this.environment = environment;
    this.out = out;
    this.err = err;
    CommandLine parser = new CommandLine(this).setOut(new PrintWriter(out, true, UTF_8));
    parser
        .getCommandSpec()
        .usageMessage()
        .footer(
            Stream.of(Rule.values()).map(Rule::id).collect(joining(", ", "%nRules: ", ".")),
            "--release-after is also NILWATCH_RELEASE_AFTER, and release-after in the file, and so on.",
            "A flag beats a variable, which beats the file. Traces follow the OTEL_* variables.");
    Stream.concat(Stream.of(parser), parser.getSubcommands().values().stream())
        .forEach(command -> command.getCommandSpec().version("nilwatch " + Nilwatch.version()));
    flags = new Flags(parser, arguments);
  }

  public static void main(String[] arguments) {
    // Spares Netty a search for a MAC address, and a warning where there is none.
    System.setProperty("io.netty.machineId", "02:00:00:00:00:00");
    // A managed service fails over by changing its name's address; the JVM would hold on for 30 s.
    Security.setProperty("networkaddress.cache.ttl", "2");
    Security.setProperty("networkaddress.cache.negative.ttl", "1");
    // Keys stay readable in a container that has no locale.
    PrintStream out = new PrintStream(System.out, true, UTF_8);
    PrintStream err = new PrintStream(System.err, true, UTF_8);
    System.exit(run(arguments, System.getenv(), out, err));
  }

  /** Returns the exit status, unless the proxy starts: that runs until the JVM is told to end. */
  static int run(
      String[] arguments, Map<String, String> environment, PrintStream out, PrintStream err) {
    try {
      return new CommandLine.RunLast()
          .execute(new Main(arguments, environment, out, err).flags.parsed());
    } catch (SettingsException | CommandLine.ExecutionException e) {
      Throwable cause = e instanceof SettingsException ? e : e.getCause();
      if (!(cause instanceof SettingsException || cause instanceof IOException)) {
        throw e;
      }
      err.println("nilwatch: " + cause.getMessage());
      // Under check, the small statuses belong to the command.
      if (Flags.namesCheck(arguments)) {
        return Check.CANNOT_START;
      }
      return cause instanceof IOException ? CANNOT_START : BAD_SETTINGS;
    }
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    Nilwatch nilwatch =
        new Nilwatch(new RawSettings(flags, environment), null, environment, err::println);
    Runtime.getRuntime().addShutdownHook(new Thread(nilwatch::shutDown, "nilwatch-shutdown"));
    if (nilwatch.awaitFailure()) {
      // A process that stayed would pass its health check and serve nobody. It cannot drain.
      err.println("nilwatch: the relay thread has died; exiting, so as to be restarted.");
      Runtime.getRuntime().halt(RELAY_DIED);
    }
    Thread.currentThread().join();
    return 0;
  }

  @Command(description = "Only checks the settings, and prints those in force.")
  void validate() {
    RawSettings raw = new RawSettings(flags, environment);
    checked(raw);
    out.print(raw.describe());
  }

  private Settings checked(RawSettings raw) {
    Settings settings = Settings.of(raw, null);
    raw.warnings().forEach(warning -> err.println("nilwatch: " + warning));
    return settings;
  }

  @Command(description = "Asks Redis which features will work for the user of --upstream.")
  int doctor(
      @Option(
              names = "--key-prefix",
              paramLabel = "TEXT",
              defaultValue = "",
              description = "How this user's keys begin.")
          String keyPrefix) {
    Settings settings = checked(new RawSettings(flags, environment));
    Diagnosis diagnosis = new Doctor(settings.proxy(), keyPrefix, Doctor.PATIENCE).run();
    out.print(diagnosis.text());
    return diagnosis.exitStatus();
  }

  @Command(description = "Prints what the proxy at --admin has seen.")
  void report(
      @Option(names = "--fleet", description = "Cover every sidecar of the fleet.") boolean fleet,
      @Option(
              names = "--range",
              paramLabel = "TIME",
              defaultValue = "all",
              description = "Only the last 5m, say.")
          String time,
      @Option(names = "--json", description = "Print JSON.") boolean json)
      throws IOException, InterruptedException {
    if (flags.all(Setting.ADMIN.flag()).size() > 1) {
      throw new SettingsException("report takes one --admin; for every sidecar, add --fleet");
    }
    if (!time.matches("all|[1-9]\\d{0,4}[smh]")) {
      throw new Value(time, Value.Source.FLAG, "--range")
          .isNot("all, or a time such as 90s, 5m or 1h");
    }
    out.print(Report.of(new RawSettings(flags, environment), fleet, time, json));
  }

  @Command(
      description = "Runs the command after -- through a proxy at REDIS_URL, and fails on harm.")
  int check(@Mixin CheckOptions options) throws IOException, InterruptedException {
    return new Check(flags, options, environment, out, err).run();
  }
}
