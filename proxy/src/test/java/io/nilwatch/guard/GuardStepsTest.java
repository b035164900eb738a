package io.nilwatch.guard;

import static io.nilwatch.Rig.COMMITTED;
import static io.nilwatch.Rig.NIL;
import static io.nilwatch.Rig.OK;
import static io.nilwatch.Rig.QUEUED;
import static io.nilwatch.engine.MemoryProxy.RELEASE_AFTER;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.command.Glob;
import io.nilwatch.engine.MemoryConnection;
import io.nilwatch.engine.MemoryProxy;
import io.nilwatch.event.Cause;
import io.nilwatch.event.Conflict;
import io.nilwatch.event.Event.Count;
import io.nilwatch.event.Healing;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The order of a guard's steps, and what comes of a write or a fault between any two. */
class GuardStepsTest {
  private static final Duration PAUSE = RELEASE_AFTER.plusMillis(1);

  @RegisterExtension final MemoryProxy proxy = new MemoryProxy();

  private MemoryConnection leak(MemoryConnection client, String key) {
    client.call("WATCH " + key);
    proxy.pass(PAUSE);
    proxy.roundTrips.clear();
    return client;
  }

  /**
   * Runs a window once undisturbed, and then once for each command after its WATCH, disturbed just
   * ahead of that command. Gives what each EXEC got.
   */
  private List<String> disturbAtEachStep(String key, String transaction, Runnable disturbance) {
    AtomicInteger steps = new AtomicInteger();
    assertThat(attempt(key, transaction, steps::incrementAndGet)).isEqualTo(COMMITTED);
    return IntStream.range(0, steps.get())
        .mapToObj(AtomicInteger::new)
        .map(
            left ->
                attempt(
                    key,
                    transaction,
                    () -> {
                      if (left.getAndDecrement() == 0) {
                        disturbance.run();
                      }
                    }))
        .toList();
  }

  private String attempt(String key, String transaction, Runnable beforeCommand) {
    MemoryConnection client = proxy.connect();
    client.call("WATCH " + key);
    proxy.redis.beforeCommand = beforeCommand;
    proxy.pass(PAUSE);
    String reply = client.transaction(transaction);
    proxy.redis.beforeCommand = () -> {};
    return reply;
  }

  @Test
  void eachMoveWatchesInTheNewPlaceBeforeItProbesTheOld() {
    MemoryConnection client = proxy.connect();
    client.call("WATCH k");
    proxy.pass(RELEASE_AFTER.minusMillis(1));
    assertThat(proxy.sides).isEmpty();
    proxy.pass(Duration.ofMillis(2));
    assertThat(client.call("MULTI, SET k 1, EXEC")).isEqualTo(OK + QUEUED + COMMITTED);
    assertThat(proxy.roundTrips)
        .containsExactly(
            "client: WATCH k",
            "side: MULTI, EXEC, WATCH k",
            "client: MULTI, EXEC, UNWATCH",
            "client: WATCH k",
            "side: MULTI, EXEC",
            "client: MULTI, SET k 1, EXEC");
    assertThat(proxy.events)
        .containsSubsequence(Count.WINDOW_LINGERED, Count.WINDOW_RELEASED, Count.WINDOW_RESUMED);
  }

