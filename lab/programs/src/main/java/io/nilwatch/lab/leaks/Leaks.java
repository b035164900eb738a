package io.nilwatch.lab.leaks;

import io.nilwatch.kit.ProxyProcess;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.lab.Launcher;
import io.nilwatch.lab.Monitor;
import io.nilwatch.lab.SetUp;
import io.nilwatch.lab.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Runs a leaking pool at each load, over each route. */
@Command(
    name = "leaks",
    showDefaultValues = true,
    description =
        "Counts the transactions that a leaked WATCH drops, and lost updates. Exits 1 on a lost"
            + " update, or on a drop that the route rules out.")
public final class Leaks implements Callable<Integer> {
  private static final Duration WRITER_PAUSE = Duration.ofMillis(1);

  @Option(names = "--seconds", description = "The length of each of the twelve runs.")
  int seconds = 15;

  public static void main(String[] args) {
    Launcher.run(new Leaks(), args);
  }

  @Override
  public Integer call() {
    if (seconds < 1) {
      System.err.println("leaks: --seconds is at least 1");
      return 2;
    }
    List<Result> results = new ArrayList<>();
    try (RedisServer redis = RedisServer.start()) {
      System.out.printf("%s; %d s a run%n%n", SetUp.describe(redis), seconds);
      for (Route route : Route.values()) {
        results.addAll(runEachLoad(redis, route));
      }
    }
    results.sort(Comparator.comparing(Result::load));
    System.out.println(Result.heading());
    results.forEach(result -> System.out.println(result.row()));
    List<Result> broken = results.stream().filter(result -> !result.isAsPromised()).toList();
    System.out.println(
        broken.isEmpty()
            ? "\nNo update was lost, and nothing was dropped that its route rules out."
            : "\nNot as promised:");
    broken.forEach(result -> System.out.println(result.row() + "  " + result.forbiddenDrops()));
    return broken.isEmpty() ? 0 : 1;
  }

  private List<Result> runEachLoad(RedisServer redis, Route route) {
    if (route == Route.DIRECT) {
      return runEachLoad(redis, route, redis.port());
    }
    try (ProxyProcess proxy = ProxyProcess.start(redis.port(), route.flags())) {
      return runEachLoad(redis, route, proxy.port());
    }
  }

  /** The busiest goes first, to warm the proxy up. */
  private List<Result> runEachLoad(RedisServer redis, Route route, int port) {
    return List.of(Load.SATURATED, Load.MEDIUM, Load.LOW).stream()
        .map(load -> run(redis, route, port, load))
        .toList();
  }

  private Result run(RedisServer redis, Route route, int port, Load load) {
    try (RawClient outsider = redis.connect();
        Shop shop = new Shop(port)) {
      outsider.text("MSET", Shop.STOCK, "0", Shop.SALES, "0");
      Handovers handovers = new Handovers();
      Monitor monitor = new Monitor(redis, handovers::onCommand);
      long end = System.nanoTime() + Duration.ofSeconds(seconds).toNanos();
      CompletableFuture<Void> workers =
          Threads.start(Shop.WORKERS, worker -> work(shop, worker, load, end));
      long outside = 0;
      while (!workers.isDone()) {
        outsider.text("INCR", ++outside % 10 == 0 ? Shop.SALES : Shop.STOCK);
        Threads.pause(WRITER_PAUSE);
      }
      workers.join();
      monitor.finish();
      long counted =
          Long.parseLong(outsider.text("GET", Shop.STOCK))
              + Long.parseLong(outsider.text("GET", Shop.SALES));
      Map<String, Inheritance> innocent = handovers.byTransaction();
      return new Result(
          load,
          route,
          innocent.values(),
          shop.dropped.stream().map(innocent::get).toList(),
          shop.increments.get(),
          outside + shop.increments.get() - counted);
    }
  }

  private static void work(Shop shop, int worker, Load load, long end) {
    SplittableRandom random = new SplittableRandom(worker);
    while (true) {
      Duration pause = load.pause(random);
      if (System.nanoTime() + pause.toNanos() - end > 0) {
        return;
      }
      Threads.pause(pause);
      shop.serve(worker, random);
    }
  }
}
