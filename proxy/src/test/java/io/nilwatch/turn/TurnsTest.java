package io.nilwatch.turn;

import static io.nilwatch.Rig.NIL;
import static io.nilwatch.Rig.OK;
import static io.nilwatch.Rig.QUEUED;
import static io.nilwatch.turn.Racers.COMMITTED;
import static io.nilwatch.turn.Racers.HELD;
import static io.nilwatch.turn.Racers.commit;
import static io.nilwatch.turn.Racers.heat;
import static io.nilwatch.turn.Racers.holding;
import static io.nilwatch.turn.Racers.takingTurns;
import static io.nilwatch.turn.Racers.waiting;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.nilwatch.engine.MemoryConnection;
import io.nilwatch.engine.MemoryProxy;
import io.nilwatch.event.Event;
import io.nilwatch.event.Event.Count;
import io.nilwatch.event.LoopEnd;
import io.nilwatch.event.WaitEnd;
import io.nilwatch.rules.Action;
import io.nilwatch.rules.Rule;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TurnsTest {
  @RegisterExtension private final MemoryProxy proxy = takingTurns("hot*");

  private void pass(int millis) {
    proxy.pass(Duration.ofMillis(millis));
  }

  @Test
  void waitersGoOneAtATimeInTheOrderInWhichTheyCame() {
    heat(proxy, "hot");
    MemoryConnection holder = holding(proxy, "hot");
    List<MemoryConnection> queue =
        new ArrayList<>(
            List.of(waiting(proxy, "hot"), waiting(proxy, "hot"), waiting(proxy, "hot")));
    assertThat(proxy.turns().views(9))
        .singleElement()
        .matches(view -> view.waitingHere() == 3 && view.holder() != null);
    while (!queue.isEmpty()) {
      commit(holder, "hot");
      holder = queue.remove(0);
      assertThat(holder.toClient.take()).isEqualTo(OK);
      assertThat(queue).allMatch(behind -> behind.toClient.take().isEmpty());
    }
    assertThat(proxy.reported(WaitEnd.class))
        .containsExactly(WaitEnd.FREE, WaitEnd.TURN, WaitEnd.TURN, WaitEnd.TURN);
  }

  @Test
  void nobodyWaitsForAKeyThatIsCalmUnmatchedOrInAnotherDatabase() {
    heat(proxy, "hot", "other");
    holding(proxy, "hot");
    for (String key : List.of("hot:calm", "other")) {
      holding(proxy, key);
      holding(proxy, key);
    }
    MemoryConnection elsewhere = proxy.connect();
    elsewhere.call("SELECT 3");
    assertThat(elsewhere.call("WATCH hot")).isEqualTo(OK);
  }

  @Test
  void aKeyCoolsDown() {
    heat(proxy, "hot");
    pass(2100);
    holding(proxy, "hot");
    holding(proxy, "hot");
    pass(3000);
    assertThat(proxy.turns().hotKeys.isEmpty()).isTrue();
  }

  @Test
  void aKeyThatIsOnlyAGuardDoesNotGetHot() {
    MemoryConnection client = proxy.connect();
    for (int i = 0; i < 5; i++) {
      client.call("WATCH hot");
      proxy.redis.write("hot");
      assertThat(client.transaction("SET own 1")).isEqualTo(NIL);
    }
    holding(proxy, "hot");
    holding(proxy, "hot");
  }

  @Test
  void theWatchStaysTheGuard() {
    heat(proxy, "hot");
    MemoryConnection holder = holding(proxy, "hot");
    assertThat(proxy.connect().call("SET hot 2")).isEqualTo(OK);
    assertThat(holder.transaction("SET hot 1")).isEqualTo(NIL);
  }

  @ParameterizedTest
  @ValueSource(strings = {"UNWATCH", "MULTI, DISCARD", "MULTI, EXEC", "close"})
  void anyEndOfTheAttemptPassesTheTurnOn(String end) {
    heat(proxy, "hot");
    MemoryConnection holder = holding(proxy, "hot");
    MemoryConnection next = waiting(proxy, "hot");
    if (end.equals("close")) {
      holder.engine.onClientClosed();
      proxy.serve();
    } else {
      holder.call(end);
    }
    assertThat(next.toClient.take()).isEqualTo(OK);
  }

  @Test
  void aWaiterThatLeavesGivesUpItsPlace() {
    heat(proxy, "hot");
    MemoryConnection holder = holding(proxy, "hot");
    waiting(proxy, "hot").engine.onClientClosed();
    MemoryConnection next = waiting(proxy, "hot");
    commit(holder, "hot");
    assertThat(next.toClient.take()).isEqualTo(OK);
  }

  @Test
  void aRefusedWatchPassesTheTurnOn() {
    heat(proxy, "hot");
    proxy.answeredByHand = true;
    MemoryConnection refused = waiting(proxy, "hot");
    MemoryConnection next = waiting(proxy, "hot");
    proxy.answeredByHand = false;
    refused.receive("-NOPERM no\r\n");
    proxy.serve();
    assertThat(next.toClient.take()).isEqualTo(OK);
  }

  @Test
  void commandsBehindAHeldWatchWaitAndKeepTheirOrder() {
    heat(proxy, "hot");
    MemoryConnection holder = holding(proxy, "hot");
    MemoryConnection piped = proxy.connect();
    assertThat(piped.call("PING, WATCH hot, GET hot")).isEqualTo("+PONG\r\n");
    assertThat(piped.call("PING")).isEqualTo(HELD);
    assertThat(proxy.connect().call("GET hot")).isEqualTo("$-1\r\n");
    commit(holder, "hot");
    assertThat(piped.toClient.take()).isEqualTo(OK + "$-1\r\n+PONG\r\n");
  }

  @Test
  void aWatchPipelinedBehindTheHoldersExecGoesToTheBack() {
    heat(proxy, "hot");
    MemoryConnection holder = holding(proxy, "hot");
    MemoryConnection next = waiting(proxy, "hot");
    assertThat(holder.call("MULTI, SET hot 1, EXEC, WATCH hot")).endsWith(COMMITTED);
    assertThat(next.toClient.take()).isEqualTo(OK);
    commit(next, "hot");
    assertThat(holder.toClient.take()).isEqualTo(OK);
  }

  @Test
  void theNextWatchGoesOutRightBehindTheExec() {
    heat(proxy, "hot");
    MemoryConnection holder = holding(proxy, "hot");
    MemoryConnection next = waiting(proxy, "hot");
    proxy.roundTrips.clear();
    holder.call("MULTI, SET hot 1, EXEC");
    assertThat(proxy.roundTrips)
        .containsExactly("client: MULTI, SET hot 1, EXEC & client: WATCH hot");
    commit(next, "hot");
  }

  @Test
  void aWatchThatOvertakesTheExecGetsNilAndThatStaysRare() {
    heat(proxy, "hot");
    // The model serves connections in the order in which they were made.
    List<MemoryConnection> clients = List.of(proxy.connect(), proxy.connect());
    clients.get(0).call("WATCH hot");
    int nils = 0;
    for (int i = 0; i < 300; i++) {
      assertThat(clients.get((i + 1) % 2).call("WATCH hot")).isEqualTo(HELD);
      nils += clients.get(i % 2).call("MULTI, SET hot 1, EXEC").endsWith(NIL) ? 1 : 0;
    }
    assertThat(nils).isEqualTo(4);
  }

  @Test
  void aWatchInsideMultiIsNotHeld() {
    heat(proxy, "hot");
    holding(proxy, "hot");
    assertThat(proxy.connect().call("MULTI, WATCH hot")).isEqualTo(OK + QUEUED);
  }

  @Test
  void windowsThatGrowInOppositeOrdersDoNotWaitForEachOther() {
    heat(proxy, "hot1", "hot2");
    MemoryConnection one = holding(proxy, "hot1");
    MemoryConnection two = holding(proxy, "hot2");
    assertThat(one.call("WATCH hot2")).isEqualTo(OK);
    assertThat(two.call("WATCH hot1")).isEqualTo(OK);
  }

  @Test
  void aWindowGetsAllOfItsKeysAtOnce() {
    heat(proxy, "hot1", "hot2");
    MemoryConnection one = holding(proxy, "hot1");
    MemoryConnection both = waiting(proxy, "hot2 hot1 hot2");
    MemoryConnection two = holding(proxy, "hot2");
    commit(one, "hot1");
    assertThat(both.toClient.take()).isEqualTo(HELD);
    commit(two, "hot2");
    assertThat(both.toClient.take()).isEqualTo(OK);
    waiting(proxy, "hot1");
    waiting(proxy, "hot2");
  }

  @Test
  void aLeakLosesTheTurnAfterATimeFittedToTheKey() {
    heat(proxy, "hot");
    MemoryConnection leak = holding(proxy, "hot");
    MemoryConnection next = waiting(proxy, "hot");
    pass(15);
    assertThat(next.toClient.take()).isEqualTo(HELD);
    pass(15);
    assertThat(next.toClient.take()).isEqualTo(OK);
    assertThat(proxy.reported(Event.TurnLost.class)).isNotEmpty();
    commit(next, "hot");
    assertThat(leak.transaction("SET hot 1")).isEqualTo(NIL);
  }

  @ParameterizedTest
  @CsvSource({"100, true", "260, false"})
  void theProxysOwnStallCostsNoTurnUnlessOthersHaveWaitedTooLong(int millis, boolean kept) {
    heat(proxy, "hot");
    holding(proxy, "hot");
    MemoryConnection next = waiting(proxy, "hot");
    proxy.stall(Duration.ofMillis(millis));
    pass(10);
    assertThat(next.toClient.take()).isEqualTo(kept ? HELD : OK);
    pass(20);
    assertThat(next.toClient.take()).isEqualTo(kept ? OK : HELD);
  }

  @Test
  void aSlowClientKeepsItsNextTurn() {
    heat(proxy, "hot");
    MemoryConnection slow = holding(proxy, "hot");
    pass(100);
    proxy.redis.write("hot");
    assertThat(slow.transaction("SET hot 1")).isEqualTo(NIL);
    slow.call("WATCH hot");
    MemoryConnection next = waiting(proxy, "hot");
    pass(100);
    assertThat(next.toClient.take()).isEqualTo(HELD);
    commit(slow, "hot");
  }

  @Test
  void noWatchWaitsLongerThanTheLimit() {
    heat(proxy, "hot");
    List<MemoryConnection> queue = new ArrayList<>(List.of(holding(proxy, "hot")));
    for (int i = 0; i < 60; i++) {
      queue.add(waiting(proxy, "hot"));
    }
    for (int i = 0; i < 49; i++) {
      pass(10);
      commit(queue.get(i), "hot");
    }
    assertThat(queue.get(60).toClient.take()).isEqualTo(HELD);
    pass(10);
    assertThat(queue.get(60).toClient.take()).isEqualTo(OK);
    assertThat(proxy.reported(WaitEnd.class)).contains(WaitEnd.TIMEOUT);
  }

  @Test
  void theWaitsOfAPipelineDoNotAddUp() {
    heat(proxy, "hot");
    List<MemoryConnection> queue = new ArrayList<>(List.of(holding(proxy, "hot")));
    for (int i = 0; i < 60; i++) {
      queue.add(waiting(proxy, "hot"));
    }
    MemoryConnection piped = proxy.connect();
    piped.call("WATCH hot, WATCH hot, UNWATCH, WATCH hot");
    for (int i = 0; i < 49; i++) {
      pass(10);
      commit(queue.get(i), "hot");
    }
    pass(5);
    waiting(proxy, "hot");
    pass(5);
    assertThat(piped.toClient.take()).isEqualTo(OK.repeat(4));
  }

  @Test
  void aWaitDoesNotMakeAFailedWatchLookLikeAnEarlierAttempts() {
    proxy.actions = Map.of(Rule.FAILED_WATCH, Action.ENFORCE);
    heat(proxy, "hot");
    proxy.answeredByHand = true;
    MemoryConnection client = proxy.connect();
    client.send("WATCH denied, WATCH hot, MULTI, SET hot 1, EXEC");
    client.receive("-NOPERM no\r\n");
    proxy.serve();
    client.receive(OK + OK + QUEUED);
    assertThat(client.toServer.take()).contains("DISCARD").doesNotContain("EXEC");
  }

  @Test
  void leaksPauseTurnsHoweverLongAWatchMayWait() {
    proxy.turnWait = Duration.ofSeconds(3);
    heat(proxy, "hot");
    MemoryConnection holder = holding(proxy, "hot");
    for (int i = 1; i < 100 && proxy.reported(Event.TurnsPaused.class).isEmpty(); i++) {
      MemoryConnection next = proxy.connect();
      next.send("WATCH hot");
      pass(80);
      if (i % 7 != 0) {
        holder.transaction("SET hot 1");
      }
      while (next.toClient.take().isEmpty()) {
        pass(10);
      }
      holder = next;
    }
    assertThat(proxy.reported(Event.TurnsPaused.class)).isNotEmpty();
  }

  @Test
  void aShutdownLetsWaitersThrough() {
    heat(proxy, "hot");
    holding(proxy, "hot");
    MemoryConnection next = waiting(proxy, "hot");
    proxy.turns().stop();
    proxy.serve();
    assertThat(next.toClient.take()).isEqualTo(OK);
    holding(proxy, "hot");
  }

  @Test
  void aWatchThatFindsTheQueuesFullGoesAhead() {
    heat(proxy, "hot");
    for (int i = 0; i < TurnQueue.MAX_TICKETS; i++) {
      proxy.connect().send("WATCH hot");
    }
    holding(proxy, "hot");
    assertThat(proxy.events).containsOnlyOnce(Count.TURN_SKIPPED);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "UNWATCH",
        "MULTI, GET hot, EXEC",
        "MULTI, SET own 1, EXEC",
        "MULTI, SETNX hot 1, EXEC",
        "SET hot 2, MULTI, SET hot 1, EXEC",
        "PING"
      })
  void turnsPauseOnAKeyWhoseHoldersDoNotChangeIt(String attempt) {
    assertThat(attemptsUntilPaused(attempt)).isBetween(2, 40);
    holding(proxy, "hot");
    holding(proxy, "hot");
  }

  @Test
  void turnsGoOnWhileTheyHelp() {
    assertThat(attemptsUntilPaused("MULTI, SET hot 1, EXEC")).isEqualTo(200);
  }

  @Test
  void turnsAreTriedAgainAfterPausesThatGrow() {
    for (int seconds : List.of(1, 2, 4)) {
      proxy.events.clear();
      attemptsUntilPaused("UNWATCH");
      assertThat(proxy.turns().views(1).get(0).pausedForNanos() / 1e9)
          .isCloseTo(seconds, within(0.1));
      pass(1000 * seconds);
    }
  }

  /** Each takes 10 ms, with another client waiting. */
  private int attemptsUntilPaused(String attempt) {
    heat(proxy, "hot");
    MemoryConnection holder = holding(proxy, "hot");
    int attempts = 0;
    for (; attempts < 200 && proxy.reported(Event.TurnsPaused.class).isEmpty(); attempts++) {
      MemoryConnection next = waiting(proxy, "hot");
      pass(10);
      holder.call(attempt);
      while (next.toClient.take().isEmpty()) {
        pass(1);
      }
      holder = next;
    }
    holder.call("UNWATCH");
    return attempts;
  }

  @Test
  void waitingIsNoPartOfAWindowAndIsKnownToTheAttempt() {
    heat(proxy, "hot");
    MemoryConnection holder = holding(proxy, "hot");
    MemoryConnection first = waiting(proxy, "hot");
    MemoryConnection growing = holding(proxy, "calm");
    growing.call("WATCH hot");
    pass(15);
    commit(holder, "hot");
    commit(first, "hot");
    commit(growing, "hot");
    pass(3000);
    assertThat(proxy.reported(LoopEnd.class))
        .map(LoopEnd::last)
        .filteredOn(attempt -> attempt.turnWait().length() > 0)
        .hasSize(2)
        .allMatch(attempt -> attempt.number() == 1 && attempt.length() < 1_000_000)
        .allMatch(attempt -> attempt.turnWait().length() >= 15_000_000);
  }

  @Test
  void aWindowDoesNotLingerWhileItWaits() {
    MemoryConnection growing = holding(proxy, "calm");
    pass(990);
    heat(proxy, "hot");
    MemoryConnection holder = holding(proxy, "hot");
    growing.call("WATCH hot");
    pass(15);
    commit(holder, "hot");
    assertThat(growing.toClient.take()).isEqualTo(OK);
    assertThat(proxy.events).doesNotContain(Count.WINDOW_LINGERED);
  }
}
