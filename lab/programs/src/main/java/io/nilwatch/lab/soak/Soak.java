package io.nilwatch.lab.soak;

import io.nilwatch.kit.ProxyProcess;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.kit.Usage;
import io.nilwatch.lab.Launcher;
import io.nilwatch.lab.SetUp;
import io.nilwatch.lab.SpanSink;
import io.nilwatch.lab.Threads;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Runs {@link Churn} for a long time, and samples what the proxy holds. */
@Command(
    name = "soak",
    showDefaultValues = true,
    description =
        "Churns connections, users, keys, leaks and conflicts through the proxy. Exits 1 if its"
            + " heap, direct memory or descriptors grow, or if an update is lost.")
public final class Soak implements Callable<Integer> {
  private static final int CLIENTS = 16;
  private static final String[] FLAGS = {"--release-after", "50ms", "--heal", "cart:*"};
  private static final List<String> MUST_HAPPEN =
      List.of(
          "conflicts", "windows_released", "windows_resumed", "windows_healed", "spans_exported");

  @Option(names = "--seconds", description = "The length of the run.")
  int seconds = 1200;

  @Option(names = "--samples", description = "How often to measure; at least 4.")
  int sampleCount = 40;

  private volatile boolean over;

  public static void main(String[] args) {
    Launcher.run(new Soak(), args);
  }

  @Override
  public Integer call() throws IOException {
    if (seconds < 1 || sampleCount < 4) {
      System.err.println("soak: --seconds is at least 1, and --samples at least 4");
      return 2;
    }
    try (SpanSink spans = new SpanSink();
        RedisServer redis = RedisServer.start();
        RawClient outsider = redis.connect();
        ProxyProcess proxy = ProxyProcess.start(redis.port(), environment(spans), FLAGS)) {
      System.out.printf("%s; %d s%n%n", SetUp.describe(redis), seconds);
      outsider.text("SET", Churn.COUNTER, "0");
      Churn churn = new Churn(outsider, proxy.port());
      List<Drift> drifts = Drift.of(run(churn, proxy));
      long lost = churn.increments.get() - Long.parseLong(outsider.text("GET", Churn.COUNTER));
      return report(churn, drifts, lost, proxy) ? 0 : 1;
    }
  }

  private static Map<String, String> environment(SpanSink spans) {
    Map<String, String> environment = new HashMap<>(spans.environment());
    environment.put("JAVA_OPTS", "-Xmx64m -XX:MaxDirectMemorySize=64m " + Usage.JVM_FLAGS);
    return environment;
  }

  private List<Usage> run(Churn churn, ProxyProcess proxy) {
    CompletableFuture<Void> clients = Threads.start(CLIENTS, number -> work(churn, number));
    List<Usage> samples = new ArrayList<>();
    long start = System.nanoTime();
    System.out.println("second  heap, KiB  direct, KiB  descriptors");
    while (samples.size() < sampleCount && !over) {
      Duration due =
          Duration.ofSeconds(seconds).multipliedBy(samples.size() + 1L).dividedBy(sampleCount);
      Threads.pause(due.minusNanos(System.nanoTime() - start));
      List.of("/metrics", "/api/conflicts", "/api/findings").forEach(proxy::get);
      Usage usage = Usage.of(proxy.pid());
      samples.add(usage);
      System.out.printf(
          "%6d %,10d %,12d %12d%n",
          due.toSeconds(), usage.heap() / 1024, usage.direct() / 1024, usage.descriptors());
    }
    over = true;
    clients.join();
    return samples;
  }

  /** One pause in five is long enough for a leaked watch to be released. */
  private void work(Churn churn, int number) {
    SplittableRandom random = new SplittableRandom(number);
    try {
      while (!over) {
        churn.visit(
            random, () -> Threads.pause(Duration.ofMillis(random.nextInt(5) == 0 ? 150 : 20)));
      }
    } finally {
      over = true;
    }
  }

  private static boolean report(Churn churn, List<Drift> drifts, long lost, ProxyProcess proxy) {
    System.out.printf(
        "%n%,d connections, %,d increments%n", churn.connections.get(), churn.increments.get());
    MUST_HAPPEN.forEach(name -> System.out.printf("%,d %s%n", proxy.count(name + "_total"), name));
    long bugs = proxy.count("internal_errors_total");
    System.out.printf("%d updates lost, %d internal errors%n%n", lost, bugs);
    drifts.forEach(drift -> System.out.println(drift.row()));
    return lost == 0
        && bugs == 0
        && MUST_HAPPEN.stream().allMatch(name -> proxy.count(name + "_total") > 0)
        && drifts.stream().allMatch(Drift::isFlat);
  }
}
