package io.nilwatch.lab.demo;

import static io.nilwatch.lab.demo.Observations.NOTHING;

import java.util.Optional;
import redis.clients.jedis.Jedis;

final class FleetScene implements Scene {
  /** On a busy machine, a sidecar that has just started may answer after the fleet's deadline. */
  private static final int MOST_TRIES = 10;

  @Override
  public String title() {
    return "7. A conflict between two pods";
  }

  @Override
  public String story() {
    return "Checkout watches stock:8. A service in another pod, behind a sidecar of its own, gets"
        + " in before its EXEC. The two sidecars share a secret, and talk through Redis.";
  }

  @Override
  public void play(Route route, Observations seen) {
    int tries = 0;
    boolean committed;
    Optional<ConflictRecord.Writer> writer;
    try (Service checkout = route.service("checkout");
        Service restock = new Service("restock", route.startPod("warehouse"));
        Jedis buyer = checkout.borrow();
        Jedis restocker = restock.borrow()) {
      do {
        int earlier = route.conflicts().size();
        buyer.watch("stock:8");
        buyer.get("stock:8");
        restocker.incrBy("stock:8", 50);
        committed = Service.setInTransaction(buyer, "stock:8", "0");
        writer =
            route.conflictsSince(earlier, committed ? 0 : 1).stream()
                .findFirst()
                .map(ConflictRecord::writer);
      } while (!route.isDirect() && !committed && writer.isEmpty() && ++tries < MOST_TRIES);
    }

    seen.check("EXEC", committed ? "committed" : "nil", "nil");
    seen.check(
        "which pod",
        writer.map(ConflictRecord.Writer::instance).orElse(NOTHING),
        route.isDirect() ? NOTHING : "warehouse-1");
    seen.check(
        "who wrote it",
        writer.map(one -> one.name() + ", " + one.command()).orElse(NOTHING),
        route.isDirect() ? NOTHING : "restock, INCRBY");
  }
}
