package io.nilwatch.lab.bench;

import io.nilwatch.kit.ProxyProcess;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.lab.ConflictFeed;
import io.nilwatch.lab.Launcher;
import io.nilwatch.lab.SetUp;
import io.nilwatch.lab.bench.load.Plain;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Runs the same traffic with a fleet's secret and without, interleaved in one run. */
@Command(
    name = "bench --fleet",
    showDefaultValues = true,
    description = "Measures what a fleet costs Redis, and what remembering writes costs the proxy.")
public final class FleetBench implements Callable<Integer> {
  private static final Duration LEAD_IN = Duration.ofMillis(1500);

  /** A calm member sends something this often. */
  private static final Duration CALM = Duration.ofSeconds(10);

  private static final Duration SET_RUN = Duration.ofMillis(300);

  enum Part {
    REDIS,
    PROXY
  }

  @Option(names = "--part", split = ",", description = "Any of ${COMPLETION-CANDIDATES}.")
  List<Part> parts = List.of(Part.values());

  @Option(names = "--sidecars", description = "The size of the fleet.")
  int sidecars = 50;

  @Option(names = "--rates", split = ",", description = "Conflicts a second; 0 is calm.")
  List<Integer> rates = List.of(0, 200, 1000);

  @Option(names = "--seconds", description = "The length of one run of conflicts.")
  int seconds = 4;

  @Option(names = "--rounds", description = "Runs of each rate, and a fifth of those of each SET.")
  int rounds = 3;

  @Option(
      names = "--warm-up",
      paramLabel = "SECONDS",
      description = "The longest to wait for each proxy's JIT.")
  int warmUpSeconds = 30;

  private final Markdown out = new Markdown(System.out);
  private final String secret = UUID.randomUUID().toString();

  public static void main(String[] args) {
    Launcher.run(new FleetBench(), args);
  }

  @Override
  public Integer call() throws IOException {
    if (sidecars < 2
        || seconds < 1
        || rounds < 1
        || warmUpSeconds < 0
        || Collections.min(rates) < 0) {
      return Bench.refuse(
          "--sidecars is at least 2, --seconds and --rounds 1, --rates and --warm-up 0");
    }
    try (RedisServer redis = RedisServer.start()) {
      System.out.printf(
          Locale.ROOT,
          "%s, at a load average of %.1f. Figures are median (lowest–highest).%n",
          SetUp.describe(redis),
          SetUp.loadAverage());
      if (parts.contains(Part.REDIS)) {
        measureRedis();
      }
      if (parts.contains(Part.PROXY)) {
        measureProxy(redis);
      }
    }
    return 0;
  }

  private void measureRedis() throws IOException {
    try (FleetLoad load = new FleetLoad(sidecars, secret)) {
      load.run(Collections.max(rates), LEAD_IN, Duration.ofSeconds(seconds));
      out.table(
          "Redis's CPU, in percent of a core, with %d sidecars in one JVM".formatted(sidecars),
          "Conflicts a second",
          "No secret",
          "Added by the fleet",
          "Records",
          "Sampled",
          "Sampled, of new keys",
          "Not heard from all",
          "Longest delay, s");
      for (int rate : rates) {
        List<FleetLoad.Run> runs = new ArrayList<>();
        for (int round = 0; round < (rate == 0 ? 1 : rounds); round++) {
          runs.add(load.run(rate, LEAD_IN, rate == 0 ? CALM : Duration.ofSeconds(seconds)));
        }
        printRedis(runs);
      }
      System.out.printf(
          "%nOne conflict in %d is on a new key. A delay includes the wait for a poll, every %d ms at best.%n",
          FleetLoad.NEW_KEY_EVERY, FleetLoad.POLL.toMillis());
    }
  }

  private void printRedis(List<FleetLoad.Run> runs) {
    List<ConflictFeed.Entry> all = runs.stream().flatMap(run -> run.records().stream()).toList();
    List<ConflictFeed.Entry> onNewKeys =
        all.stream()
            .filter(entry -> entry.json().get("key").getAsString().startsWith(FleetLoad.NEW_KEY))
            .toList();
    out.row(
        Markdown.number(Spread.of(runs, FleetLoad.Run::conflictsPerSecond).median(), 0),
        Markdown.number(Spread.of(runs, FleetLoad.Run::cpuWithout).median(), 2),
        Markdown.spread(Spread.of(runs, run -> run.cpuWith() - run.cpuWithout())),
        Markdown.number(all.size(), 0),
        share(all, "sampled"),
        share(onNewKeys, "sampled"),
        share(all, "some", "none"),
        Markdown.number(
            all.stream()
                .mapToDouble(entry -> (double) entry.delay().toMillis() / 1000)
                .max()
                .orElse(Double.NaN),
            2));
  }

  private static String share(List<ConflictFeed.Entry> records, String... peersHeard) {
    long count =
        records.stream()
            .map(entry -> entry.json().get("peersHeard"))
            .filter(
                heard -> !heard.isJsonNull() && List.of(peersHeard).contains(heard.getAsString()))
            .count();
    return records.isEmpty()
        ? ""
        : Markdown.number(100.0 * (double) count / records.size(), 0) + "%";
  }

  private void measureProxy(RedisServer redis) throws IOException {
    Plain set = Plain.set(50, 16, 64);
    List<Workload> workloads =
        List.of(
            new Workload("SET", set, Set.of()),
            new Workload("SET … EX", set.withOptions("EX 3600"), Set.of()));
    try (RawClient control = redis.connect();
        ProxyProcess with =
            ProxyProcess.start(redis.port(), Map.of("NILWATCH_FLEET_SECRET", secret));
        ProxyProcess without = ProxyProcess.start(redis.port());
        Allocations ofWith = Allocations.attach(with.pid());
        Allocations ofWithout = Allocations.attach(without.pid())) {
      Target member = new Target(Route.NILWATCH, with.port(), new Proc(with.pid()), ofWith);
      Target alone = new Target(Route.NILWATCH, without.port(), new Proc(without.pid()), ofWithout);
      List<Target> targets = List.of(member, alone);
      Meter meter = new Meter(control);
      for (Target target : targets) {
        new WarmUp(meter, target, Duration.ofSeconds(warmUpSeconds)).mixed(workloads);
      }
      out.table(
          "The proxy, for each command of 50 connections that pipeline 16",
          "Command",
          "CPU with no secret, ns",
          "With a secret ÷ without",
          "Bytes allocated with",
          "Without");
      for (Workload workload : workloads) {
        Rounds<Target, Sample> runs =
            Rounds.run(5 * rounds, targets, target -> meter.measure(workload, target, SET_RUN));
        out.row(
            "`" + workload.name() + "`",
            Markdown.number(1000 * runs.median(alone, run -> run.get(Figure.CPU)), 0),
            Markdown.spread(runs.ratio(member, alone, run -> run.get(Figure.CPU))),
            Markdown.number(runs.median(member, run -> run.get(Figure.ALLOCATED)), 2),
            Markdown.number(runs.median(alone, run -> run.get(Figure.ALLOCATED)), 2));
      }
    }
  }
}
