package io.nilwatch.lab.demo;

import io.nilwatch.kit.RedisServer;
import io.nilwatch.lab.Launcher;
import io.nilwatch.lab.SetUp;
import io.nilwatch.lab.Threads;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Plays each scene on each route and prints what happened. */
@Command(
    name = "demo",
    description = "Runs a small pooled application directly and through nilwatch, on real Redis.")
public final class Demo implements Callable<Integer> {
  @Option(names = "--keep", description = "Stay up afterwards, and print the addresses.")
  boolean keep;

  private final Table table = new Table(System.out);

  public static void main(String[] args) {
    Launcher.run(new Demo(), args);
  }

  @Override
  public Integer call() throws InterruptedException {
    System.err.println("Starting Redis and nilwatch...");
    List<Route> standalone = openRoutes(RedisServer::start);
    RedisServer redis = standalone.get(0).redis();
    System.out.printf(
        "%nThe same application, with the Java agent, run three ways on %s.%n",
        SetUp.release(redis));
    play(new ConflictScene(), standalone);
    play(new LeakScene(), standalone);
    play(new SlowOwnerScene(), standalone);

    List<Route> cluster = openRoutes(RedisServer::startClusterNode);
    play(new CrossSlotScene(), cluster);
    cluster.forEach(Route::close);
    play(new RulesScene(), standalone);
    // A restart would wipe what the other scenes have left on the page.
    List<Route> crashing = openRoutes(RedisServer::start);
    play(new CrashScene(), crashing);
    crashing.forEach(Route::close);
    play(new FleetScene(), standalone);
    List<Route> selling = openRoutes(RedisServer::start, Mode.TURNS);
    play(new FlashSaleScene(), selling);
    selling.forEach(Route::close);

    int status = table.finish();
    if (keep) {
      stayUp(standalone);
    }
    return status;
  }

  private void play(Scene scene, List<Route> routes) {
    table.print(
        scene,
        inParallel(
            routes,
            route -> {
              Observations seen = new Observations(route.mode());
              scene.play(route, seen);
              return seen;
            }));
  }

  private static List<Route> openRoutes(Supplier<RedisServer> redis) {
    return openRoutes(redis, Mode.HEAL);
  }

  private static List<Route> openRoutes(Supplier<RedisServer> redis, Mode third) {
    return inParallel(
        List.of(Mode.DIRECT, Mode.DEFAULT, third), mode -> new Route(mode, redis.get()));
  }

  private static void stayUp(List<Route> routes) throws InterruptedException {
    System.out.println();
    for (Route route : routes) {
      System.out.printf("   %-26s %s%n", route.mode().heading(), route.addresses());
    }
    System.out.printf("%nStill running. Ctrl-C stops everything.%n");
    Thread.currentThread().join();
  }

  private static <T, R> List<R> inParallel(List<T> items, Function<T, R> work) {
    List<CompletableFuture<R>> results =
        items.stream()
            .map(
                item -> CompletableFuture.supplyAsync(() -> work.apply(item), Threads.EACH_ITS_OWN))
            .toList();
    return results.stream().map(CompletableFuture::join).toList();
  }
}
