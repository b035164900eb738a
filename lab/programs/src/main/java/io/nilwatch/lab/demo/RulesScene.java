package io.nilwatch.lab.demo;

import static io.nilwatch.lab.demo.Observations.NOTHING;
import static io.nilwatch.lab.demo.Service.setInTransaction;

import java.util.List;
import java.util.Optional;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Transaction;

final class RulesScene implements Scene {
  @Override
  public String title() {
    return "5. Mistakes that Redis lets through";
  }

  @Override
  public String story() {
    return "Five pieces of the accounts service that get no error from Redis. Each cell is the rule"
        + " that nilwatch reports.";
  }

  @Override
  public void play(Route route, Observations seen) {
    try (Service accounts = route.service("accounts");
        Jedis redis = accounts.borrow();
        Jedis rival = accounts.borrow()) {
      retryWithoutWatch(redis, rival);
      readBeforeWatch(redis);
      writeInWindow(redis);
      falseConflict(redis, rival);
      incrementByLoop(redis);
    }
    show(route, seen, "retry, no WATCH", "retry-without-watch");
    show(route, seen, "read, then WATCH", "read-before-watch");
    show(route, seen, "write before MULTI", "write-in-window");
    show(route, seen, "busy neighbour field", "false-conflict");
    show(route, seen, "loop to add one", "atomic-alternative");
  }

  private static void retryWithoutWatch(Jedis redis, Jedis rival) {
    redis.watch("balance:1");
    redis.get("balance:1");
    rival.set("balance:1", "70");
    while (!setInTransaction(redis, "balance:1", "90")) {
      redis.get("balance:1");
    }
  }

  private static void readBeforeWatch(Jedis redis) {
    // The first WATCH is what makes the proxy follow such keys.
    for (String coupon : List.of("coupon:1", "coupon:2")) {
      redis.get(coupon);
      redis.watch(coupon);
      setInTransaction(redis, coupon, "used");
    }
  }

  private static void writeInWindow(Jedis redis) {
    redis.watch("invoice:3");
    redis.set("invoice:3", "draft");
    setInTransaction(redis, "invoice:3", "sent");
  }

  private static void falseConflict(Jedis redis, Jedis rival) {
    for (int attempt = 0; attempt < 3; attempt++) {
      redis.watch("profile:4");
      redis.hget("profile:4", "email");
      rival.hincrBy("profile:4", "visits", 1);
      Transaction transaction = redis.multi();
      transaction.hset("profile:4", "email", "new@example.com");
      transaction.exec();
    }
  }

  private static void incrementByLoop(Jedis redis) {
    redis.set("points:5", "0");
    for (int i = 0; i < 25; i++) {
      redis.watch("points:5");
      long points = Long.parseLong(redis.get("points:5"));
      setInTransaction(redis, "points:5", Long.toString(points + 1));
    }
  }

  private static void show(Route route, Observations seen, String label, String rule) {
    Optional<FindingRecord> found = route.finding(rule);
    seen.check(
        label, found.map(FindingRecord::rule).orElse(NOTHING), route.isDirect() ? NOTHING : rule);
    found.ifPresent(
        finding ->
            seen.quote(
                "%s on %s: %s. %s"
                    .formatted(
                        rule,
                        finding.keyPattern(),
                        String.join("; ", finding.example()),
                        finding.fix())));
  }
}
