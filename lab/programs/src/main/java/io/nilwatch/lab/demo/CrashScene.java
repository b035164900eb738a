package io.nilwatch.lab.demo;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.sync.RedisCommands;
import io.nilwatch.kit.RawClient;
import java.util.logging.Level;
import java.util.logging.Logger;

final class CrashScene implements Scene {
  private static final String BALANCE = "balance:9";

  /** Held here because the JDK forgets the level of a logger that nobody refers to. */
  private static final Logger LETTUCE_LOG = Logger.getLogger("io.lettuce");

  @Override
  public String title() {
    return "6. A crash inside a window";
  }

  @Override
  public String story() {
    return "Lettuce reads a balance of 0 under WATCH and loses its connection: the proxy is killed"
        + " and restarted, or Redis drops it. Another client adds 100. Lettuce reconnects by itself"
        + " and adds its 1.";
  }

  @Override
  public void play(Route route, Observations seen) {
    LETTUCE_LOG.setLevel(Level.OFF);
    try (RawClient other = route.redis().connect();
        RedisClient lettuce = RedisClient.create(RedisURI.create("127.0.0.1", route.port()))) {
      other.text("SET", BALANCE, "0");
      RedisCommands<String, String> redis = lettuce.connect().sync();
      long id = redis.clientId();
      String first =
          addOne(
              redis,
              () -> {
                route.cut(id);
                other.text("INCRBY", BALANCE, "100");
              });
      if (!first.equals("committed")) {
        addOne(redis, () -> {});
        seen.quote("The refusal: " + first);
      }
      seen.check(
          "first EXEC", first.split(" ", 2)[0], route.isDirect() ? "committed" : "EXECABORT");
      seen.check("balance", other.text("GET", BALANCE), route.isDirect() ? "1" : "101");
    }
  }

  private static String addOne(RedisCommands<String, String> redis, Runnable meanwhile) {
    redis.watch(BALANCE);
    int read = Integer.parseInt(redis.get(BALANCE));
    meanwhile.run();
    redis.multi();
    redis.set(BALANCE, Integer.toString(read + 1));
    try {
      return redis.exec().wasDiscarded() ? "nil" : "committed";
    } catch (RedisCommandExecutionException refused) {
      return String.valueOf(refused.getMessage());
    }
  }
}
