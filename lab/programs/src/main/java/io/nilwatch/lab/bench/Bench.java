package io.nilwatch.lab.bench;

import io.nilwatch.kit.ProxyProcess;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.lab.Launcher;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Loads Redis directly, through HAProxy and through nilwatch, interleaved in one run. */
@Command(
    name = "bench",
    showDefaultValues = true,
    description = "Measures nilwatch against HAProxy in TCP mode and against no proxy.")
public final class Bench implements Callable<Integer> {
  // CPU time is counted in ticks of 10 ms, which would swamp a shorter run.
  private static final int FEWEST_ROUND_TRIPS = 10_000;
  private static final int WARM_UP_PASSES = 2;

  @Option(names = "--rounds", description = "Runs of each workload on each target.")
  int rounds = 9;

  @Option(names = "--round-trips", description = "Requests, or whole pipelines, in one run.")
  int roundTrips = 100_000;

  @Option(names = "--workload", paramLabel = "NAME", description = "Repeatable.")
  List<String> names = Workload.all().stream().map(Workload::name).toList();

  @Parameters(paramLabel = "FLAG", description = "Flags for nilwatch, after --.")
  List<String> proxyFlags = List.of();

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  public static void main(String[] args) {
    Launcher.run(new Bench(), args);
  }

  @Override
  public Integer call() throws IOException {
    List<String> known = Workload.all().stream().map(Workload::name).toList();
    if (!known.containsAll(names)) {
      return refuse("--workload is one of " + String.join(", ", known));
    }
    if (rounds < 1 || roundTrips < FEWEST_ROUND_TRIPS) {
      return refuse("--rounds is at least 1, and --round-trips at least " + FEWEST_ROUND_TRIPS);
    }
    try (RedisServer redis = RedisServer.start();
        Haproxy haproxy = Haproxy.start(redis.port());
        ProxyProcess proxy = ProxyProcess.start(redis.port(), proxyFlags.toArray(String[]::new))) {
      printSetUp(redis, haproxy);
      run(
          List.of(
              new Target(redis.port(), OptionalLong.empty()),
              new Target(haproxy.port(), OptionalLong.of(haproxy.process().pid())),
              new Target(proxy.port(), OptionalLong.of(proxy.pid()))));
    }
    return 0;
  }

  /** The targets are in the order of {@link Round}. */
  private void run(List<Target> targets) throws IOException {
    // Every workload, chosen or not, so that the JIT cannot specialise in the one being measured.
    System.err.println("Warming up...");
    for (int pass = 0; pass < WARM_UP_PASSES; pass++) {
      for (Workload workload : Workload.all()) {
        targets.forEach(target -> workload.run(target.port(), roundTrips));
      }
    }
    Report report = new Report(System.out);
    for (Workload workload : Workload.all()) {
      if (names.contains(workload.name())) {
        report.print(workload, measure(workload, targets));
      }
    }
  }

  private List<Round> measure(Workload workload, List<Target> targets) throws IOException {
    List<Round> results = new ArrayList<>();
    for (int round = 0; round < rounds; round++) {
      Sample[] samples = new Sample[targets.size()];
      for (int turn = 0; turn < samples.length; turn++) {
        // Each round starts with another target, so that none gains from its place.
        int target = (round + turn) % samples.length;
        samples[target] = targets.get(target).measure(workload, roundTrips);
      }
      results.add(new Round(samples[0], samples[1], samples[2]));
    }
    return results;
  }

  private void printSetUp(RedisServer redis, Haproxy haproxy) {
    System.out.printf(
        "%s %s, HAProxy %s, JDK %s, %d %s cores%n",
        redis.isValkey() ? "Valkey" : "Redis",
        redis.version(),
        haproxy.version(),
        System.getProperty("java.version"),
        Runtime.getRuntime().availableProcessors(),
        System.getProperty("os.arch"));
    System.out.printf(
        "Medians of %d rounds of %d round trips; ratios are median (lowest-highest).%n",
        rounds, roundTrips);
  }

  private static int refuse(String reason) {
    System.err.println("bench: " + reason);
    return 2;
  }
}
