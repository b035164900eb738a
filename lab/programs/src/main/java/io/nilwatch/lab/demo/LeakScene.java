package io.nilwatch.lab.demo;

import static io.nilwatch.lab.demo.Observations.NOTHING;
import static io.nilwatch.lab.demo.Service.POOL_SIZE;

import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import redis.clients.jedis.Jedis;

final class LeakScene implements Scene {
  private static final List<String> CARTS =
      IntStream.rangeClosed(1, POOL_SIZE).mapToObj(id -> "cart:" + id).toList();

  @Override
  public String title() {
    return "2. A leaked watch";
  }

  @Override
  public String story() {
    return "Requests watch a cart and return to the pool without UNWATCH. The carts change."
        + " The next borrowers each save an order that has nothing to do with them.";
  }

  @Override
  public void play(Route route, Observations seen) {
    int earlier = route.conflicts().size();
    long releasedEarlier = route.releases();
    long released;
    int lost;
    try (Service checkout = route.service("checkout");
        Service storefront = route.service("storefront");
        Jedis shopper = storefront.borrow()) {
      leakWatches(checkout);
      route.pauseUntilReleases(releasedEarlier + POOL_SIZE);
      released = route.releases() - releasedEarlier;
      CARTS.forEach(cart -> shopper.incr(cart));
      saveOrders(checkout);
      lost = POOL_SIZE - shopper.keys("order:*").size();
    }

    List<ConflictRecord> conflicts = route.conflictsSince(earlier, lost);
    Set<String> blamed =
        conflicts.stream()
            .filter(ConflictRecord::lingered)
            .map(conflict -> String.valueOf(conflict.key()))
            .filter(CARTS::contains)
            .collect(Collectors.toSet());
    seen.count("watches released", released, route.isDirect() ? 0 : POOL_SIZE, POOL_SIZE);
    seen.count("orders dropped", lost, route.mode() == Mode.HEAL ? 0 : POOL_SIZE, POOL_SIZE);
    seen.check(
        "traced to a leak",
        blamed.isEmpty() ? NOTHING : blamed.size() + " of " + lost,
        route.mode() == Mode.DEFAULT ? POOL_SIZE + " of " + POOL_SIZE : NOTHING);
    seen.check(
        "advice",
        conflicts.stream()
            .findFirst()
            .map(ConflictRecord::advice)
            .map(advice -> "fix leak on " + advice.keyPattern())
            .orElse(NOTHING),
        route.mode() == Mode.DEFAULT ? "fix leak on " + Mode.HEALED_KEYS : NOTHING);
  }

  private static void leakWatches(Service checkout) {
    List<Jedis> requests = checkout.borrowAll();
    for (int i = 0; i < POOL_SIZE; i++) {
      try (Jedis redis = requests.get(i)) {
        redis.watch(CARTS.get(i));
        // The bug: with an empty cart there is nothing to commit, and nothing ends the watch.
        if (redis.get(CARTS.get(i)) != null) {
          Service.setInTransaction(redis, CARTS.get(i), "0");
        }
      }
    }
  }

  private static void saveOrders(Service checkout) {
    List<Jedis> requests = checkout.borrowAll();
    for (int i = 0; i < POOL_SIZE; i++) {
      try (Jedis redis = requests.get(i)) {
        // Code that watched nothing has no reason to check for nil.
        Service.setInTransaction(redis, "order:" + (1001 + i), "paid");
      }
    }
  }
}