  @Test
  void aConnectionThatIsBusyWithOtherKeysLingersToo() {
    MemoryConnection client = proxy.connect();
    client.call("WATCH k");
    for (String key : List.of("k", "other")) {
      assertThat(proxy.events).doesNotContain(Count.WINDOW_RELEASED);
      for (int i = 0; i < 5; i++) {
        client.call("SET " + key + " 1");
        proxy.pass(RELEASE_AFTER.dividedBy(2));
      }
    }
    assertThat(proxy.events).containsOnlyOnce(Count.WINDOW_RELEASED);
    assertThat(client.transaction("SET z 1")).isEqualTo(NIL);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aWriteBetweenAnyTwoStepsAborts(boolean declared) {
    proxy.heal = declared ? List.of(new Glob("k")) : List.of();
    List<String> replies = disturbAtEachStep("k", "SET k 1", () -> proxy.redis.write("k"));
    assertThat(replies).hasSize(declared ? 15 : 12).containsOnly(NIL);
    assertThat(proxy.redis.writesTo("k")).isEqualTo(1 + replies.size());
  }

  @Test
  void aDoomedWindowsExecIsNeverSent() {
    MemoryConnection client = proxy.connect();
    client.call("WATCH k, SET k own");
    proxy.pass(PAUSE);
    assertThat(proxy.sides).isEmpty();
    assertThat(client.call("MULTI, SET z 1, EXEC, PING"))
        .isEqualTo(OK + QUEUED + NIL + "+PONG\r\n");
    assertThat(proxy.roundTrips)
        .endsWith("client: MULTI, SET z 1", "client: DISCARD", "client: PING");
    assertThat(client.transaction("SET z 1")).isEqualTo(COMMITTED);
  }

  @Test
  void aSideConnectionThatIsLostAbortsOnlyWhileItHasTheGuard() {
    List<String> replies =
        disturbAtEachStep("k", "SET z 1", () -> proxy.sides.forEach(MemoryProxy.Side::lose));
    // Until the side's WATCH is answered the watch stays, and after the side's probe it is back.
    assertThat(replies.subList(0, 3)).containsOnly(COMMITTED);
    assertThat(replies.subList(3, 9)).containsOnly(NIL);
    assertThat(replies.subList(9, 12)).containsOnly(COMMITTED);
    proxy.pass(PAUSE);
    assertThat(proxy.events).filteredOn(Count.GUARD_LOST::equals).hasSize(6);
    assertThat(proxy.reported(Conflict.class))
        .extracting(Conflict::cause)
        .hasSize(6)
        .containsOnly(Cause.GUARD_LOST);
  }

  @Test
  void healingQueuesTheTransactionAgainUnderTheBorrowersOwnWatch() {
    proxy.heal = List.of(new Glob("cart"));
    MemoryConnection client = leak(proxy.connect(), "cart");
    proxy.redis.write("cart");
    assertThat(client.call("WATCH own, MULTI, SET own 1, EXEC"))
        .isEqualTo(OK + OK + QUEUED + COMMITTED);
    assertThat(proxy.roundTrips)
        .containsExactly(
            "client: WATCH own",
            "side: MULTI, EXEC, WATCH own",
            "client: MULTI, EXEC, UNWATCH",
            "client: MULTI, SET own 1",
            "client: DISCARD",
            "client: WATCH own",
            "side: MULTI, EXEC",
            "client: MULTI",
            "client: SET own 1",
            "client: EXEC");
    assertThat(proxy.redis.writesTo("own")).isEqualTo(1);
    assertThat(proxy.events)
        .containsSubsequence(Count.WINDOW_HEALED, proxy.reported(Healing.class).get(0));
  }

  @Test
  void aLeakIsHealedWheneverItsKeyIsWritten() {
    proxy.heal = List.of(new Glob("cart"));
    assertThat(disturbAtEachStep("cart", "SET z 1", () -> proxy.redis.write("cart")))
        .hasSize(9)
        .containsOnly(COMMITTED);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void leakUponLeakIsHealedWithoutLimit(boolean atOnce) {
    proxy.heal = List.of(new Glob("cart:*"));
    proxy.healAtOnce = atOnce ? proxy.heal : List.of();
    MemoryConnection client = proxy.connect();
    for (int i = 0; i < 62; i++) {
      client.call("WATCH cart:" + i);
      proxy.pass(atOnce ? Duration.ZERO : PAUSE);
      proxy.redis.write(i < 12 ? "other" : "cart:" + i);
    }
    client.call("WATCH own, MULTI, SET own 1");
    proxy.redis.write("cart:11");
    assertThat(client.call("EXEC")).isEqualTo(COMMITTED);

    for (int i = 0; i < 50; i++) {
      client.call("WATCH cart:1");
      proxy.pass(atOnce ? Duration.ZERO : PAUSE);
      proxy.redis.write(i % 2 == 0 ? "cart:1" : "other");
    }
    client.call("WATCH cart:1");
    assertThat(client.transaction("SET cart:1 mine")).isEqualTo(COMMITTED);
  }
}
