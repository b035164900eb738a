package io.nilwatch.engine;

import static io.nilwatch.Rig.NIL;
import static io.nilwatch.engine.MemoryProxy.RELEASE_AFTER;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.nilwatch.command.Requests;
import io.nilwatch.event.Event;
import io.nilwatch.event.Event.Count;
import io.nilwatch.resp.Reply;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.Connection;

/**
 * Timers, recalls, lost side connections and a half-close come at any step of an exchange, while
 * the server answers late. Each reply must be the one that a direct connection would get just then.
 */
class InterleavingTest {
  private static final int SEEDS = Boolean.getBoolean("nilwatch.long") ? 5000 : 200;
  private static final int STEPS = 200;
  private static final List<String> KEYS = List.of("a", "b", "c");

  @Test
  void noOrderOfEventsChangesAReplyOrLeavesOneOut() {
    Set<Event> seen = new HashSet<>();
    for (int seed = 0; seed < SEEDS; seed++) {
      seen.addAll(new Run(seed).play());
    }
    assertThat(seen).contains(Count.WINDOW_RELEASED, Count.WINDOW_RESUMED, Count.GUARD_LOST);
  }

  private static final class Run {
    private final MemoryProxy proxy = new MemoryProxy();
    private final MemoryConnection client = proxy.connect();
    private final ModelRedis yardstick = new ModelRedis();
    private final ModelRedis.Connection direct = yardstick.new Connection();
    private final Queue<String> unanswered = new ArrayDeque<>();
    private final List<String> story = new ArrayList<>();
    private final int seed;
    private final Random random;
    private boolean inMulti;

    /** Each lost guard excuses one nil. */
    private long lossesSettled;

    Run(int seed) {
      this.seed = seed;
      random = new Random(seed);
    }

    /** Returns the proxy's events. */
    List<Event> play() {
      proxy.answersNow = random::nextBoolean;
      for (int i = 0; i < STEPS; i++) {
        step();
        compareReplies();
      }
      send();
      client.engine.onClientInputEnded();
      proxy.answersNow = () -> true;
      proxy.serve();
      compareReplies();
      assertThat(unanswered).as("seed %d: %s", seed, story).isEmpty();
      assertThat(client.toServer.outputEnded).isTrue();
      proxy.finish();
      return proxy.events;
    }

    private void step() {
      switch (random.nextInt(12)) {
        case 0, 1, 2 -> send();
        case 3 -> write(anyKey());
        case 4, 5 -> proxy.pass(RELEASE_AFTER);
        case 6, 7 -> proxy.pass(Duration.ofMillis(random.nextInt(10)));
        case 8 -> List.copyOf(proxy.sides).forEach(MemoryProxy.Side::recall);
        case 9 ->
            proxy.sides.stream()
                .filter(side -> random.nextInt(8) == 0)
                .forEach(MemoryProxy.Side::lose);
        default -> proxy.serve();
      }
    }

    private String anyKey() {
      return KEYS.get(random.nextInt(KEYS.size()));
    }

    private void write(String key) {
      story.add("(" + key + " is written)");
      proxy.redis.write(key);
      yardstick.write(key);
    }

    private void send() {
      List<String> commands = new ArrayList<>();
      do {
        commands.add(nextCommand());
      } while (random.nextInt(3) == 0);
      unanswered.addAll(commands);
      client.send(String.join(", ", commands));
    }

    private String nextCommand() {
      List<String> choices =
          inMulti
              ? List.of("EXEC", "EXEC", "EXEC", "DISCARD", "INCR " + anyKey(), "INCR z")
              : List.of(
                  "WATCH " + anyKey(),
                  "WATCH " + anyKey() + " " + anyKey(),
                  "GET " + anyKey(),
                  "INCR " + anyKey(),
                  "MULTI",
                  "MULTI",
                  "UNWATCH",
                  "EXEC");
      String command = choices.get(random.nextInt(choices.size()));
      inMulti = command.equals("MULTI") || (inMulti && command.startsWith("INCR"));
      return command;
    }

    /** Outside writes come only between steps, so the yardstick may run a step behind. */
    private void compareReplies() {
      for (ByteBuf in = Requests.bytes(client.toClient.take()); in.isReadable(); ) {
        String reply = Reply.decode(in).encode(new StringBuilder()).toString();
        String command = unanswered.remove();
        story.add(command);
        long losses = proxy.events.stream().filter(Count.GUARD_LOST::equals).count();
        if (reply.equals(NIL) && losses > lossesSettled) {
          lossesSettled++;
          direct.run(List.of("DISCARD"));
        } else {
          assertThat(reply)
              .as("seed %d: %s", seed, story)
              .isEqualTo(direct.run(List.of(command.split(" "))));
        }
      }
    }
  }
}
