package io.nilwatch.lab.demo;

import io.nilwatch.lab.Launcher;
import io.nilwatch.lab.Threads;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.exceptions.JedisException;

/** The application in deploy/compose: it makes conflicts, and leaks a watch, until it is ended. */
@Command(name = "shop", description = "Keeps making conflicts through a proxy on loopback.")
public final class Shop implements Callable<Integer> {
  private static final String[] ITEMS = {"stock:1", "stock:1", "stock:1", "stock:2", "stock:3"};
  private static final int BUYERS = 3;
  private static final int FULL_SHELF = 500;
  private static final int MAX_ATTEMPTS = 10;

  @Option(names = "--port", description = "The proxy's port.")
  int port = 6380;

  @Option(names = "--part", description = "Any of ${COMPLETION-CANDIDATES}; by default, all.")
  List<Part> parts = List.of(Part.values());

  /** What can run in a pod of its own. */
  enum Part {
    FRONT,
    WAREHOUSE
  }

  public static void main(String[] args) {
    Launcher.run(new Shop(), args);
  }

  @Override
  public Integer call() throws InterruptedException {
    if (parts.contains(Part.FRONT)) {
      for (int i = 0; i < BUYERS; i++) {
        repeat("checkout", 200, List.of(Shop::buy));
      }
      repeat("cart", 3_000, List.of(Shop::leakAWatch, Shop::saveOrder));
    }
    if (parts.contains(Part.WAREHOUSE)) {
      repeat("restock", 2_000, List.of(redis -> redis.set(anyItem(), String.valueOf(FULL_SHELF))));
      repeat("pricing", 500, List.of(redis -> redis.incr("cart:42")));
    }
    Thread.currentThread().join();
    return 0;
  }

  /** A correct retry loop, on keys that others want too. */
  private static void buy(Jedis redis) {
    String item = anyItem();
    for (int attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
      redis.watch(item);
      int left = Integer.parseInt(Objects.requireNonNullElse(redis.get(item), "0"));
      pauseAbout(30);
      if (Service.setInTransaction(redis, item, String.valueOf(left > 0 ? left - 1 : FULL_SHELF))) {
        return;
      }
      pauseAbout(20 * attempt);
    }
  }

  /** A request returns early with no UNWATCH, and the next one on its connection pays for it. */
  private static void leakAWatch(Jedis redis) {
    redis.watch("cart:42");
    redis.get("cart:42");
  }

  private static void saveOrder(Jedis redis) {
    Service.setInTransaction(redis, "order:1001", "paid");
  }

  /** Runs the requests in turn, each on a connection borrowed from one pool. */
  private void repeat(String name, int pauseMillis, List<Consumer<Jedis>> requests) {
    Service service = new Service(name, port);
    Runnable forever =
        () -> {
          for (int next = 0; ; next = (next + 1) % requests.size()) {
            try (Jedis redis = service.borrow()) {
              requests.get(next).accept(redis);
            } catch (JedisException e) {
              System.err.println(name + ": " + e.getMessage());
              pauseAbout(1_000);
            }
            pauseAbout(pauseMillis);
          }
        };
    new Thread(forever, name).start();
  }

  private static String anyItem() {
    return ITEMS[ThreadLocalRandom.current().nextInt(ITEMS.length)];
  }

  private static void pauseAbout(int millis) {
    Threads.pause(Duration.ofMillis(millis / 2 + ThreadLocalRandom.current().nextInt(millis)));
  }
}
