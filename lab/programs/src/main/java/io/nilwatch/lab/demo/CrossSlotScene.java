package io.nilwatch.lab.demo;

import static io.nilwatch.lab.demo.Observations.NOTHING;

import java.util.List;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Pipeline;
import redis.clients.jedis.Protocol.Command;
import redis.clients.jedis.exceptions.JedisDataException;

final class CrossSlotScene implements Scene {
  private static final String CART = "cart:42";
  private static final String STOCK = "stock:7";

  @Override
  public String title() {
    return "4. A cross-slot watch";
  }

  @Override
  public String story() {
    return "On a cluster node, checkout watches keys of two slots. Like an asynchronous client,"
        + " it sends its transaction without waiting for the reply.";
  }

  @Override
  public void play(Route route, Observations seen) {
    try (Service checkout = route.service("checkout");
        Jedis redis = checkout.borrow()) {
      Pipeline pipeline = redis.pipelined();
      pipeline.sendCommand(Command.WATCH, CART, STOCK);
      pipeline.sendCommand(Command.MULTI, new String[0]);
      pipeline.sendCommand(Command.SET, CART, "paid");
      pipeline.sendCommand(Command.EXEC, new String[0]);
      List<Object> replies = pipeline.syncAndReturnAll();

      String refusal = replies.get(0) instanceof JedisDataException e ? "" + e.getMessage() : "OK";
      String exec = replies.get(3) instanceof JedisDataException e ? "" + e.getMessage() : "nil";
      String both = CART + ", " + STOCK;
      seen.check("WATCH", code(refusal), "CROSSSLOT");
      seen.check(
          "which keys",
          refusal.contains(CART) && refusal.contains(STOCK) ? both : NOTHING,
          route.isDirect() ? NOTHING : both);
      seen.check(
          "EXEC",
          redis.exists(CART) ? "committed unguarded" : code(exec),
          route.isDirect() ? "committed unguarded" : "EXECABORT");
      seen.quote("The refusal: " + refusal);
    }
  }

  private static String code(String reply) {
    return reply.split(" ", 2)[0];
  }
}
