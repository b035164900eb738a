package io.nilwatch.lab.demo;

import static io.nilwatch.lab.demo.Service.POOL_SIZE;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import redis.clients.jedis.Jedis;

final class SlowOwnerScene implements Scene {
  private static final int CHANGED = POOL_SIZE / 2;
  private static final int UNCHANGED = POOL_SIZE - CHANGED;
  private static final List<String> CARTS =
      IntStream.rangeClosed(1, POOL_SIZE).mapToObj(id -> "cart:" + (100 + id)).toList();

  @Override
  public String title() {
    return "3. A slow owner";
  }

  @Override
  public String story() {
    return "Requests watch a cart, wait long enough to look like a leak, then write it back."
        + " Half of the carts change in the meantime.";
  }

  @Override
  public void play(Route route, Observations seen) {
    long releasedEarlier = route.releases();
    try (Service checkout = route.service("checkout");
        Service storefront = route.service("storefront");
        Jedis shopper = storefront.borrow()) {
      CARTS.forEach(cart -> shopper.set(cart, "tea"));
      List<Jedis> owners = checkout.borrowAll();
      List<String> contents = new ArrayList<>();
      for (int i = 0; i < POOL_SIZE; i++) {
        owners.get(i).watch(CARTS.get(i));
        contents.add(owners.get(i).get(CARTS.get(i)));
      }

      route.pauseUntilReleases(releasedEarlier + POOL_SIZE);
      long released = route.releases() - releasedEarlier;
      List<String> changed = CARTS.subList(0, CHANGED);
      changed.forEach(cart -> shopper.append(cart, ",milk"));
      for (int i = 0; i < POOL_SIZE; i++) {
        try (Jedis owner = owners.get(i)) {
          Service.setInTransaction(owner, CARTS.get(i), contents.get(i) + ",coupon");
        }
      }

      long lost = changed.stream().filter(cart -> !shopper.get(cart).contains("milk")).count();
      long saved =
          CARTS.stream().skip(CHANGED).filter(cart -> shopper.get(cart).contains("coupon")).count();
      seen.count("watches released", released, route.isDirect() ? 0 : POOL_SIZE, POOL_SIZE);
      seen.count("changes overwritten", lost, 0, CHANGED);
      seen.count("other carts saved", saved, UNCHANGED, UNCHANGED);
    }
  }
}
