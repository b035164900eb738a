package io.nilwatch.lab.bench;

import com.sun.management.UnixOperatingSystemMXBean;
import io.nilwatch.kit.ProxyProcess;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.lab.Launcher;
import io.nilwatch.lab.SetUp;
import io.nilwatch.lab.SpanSink;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Loads Redis directly and through three proxies, interleaved in one run. */
@Command(
    name = "bench",
    showDefaultValues = true,
    description = "Measures nilwatch against HAProxy in TCP mode, twemproxy and no proxy.",
    footer = {
      "bench --micro runs the JMH benchmarks instead, and takes JMH's own flags.",
      "bench --fleet measures a fleet, and has its own --help.",
      "bench --turns measures races with and without --take-turns, and has its own --help."
    })
public final class Bench implements Callable<Integer> {
  private static final int LONGEST_RUN_MILLIS = 60_000;
  private static final int SPARE_DESCRIPTORS = 500;
  private static final int SPARE_CONNECTIONS = 100;

  @Option(names = "--rounds", description = "Runs of each workload on each route.")
  int rounds = 7;

  @Option(names = "--millis", description = "The length of one run.")
  int millis = 400;

  @Option(
      names = "--warm-up",
      paramLabel = "SECONDS",
      description = "The longest to wait for the JIT.")
  int warmUpSeconds = 120;

  @Option(names = "--workload", paramLabel = "NAME", split = ",", description = "Repeatable.")
  List<String> names = known();

  @Parameters(paramLabel = "FLAG", description = "Flags for nilwatch, after --.")
  List<String> proxyFlags = List.of();

  private final int connections = mostConnections();

  public static void main(String[] args) {
    Launcher.run(new Bench(), args);
  }

  @Override
  public Integer call() throws IOException {
    if (!known().containsAll(names)) {
      return refuse("--workload is one of " + String.join(", ", known()));
    }
    if (rounds < 1 || millis < 1 || millis > LONGEST_RUN_MILLIS || warmUpSeconds < 0) {
      return refuse("--rounds is at least 1, --millis 1 to 60000, and --warm-up at least 0");
    }
    if (connections < Workload.MOST_CONNECTIONS / 8) {
      return refuse("too few file descriptors: raise `ulimit -Hn` to 20500");
    }
    try (RedisServer redis = RedisServer.start("--maxclients", "12000", "--tcp-backlog", "4096");
        RawClient control = redis.connect();
        OtherProxy haproxy = OtherProxy.haproxy(redis.port(), connections + SPARE_CONNECTIONS);
        OtherProxy twemproxy = OtherProxy.twemproxy(redis.port());
        SpanSink spans = new SpanSink();
        ProxyProcess proxy =
            ProxyProcess.start(
                redis.port(), spans.environment(), proxyFlags.toArray(String[]::new));
        Allocations allocations = Allocations.attach(proxy.pid())) {
      printSetUp(redis, haproxy, twemproxy);
      System.err.println("nilwatch is process " + proxy.pid());
      Target nilwatch =
          new Target(Route.NILWATCH, proxy.port(), new Proc(proxy.pid()), allocations);
      List<Target> targets =
          List.of(
              new Target(Route.DIRECT, redis.port(), null, null),
              new Target(Route.HAPROXY, haproxy.port(), new Proc(haproxy.process().pid()), null),
              new Target(
                  Route.TWEMPROXY, twemproxy.port(), new Proc(twemproxy.process().pid()), null),
              nilwatch);
      new Report(new Markdown(System.out), run(new Meter(control), targets, nilwatch)).print();
      printSpans(proxy);
    }
    return 0;
  }

  private List<Measured> run(Meter meter, List<Target> targets, Target nilwatch)
      throws IOException {
    List<Workload> all = Workload.all(connections);
    WarmUp warmUp = new WarmUp(meter, nilwatch, Duration.ofSeconds(warmUpSeconds));
    warmUp.mixed(all.stream().filter(workload -> !workload.isScalingCheck()).toList());
    List<Measured> results = new ArrayList<>();
    for (Workload workload : all) {
      if (names.contains(workload.name())) {
        warmUp.before(workload);
        Measured measured = measure(meter, workload, targets);
        results.add(measured);
        Spread cpu = measured.ratio(Figure.CPU, Route.NILWATCH, Route.HAPROXY);
        System.err.println(workload.name() + ": CPU ÷ HAProxy " + Markdown.spread(cpu));
      }
    }
    return results;
  }

  private Measured measure(Meter meter, Workload workload, List<Target> all) throws IOException {
    Map<Route, Target> targets = new EnumMap<>(Route.class);
    all.forEach(target -> targets.put(target.route(), target));
    Rounds<Route, Sample> samples =
        Rounds.run(
            rounds,
            targets.keySet().stream().filter(workload::runsOn).toList(),
            route ->
                meter.measure(
                    workload,
                    Objects.requireNonNull(targets.get(route)),
                    Duration.ofMillis(millis)));
    return new Measured(workload, samples.results());
  }

  private void printSetUp(RedisServer redis, OtherProxy haproxy, OtherProxy twemproxy) {
    System.out.printf(
        Locale.ROOT,
        "%s, HAProxy %s, twemproxy %s and JDK %s on %d %s cores, at a load average of %.1f.%n",
        SetUp.release(redis),
        haproxy.version(),
        twemproxy.version(),
        System.getProperty("java.version"),
        Runtime.getRuntime().availableProcessors(),
        System.getProperty("os.arch"),
        SetUp.loadAverage());
    System.out.printf(
        "Medians of %d rounds of %d ms; ratios are median (lowest–highest).%n", rounds, millis);
    if (connections < Workload.MOST_CONNECTIONS && names.contains("get-c10000")) {
      System.out.printf(
          Locale.ROOT,
          "The limit on open files held `get-c10000` to %,d connections.%n",
          connections);
    }
  }

  private static void printSpans(ProxyProcess proxy) {
    System.out.printf(
        Locale.ROOT,
        "%nnilwatch exported %,d spans and dropped %,d, warm-up included.%n",
        proxy.count("spans_exported_total"),
        proxy.count("spans_dropped_total"));
  }

  /** A proxy needs two descriptors for each client. */
  private static int mostConnections() {
    var system = (UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
    long pairs = (system.getMaxFileDescriptorCount() - SPARE_DESCRIPTORS) / 2;
    return (int) Math.min(Workload.MOST_CONNECTIONS, pairs);
  }

  private static List<String> known() {
    return Workload.all(Workload.MOST_CONNECTIONS).stream().map(Workload::name).toList();
  }

  static int refuse(String reason) {
    System.err.println("bench: " + reason);
    return 2;
  }
}
