package io.nilwatch.lab.bench;

import static io.nilwatch.lab.bench.Markdown.number;

import io.nilwatch.kit.ProxyProcess;
import io.nilwatch.kit.RawClient;
import io.nilwatch.lab.Launcher;
import io.nilwatch.lab.SetUp;
import io.nilwatch.lab.bench.load.CasLoops;
import io.nilwatch.lab.race.CounterRace;
import io.nilwatch.lab.race.Deployment;
import io.nilwatch.lab.race.Outcome;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.ToDoubleFunction;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Runs the same races with and without {@code --take-turns}, interleaved in one run. */
@Command(
    name = "bench --turns",
    showDefaultValues = true,
    description = "Measures races for hot keys with and without --take-turns.")
public final class TurnsBench implements Callable<Integer> {
  private static final List<String> KNOWN =
      List.of("one-key", "zipf", "four-keys", "spring", "redis-py", "calm");
  private static final int LONGEST_RUN_MILLIS = 60_000;
  private static final Workload CALM = new Workload("calm", new CasLoops(32, 32, 1), Set.of());

  /** A difference of a few percent shows only over many short rounds. */
  private static final int CALM_ROUNDS_PER_ROUND = 4;

  @Option(names = "--rounds", description = "Runs of each row.")
  int rounds = 5;

  @Option(names = "--millis", description = "The length of one run.")
  int millis = 1000;

  @Option(
      names = "--warm-up",
      paramLabel = "SECONDS",
      description = "The load that a route gets for each of its sidecars, before it is measured.")
  int warmUpSeconds = 6;

  @Option(
      names = {"--workload", "--only"},
      paramLabel = "NAME",
      split = ",",
      description = "Repeatable.")
  List<String> names = KNOWN;

  @Parameters(paramLabel = "FLAG", description = "Flags for sidecars that take turns, after --.")
  List<String> turnFlags = List.of();

  private final Markdown markdown = new Markdown(System.out);
  private final Map<TurnsRoute, Deployment> started = new EnumMap<>(TurnsRoute.class);

  public static void main(String[] args) {
    Launcher.run(new TurnsBench(), args);
  }

  @Override
  public Integer call() throws IOException {
    if (!KNOWN.containsAll(names)) {
      return Bench.refuse("--workload is one of " + String.join(", ", KNOWN));
    }
    if (rounds < 1 || millis < 100 || millis > LONGEST_RUN_MILLIS || warmUpSeconds < 0) {
      return Bench.refuse(
          "--rounds is at least 1, --millis 100 to 60000, and --warm-up at least 0");
    }
    try {
      printSetUp();
      for (String name : names) {
        switch (name) {
          case "one-key" -> measure(RaceTable.oneKey());
          case "zipf" -> measure(RaceTable.zipf(1));
          case "four-keys" -> measure(RaceTable.zipf(4));
          case "spring" -> measure(RaceTable.spring());
          case "redis-py" -> measure(RaceTable.redisPy());
          default -> measureCalm();
        }
      }
      return 0;
    } finally {
      started.values().forEach(Deployment::close);
    }
  }

  private void printSetUp() {
    System.out.printf(
        Locale.ROOT,
        "%s, at a load average of %.1f.%n%d rounds of %d ms. Commits a second are medians, ratios"
            + " median (lowest–highest), and the rest is over all rounds.%n",
        SetUp.describe(deployment(TurnsRoute.DIRECT).redis()),
        SetUp.loadAverage(),
        rounds,
        millis);
  }

  private void measure(RaceTable table) throws IOException {
    table.rows().forEach(row -> deployment(row.route()));
    Rounds.Run<RaceTable.Row, Outcome> run =
        row -> deployment(row.route()).run(row.race(), Duration.ofMillis(millis));
    // Warms up the clients.
    run.of(table.rows().get(0));
    table.print(markdown, Rounds.run(rounds, table.rows(), run));
  }

  private void measureCalm() throws IOException {
    List<TurnsRoute> routes = List.of(TurnsRoute.ONE, TurnsRoute.ONE_WITH_TURNS);
    for (TurnsRoute route : routes) {
      try (RawClient control = deployment(route).redis().connect()) {
        new WarmUp(new Meter(control), target(route), Duration.ofSeconds(2L * warmUpSeconds))
            .mixed(List.of(CALM));
      }
    }
    Rounds<TurnsRoute, Sample> samples =
        Rounds.run(rounds * CALM_ROUNDS_PER_ROUND, routes, this::runCalm);
    ToDoubleFunction<Sample> cpu =
        sample -> sample.get(Figure.CPU_PER_OPERATION) * (1 - sample.get(Figure.COMPILING) / 100);
    markdown.table(
        "Calm: 32 clients with a key each, and no work",
        "Route",
        "Sidecar CPU less the compiler's, µs per commit",
        "÷ without turns");
    for (TurnsRoute route : routes) {
      markdown.row(
          route.label,
          number(samples.median(route, cpu), 2),
          route.takesTurns ? Markdown.spread(samples.ratio(route, TurnsRoute.ONE, cpu)) : "");
    }
  }

  private Sample runCalm(TurnsRoute route) throws IOException {
    try (RawClient control = deployment(route).redis().connect()) {
      return new Meter(control)
          .measure(CALM, target(route), Duration.ofMillis(millis / CALM_ROUNDS_PER_ROUND));
    }
  }

  private Target target(TurnsRoute route) {
    ProxyProcess sidecar = deployment(route).sidecars().get(0);
    return new Target(Route.NILWATCH, sidecar.port(), new Proc(sidecar.pid()), null);
  }

  private Deployment deployment(TurnsRoute route) {
    return started.computeIfAbsent(route, this::startAndWarmUp);
  }

  private Deployment startAndWarmUp(TurnsRoute route) {
    List<String> flags = new ArrayList<>();
    if (route.takesTurns) {
      flags.addAll(List.of("--take-turns", "*"));
      flags.addAll(turnFlags);
    }
    Deployment deployment = new Deployment(route.sidecars, flags);
    for (ProxyProcess sidecar : deployment.sidecars()) {
      System.err.printf(
          "%s: process %d, admin port %d%n", route.label, sidecar.pid(), sidecar.adminPort());
    }
    if (route.sidecars > 0) {
      // Each of several sidecars gets only its share of the load, and has as much to compile.
      Duration third = Duration.ofSeconds((long) warmUpSeconds * route.sidecars).dividedBy(3);
      deployment.run(CounterRace.warmUp(4), third);
      deployment.run(CounterRace.warmUp(1), third);
      deployment.run(CounterRace.warmUpOneKey(), third);
    }
    return deployment;
  }
}
