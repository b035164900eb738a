package io.nilwatch.lab.demo;

import io.nilwatch.lab.Threads;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicInteger;
import redis.clients.jedis.Jedis;

final class FlashSaleScene implements Scene {
  private static final String STOCK = "stock:sale";
  private static final int BUYERS = 200;
  private static final int MOST_TRIES = 5;
  private static final Duration PRICING = Duration.ofMillis(5);

  @Override
  public String title() {
    return "8. A flash sale";
  }

  @Override
  public String story() {
    return "%d buyers want one of %d tickets, %d at a time. Each watches the stock, takes %d ms to"
            .formatted(BUYERS, BUYERS, 2 * Service.POOL_SIZE, PRICING.toMillis())
        + " price the order, and gives up after %d tries.".formatted(MOST_TRIES);
  }

  @Override
  public void play(Route route, Observations seen) {
    AtomicInteger arrived = new AtomicInteger();
    AtomicInteger served = new AtomicInteger();
    AtomicInteger tries = new AtomicInteger();
    int left;
    try (Service web = route.service("web");
        Service app = route.service("app");
        Service warehouse = route.service("warehouse");
        Jedis shelf = warehouse.borrow()) {
      shelf.set(STOCK, String.valueOf(BUYERS));
      Threads.start(
              2 * Service.POOL_SIZE,
              thread -> {
                while (arrived.incrementAndGet() <= BUYERS) {
                  if (buy(thread % 2 == 0 ? web : app, tries)) {
                    served.incrementAndGet();
                  }
                }
              })
          .join();
      left = Integer.parseInt(shelf.get(STOCK));
    }

    seen.show("buyers served", served + " of " + BUYERS);
    seen.show("buyers who gave up", String.valueOf(BUYERS - served.get()));
    seen.show(
        "tries per sale", String.format(Locale.ROOT, "%.1f", tries.doubleValue() / served.get()));
    seen.check("tickets sold twice", String.valueOf(served.get() + left - BUYERS), "0");
  }

  private static boolean buy(Service shop, AtomicInteger tries) {
    try (Jedis redis = shop.borrow()) {
      for (int attempt = 0; attempt < MOST_TRIES; attempt++) {
        tries.incrementAndGet();
        redis.watch(STOCK);
        int stock = Integer.parseInt(redis.get(STOCK));
        Threads.pause(PRICING);
        if (Service.setInTransaction(redis, STOCK, String.valueOf(stock - 1))) {
          return true;
        }
      }
      return false;
    }
  }
}
