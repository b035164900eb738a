package io.nilwatch.lab.demo;

import static io.nilwatch.lab.demo.Observations.NOTHING;

import java.util.Optional;
import redis.clients.jedis.Jedis;

final class ConflictScene implements Scene {
  @Override
  public String title() {
    return "1. A conflict";
  }

  @Override
  public String story() {
    return "Checkout watches price:7 and stock:7. Another service gets in before its EXEC.";
  }

  @Override
  public void play(Route route, Observations seen) {
    int earlier = route.conflicts().size();
    boolean committed;
    try (Service checkout = route.service("checkout");
        Service warehouse = route.service("warehouse");
        Jedis buyer = checkout.borrow();
        Jedis restocker = warehouse.borrow()) {
      restocker.mset("price:7", "25", "stock:7", "10");
      buyer.watch("price:7", "stock:7");
      int stock = Integer.parseInt(buyer.mget("price:7", "stock:7").get(1));
      restocker.incrBy("stock:7", 50);
      committed = Service.setInTransaction(buyer, "stock:7", String.valueOf(stock - 1));
    }

    Optional<ConflictRecord> conflict =
        route.conflictsSince(earlier, committed ? 0 : 1).stream().findFirst();
    seen.check("EXEC", committed ? "committed" : "nil", "nil");
    seen.check(
        "which key",
        conflict.map(ConflictRecord::key).orElse(NOTHING),
        route.isDirect() ? NOTHING : "stock:7");
    seen.check(
        "who wrote it",
        conflict
            .map(ConflictRecord::writer)
            .map(writer -> writer.name() + ", " + writer.command())
            .orElse(NOTHING),
        route.isDirect() ? NOTHING : "warehouse, INCRBY");
    seen.line("line that lost", conflict.map(one -> one.client().site()));
    seen.line(
        "line that wrote", conflict.map(ConflictRecord::writer).map(ConflictRecord.Writer::site));
  }
}
