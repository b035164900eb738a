package io.nilwatch.orphan;

import static io.nilwatch.Rig.COMMITTED;
import static io.nilwatch.Rig.NIL;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.command.Key;
import io.nilwatch.engine.MemoryConnection;
import io.nilwatch.engine.MemoryProxy;
import io.nilwatch.event.Event.Count;
import io.nilwatch.rules.Action;
import io.nilwatch.rules.Rule;
import io.nilwatch.session.Health;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** When a window is an orphan, and for how long. The timeout is 40 s. */
class OrphansTest {
  private static final String REFUSED = "-EXECABORT Transaction discarded by nilwatch";

  @RegisterExtension final MemoryProxy proxy = new MemoryProxy();

  private void dropAfter(String commands, Duration pause) {
    MemoryConnection client = proxy.connect();
    client.call(commands);
    proxy.pass(pause);
    client.engine.onServerClosed();
    proxy.serve();
    assertThat(client.toClient.closed).isTrue();
  }

  private String newcomer() {
    return proxy.connect().transaction("SET n 1");
  }

  private void assertLastsFor(int seconds) {
    proxy.pass(ofSeconds(seconds - 2));
    assertThat(newcomer()).startsWith(REFUSED);
    proxy.pass(ofSeconds(4));
    assertThat(newcomer()).isEqualTo(COMMITTED);
    assertThat(proxy.reported(String.class)).anyMatch(line -> line.contains("have timed out"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aWindowIsOrphanedUntilTheTimeoutEvenIfReleased(boolean released) {
    dropAfter("WATCH n", ofSeconds(released ? 2 : 0));
    assertThat(proxy.events.contains(Count.WINDOW_RELEASED)).isEqualTo(released);
    assertLastsFor(40);
  }

  @Test
  void aGuardedTransactionEndsTheDoubtEvenIfItsRepliesCannotBeCounted() {
    dropAfter("WATCH n", Duration.ZERO);
    proxy.answeredByHand = true;
    MemoryConnection client = proxy.connect();
    client.exchange("WATCH n, MULTI, AUTH ann pw, EXEC", "+OK|+OK");
    client.receive("+QUEUED\r\n");
    client.receive("*1\r\n+OK\r\n");
    assertThat(client.session().isUnobserved()).isTrue();
    client.toServer.take();

    client.send("WATCH n, MULTI, EXEC");
    assertThat(client.toServer.take()).endsWith("*1\r\n$4\r\nEXEC\r\n");
  }

  @ParameterizedTest
  @EnumSource(names = {"DOWN", "LOADING"})
  void theTimeRunsOnlyWhileAServerServes(Health outage) {
    dropAfter("WATCH n", Duration.ZERO);
    proxy.pass(ofSeconds(30));
    proxy.health = outage;
    proxy.pass(Duration.ofHours(1));
    proxy.health = Health.SERVING;
    assertLastsFor(40);
  }

  @Test
  void aServerThatWillNotSayIsTakenToServeOnceItHasQueuedAWrite() {
    proxy.health = Health.UNPROVEN;
    dropAfter("WATCH n", Duration.ZERO);
    proxy.pass(Duration.ofHours(1));
    assertThat(newcomer()).startsWith(REFUSED);
    assertLastsFor(40);
  }

  @Test
  void aNodeThatIsLoadingIsNotReplacedByTheOthers() {
    proxy.health = Health.LOADING;
    proxy.otherNodesAnswer = true;
    dropAfter("WATCH n", Duration.ZERO);
    proxy.pass(Duration.ofHours(1));
    assertThat(newcomer()).startsWith(REFUSED);
  }

  @Test
  void aLaterCutDoesNotRenewAnEarlierOne() {
    dropAfter("WATCH n", Duration.ZERO);
    for (int i = 0; i < 90; i++) {
      dropAfter("WATCH other", ofMillis(500));
    }
    assertThat(newcomer()).isEqualTo(COMMITTED);
  }

  @Test
  void aNodeThatStaysDownWhileOthersAnswerGetsAMinuteForItsFailover() {
    proxy.health = Health.DOWN;
    proxy.otherNodesAnswer = true;
    dropAfter("WATCH n", Duration.ZERO);
    assertLastsFor(60 + 40);
  }

  @Test
  void aTimeoutOfZeroTurnsItOff() {
    proxy.orphanTimeout = Duration.ZERO;
    dropAfter("WATCH n", Duration.ZERO);
    assertThat(newcomer()).isEqualTo(COMMITTED);
  }

  @Test
  void aWindowIsCountedFromBeforeItsWatchIsAnsweredUntilItsLastReplyIsWithTheSocket() {
    MemoryConnection client = proxy.connect();
    client.send("WATCH n");
    assertThat(proxy.windows().isInUse()).isTrue();
    proxy.serve();
    client.toClient.stalled = true;
    assertThat(client.transaction("SET n 1")).isEqualTo(COMMITTED);
    assertThat(proxy.windows().isInUse()).isTrue();
    client.toClient.stalled = false;
    proxy.serve();
    assertThat(proxy.windows().leftovers(true))
        .usingRecursiveComparison()
        .isEqualTo(Leftovers.NONE);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anEndedWindowIsOrphanedOnlyIfItsLastReplyNeverLeaves(boolean leaves) {
    MemoryConnection client = proxy.connect();
    client.call("WATCH n");
    client.toClient.stalled = true;
    client.transaction("SET n 1");
    client.engine.onServerClosed();
    proxy.serve();
    client.toClient.stalled = !leaves;
    proxy.serve();
    client.engine.onClientClosed();
    proxy.serve();
    assertThat(newcomer()).startsWith(leaves ? COMMITTED : REFUSED);
  }

  @Test
  void aWindowThatGrowsAfterTheReconnectStillLacksItsFirstKey() {
    dropAfter("WATCH from", Duration.ZERO);
    MemoryConnection client = proxy.connect();
    client.call("WATCH to");
    assertThat(client.transaction("SET from 0, SET to 1")).startsWith(REFUSED);
  }

  @Test
  void aSuccessorThatLooksAfterEachCutHasRoomForEveryKey() {
    proxy.connect();
    WindowTable predecessor = WindowTable.inMemory();
    Leftovers taken = Leftovers.NONE;
    for (int i = 1; i <= 100; i++) {
      predecessor.setOrphaned(predecessor.list(KeyMark.of(new Key(i < 100 ? "k" + i : "n"), 0)));
      Leftovers left = predecessor.leftovers(false);
      proxy.orphans().adopt(left.since(taken), true);
      taken = left;
    }
    dropAfter("WATCH own", Duration.ZERO);
    assertThat(newcomer()).startsWith(REFUSED);
    assertThat(proxy.connect().transaction("SET own 1")).startsWith(REFUSED);
  }

  @Test
  void aKeyThatAPredecessorCutsAgainIsTakenOverAgain() {
    Leftovers earlier = new Leftovers(1, 0, new long[] {7}, null);
    assertThat(new Leftovers(3, 0, new long[] {7, 8, 7}, null).since(earlier).marks())
        .containsExactlyInAnyOrder(7, 8);
  }

  @Test
  void aWriteLooksAtTheOldestOrphanOfItsKeyAlone() {
    proxy.connect();
    Set<Integer> asked = new HashSet<>();
    for (int i = 0; i < 100; i++) {
      int orphan = i;
      Predicate<Key> watchedAll =
          key -> {
            asked.add(orphan);
            return true;
          };
      proxy.orphans().adopt(new Leftovers(0, 1, new long[0], watchedAll), true);
    }
    proxy.pass(ofMillis(1));
    assertThat(newcomer()).startsWith(REFUSED);
    assertThat(proxy.connect().call("SET n 1, EXEC")).startsWith(REFUSED);
    assertThat(asked).containsExactly(0);
  }

  @Test
  void anEnforcedLostWatchKeepsItsNil() {
    proxy.actions = Map.of(Rule.LOST_WATCH, Action.ENFORCE);
    dropAfter("WATCH n", Duration.ZERO);
    MemoryConnection client = proxy.connect();
    assertThat(client.transaction("SET n 1")).isEqualTo(NIL);
    assertThat(client.transaction("SET n 2")).isEqualTo(COMMITTED);
  }
}
