package io.nilwatch.retry;

import static io.nilwatch.Rig.COMMITTED;
import static io.nilwatch.Rig.NIL;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.command.Glob;
import io.nilwatch.engine.MemoryConnection;
import io.nilwatch.engine.MemoryProxy;
import io.nilwatch.event.Conflict;
import io.nilwatch.event.Event;
import io.nilwatch.event.Event.Count;
import io.nilwatch.event.LoopEnd;
import io.nilwatch.event.LoopEnd.Result;
import io.nilwatch.event.Withdrawal;
import io.nilwatch.event.Withdrawal.Way;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class RetryLoopsTest {
  @RegisterExtension final MemoryProxy proxy = new MemoryProxy();

  @Test
  void countsUpThroughALoopAndStartsOverAfterItsCommit() {
    MemoryConnection client = proxy.connect();
    List.of("a b", "b a", "a b").forEach(keys -> lose(client, keys));
    win(client, "a b");
    lose(client, "a b");
    assertThat(ends()).containsExactly("committed 4", "abandoned 1");
    assertThat(numbers()).containsExactlyInAnyOrder(1, 2, 3, 1);
  }

  @Test
  void eventsKeepTheirOrderWhenARetryOvertakesAVerdict() {
    MemoryConnection client = proxy.connect();
    lose(client, "k");
    win(client, "k");
    assertThat(proxy.events).doesNotHaveAnyElementsOfTypes(Conflict.class, LoopEnd.class);
    assertThat(ends()).containsExactly("committed 2");
    assertThat(proxy.events)
        .<Class<?>>map(Event::getClass)
        .containsSubsequence(Conflict.class, LoopEnd.class);
  }

  @Test
  void otherKeysOrALongPauseAreAnotherLoop() {
    MemoryConnection client = proxy.connect();
    lose(client, "a");
    lose(client, "b");
    pass(2001);
    win(client, "b");
    assertThat(ends()).containsExactly("abandoned 1", "abandoned 1");
    assertThat(attemptsOfCommits()).isEqualTo(1);
  }

  @Test
  void keysWithOneHashCodeAreAnotherLoop() {
    MemoryConnection loser = proxy.connect();
    lose(loser, "A Aa");
    loser.engine.onClientClosed();
    win(proxy.connect(), "A BB");
    assertThat(ends()).containsExactly("abandoned 1");
  }

  @Test
  void aRetryMayWatchOtherKeysLater() {
    MemoryConnection client = proxy.connect();
    client.call("WATCH dependents");
    lose(client, "job:1");
    client.call("WATCH dependents");
    win(client, "job:2 job:3");
    assertThat(ends()).containsExactly("committed 2");
  }

  @Test
  void aRetryWithSomeOfTheKeysCountsButIsNotLinked() {
    MemoryConnection client = proxy.connect();
    lose(client, "a b");
    win(client, "a c");
    assertThat(ends()).containsExactlyInAnyOrder("unknown 1", "committed 1 of 2");
  }

  @Test
  void theOnlyLoopGoesOnOverNewConnections() {
    for (int i = 0; i < 2; i++) {
      MemoryConnection client = proxy.connectFrom("10.0.0.1:500" + i);
      lose(client, "k");
      client.engine.onClientClosed();
    }
    win(proxy.connectFrom("10.0.0.1:6000"), "k");
    assertThat(ends()).containsExactly("committed 3");
  }

  @Test
  void oneOfSeveralLoopsCountsButIsNotLinked() {
    List<MemoryConnection> losers = List.of(proxy.connect(), proxy.connect());
    losers.forEach(client -> client.call("WATCH k"));
    losers.forEach(client -> lose(client, "k"));
    losers.forEach(client -> client.engine.onClientClosed());
    losers.forEach(client -> win(proxy.connect(), "k"));
    assertThat(ends())
        .containsExactlyInAnyOrder(
            "unknown 1", "unknown 1", "committed 1 of 2", "committed 1 of 2");
  }

  @Test
  void aClientThatPausesKeepsItsLoopWhileOthersCommit() {
    MemoryConnection slow = proxy.connect();
    MemoryConnection quick = proxy.connect();
    for (int i = 0; i < 3; i++) {
      lose(slow, "k");
      win(quick, "k");
      pass(700);
    }
    win(slow, "k");
    assertThat(ends()).containsOnly("committed 1", "committed 4");
    assertThat(attemptsOfCommits()).isEqualTo(7);
    assertThat(wastedMillis()).isEqualTo(2100);
  }

  @Test
  void aLoopThatNeverReturnsToItsConnectionCountsTowardsTheCommitOnAnother() {
    lose(proxy.connect(), "k");
    pass(30);
    win(proxy.connect(), "k");
    assertThat(ends()).containsExactly("unknown 1", "committed 1 of 2");
    assertThat(wastedMillis()).isEqualTo(30);
  }

  @ParameterizedTest
  @CsvSource({"b:1, PING", "a:2, CLIENT SETNAME other", "a:2, SELECT 1"})
  void anotherClientOrDatabaseIsNoRetry(String address, String setUp) {
    MemoryConnection loser = proxy.connectFrom("a:1");
    lose(loser, "k");
    loser.engine.onClientClosed();
    MemoryConnection other = proxy.connectFrom(address);
    other.call(setUp);
    win(other, "k");
    assertThat(ends()).containsExactly("abandoned 1");
  }

  @Test
  void aTraceparentCarriesALoopAcrossConnectionsAndKeepsOthersOut() {
    MemoryConnection first = proxy.connect();
    MemoryConnection second = proxy.connect();
    lose(traced(first, 1), "k");
    lose(traced(second, 2), "k");
    lose(traced(second, 1), "k");
    lose(second, "k");
    win(traced(first, 1), "k");
    assertThat(ends()).containsExactlyInAnyOrder("committed 4", "abandoned 1");
  }

  @Test
  void aRetryThatFindsNothingToDoEndsItsLoop() {
    MemoryConnection client = proxy.connect();
    lose(client, "k");
    client.call("WATCH k, GET k, UNWATCH");
    win(client, "k");
    assertThat(ends()).containsExactly("withdrawn 2");
    assertThat(attemptsOfCommits()).isEqualTo(1);
  }

  @Test
  void anUnwatchOnACalmKeyIsNoAttempt() {
    MemoryConnection client = proxy.connect();
    win(client, "k");
    client.call("WATCH k, UNWATCH");
    win(client, "k");
    assertThat(ends()).isEmpty();
    assertThat(proxy.reported(Withdrawal.class)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"UNWATCH, UNWATCH", "'MULTI, DISCARD', DISCARD"})
  void anAttemptThatIsWithdrawnAfterItsKeyChangedCountsButIsNoConflict(String commands, Way way) {
    MemoryConnection client = proxy.connect();
    client.call("WATCH k, GET k");
    pass(4);
    proxy.connect().call("SET k 1");
    client.call(commands);
    pass(6);
    win(client, "k");
    assertThat(ends()).containsExactly("committed 2");
    assertThat(wastedMillis()).isEqualTo(10);
    assertThat(proxy.reported(Withdrawal.class)).map(Withdrawal::way).containsExactly(way);
    assertThat(numbers()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aRetryWhoseConnectionClosesIsNotGivenUp(boolean reconnects) {
    MemoryConnection client = proxy.connect();
    lose(client, "k");
    client.call("WATCH k, GET k");
    client.engine.onClientClosed();
    if (reconnects) {
      win(proxy.connect(), "k");
    }
    assertThat(ends()).containsExactly(reconnects ? "committed 3" : "withdrawn 2");
  }

  @Test
  void aWaitForATurnIsNeitherAPauseNorWaste() {
    proxy.takeTurns = List.of(new Glob("k"));
    proxy.turnWait = Duration.ofSeconds(3);
    MemoryConnection client = proxy.connect();
    lose(client, "k");
    lose(client, "k");
    MemoryConnection holder = proxy.connectFrom("elsewhere:1");
    holder.call("WATCH k");
    pass(1990);
    MemoryConnection next = proxy.connectFrom("elsewhere:2");
    lose(holder, "k");
    next.call("WATCH k");
    assertThat(client.call("WATCH k")).isEmpty();
    pass(15);
    next.call("UNWATCH");
    assertThat(client.transaction("SET k 1")).isEqualTo(COMMITTED);
    assertThat(ends()).contains("committed 3");
    assertThat(proxy.reported(LoopEnd.class))
        .filteredOn(end -> end.result() == Result.COMMITTED)
        .map(end -> end.wastedNanos() / 1_000_000)
        .containsExactly(1990L);
  }

  enum Connections {
    OWN,
    LAST_RETURNED,
    FIRST_RETURNED,
    NEW
  }

  /** Eight callers take steps in random order, with pauses, for longer than a loop may wait. */
  @ParameterizedTest
  @EnumSource(Connections.class)
  void racersThatAllCommitAreCountedExactly(Connections connections) {
    Random random = new Random(connections.ordinal());
    Deque<MemoryConnection> pool = new ArrayDeque<>();
    MemoryConnection[] inUse = new MemoryConnection[8];
    boolean[] watching = new boolean[8];
    int[] orders = {6, 6, 6, 6, 12, 12, 12, 30};
    int attempts = 0;
    for (int left = 90; left > 0; pass(random.nextInt(20))) {
      int caller = random.nextInt(8);
      if (watching[caller]) {
        attempts++;
        int committed = inUse[caller].transaction("SET k 1").equals(COMMITTED) ? 1 : 0;
        orders[caller] -= committed;
        left -= committed;
        watching[caller] = false;
        switch (connections) {
          case OWN -> {}
          case LAST_RETURNED -> pool.addFirst(inUse[caller]);
          case FIRST_RETURNED -> pool.addLast(inUse[caller]);
          case NEW -> inUse[caller].engine.onClientClosed();
        }
      } else if (orders[caller] > 0) {
        if (connections != Connections.OWN || inUse[caller] == null) {
          inUse[caller] = pool.isEmpty() ? proxy.connect() : pool.remove();
        }
        inUse[caller].call("WATCH k, GET k");
        watching[caller] = true;
      }
    }
    assertThat(ends()).noneMatch(end -> end.startsWith("abandoned"));
    assertThat(attemptsOfCommits()).isEqualTo(attempts).isGreaterThan(180);
  }

  private MemoryConnection traced(MemoryConnection client, int trace) {
    client.call("ECHO 00-%032x-00f067aa0ba902b7-01".formatted(trace));
    return client;
  }

  private void lose(MemoryConnection client, String keys) {
    client.call("WATCH " + keys + ", GET " + keys.split(" ", -1)[0]);
    proxy.redis.write(keys.split(" ", -1)[0]);
    assertThat(client.transaction("SET k 1")).isEqualTo(NIL);
  }

  private void win(MemoryConnection client, String keys) {
    client.call("WATCH " + keys + ", GET " + keys.split(" ", -1)[0]);
    assertThat(client.transaction("SET k 1")).isEqualTo(COMMITTED);
  }

  private void pass(int millis) {
    proxy.pass(Duration.ofMillis(millis));
  }

  /**
   * Each loop's result and linked attempts, and for a commit all that it counts if that is more.
   */
  private List<String> ends() {
    pass(5000);
    return proxy.reported(LoopEnd.class).stream().map(RetryLoopsTest::describe).toList();
  }

  private static String describe(LoopEnd end) {
    boolean more = end.result() == Result.COMMITTED && end.attempts() > end.last().number();
    return end.result().name().toLowerCase(Locale.ROOT)
        + (" " + end.last().number())
        + (more ? " of " + end.attempts() : "");
  }

  private List<Integer> numbers() {
    return proxy.reported(Conflict.class).stream().map(nil -> nil.attempt().number()).toList();
  }

  private int attemptsOfCommits() {
    return Collections.frequency(proxy.events, Count.FIRST_TRY_COMMIT)
        + proxy.reported(LoopEnd.class).stream()
            .filter(end -> end.result() == Result.COMMITTED)
            .mapToInt(LoopEnd::attempts)
            .sum();
  }

  private long wastedMillis() {
    return proxy.reported(LoopEnd.class).stream().mapToLong(LoopEnd::wastedNanos).sum() / 1_000_000;
  }
}
