package io.nilwatch.turn;

import static io.nilwatch.Rig.OK;
import static io.nilwatch.turn.Racers.HELD;
import static io.nilwatch.turn.Racers.commit;
import static io.nilwatch.turn.Racers.heat;
import static io.nilwatch.turn.Racers.takingTurns;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.engine.MemoryConnection;
import io.nilwatch.engine.MemoryProxy;
import io.nilwatch.event.Event;
import io.nilwatch.transport.Listener;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TurnsAcrossSidecarsTest {
  @RegisterExtension private final MemoryProxy a = takingTurns("*");
  @RegisterExtension private final MemoryProxy b = takingTurns("*");

  private final List<Member> members = List.of(new Member(a), new Member(b));
  private final Queue<Runnable> published = new ArrayDeque<>();
  private boolean delivering = true;
  private int sent;

  /** One end of a channel that delivers everything to all, in one order. */
  private final class Member implements TurnChannel {
    final UUID id = UUID.randomUUID();
    Listener listener;
    boolean dead;

    Member(MemoryProxy proxy) {
      proxy.turnChannel = this;
      proxy.connect();
    }

    @Override
    public void listen(Listener told) {
      listener = told;
    }

    @Override
    public void send(long batch, List<TurnMessage> messages) {
      sent++;
      if (!dead) {
        published.add(
            () ->
                members.forEach(
                    member -> {
                      if (member.equals(this)) {
                        listener.onEcho(batch);
                      } else {
                        member.listener.onHeard(id, messages);
                      }
                    }));
      }
    }

    @Override
    public long digestSeed() {
      return 7;
    }
  }

  private void deliver() {
    while (delivering && !published.isEmpty()) {
      published.remove().run();
      a.serve();
      b.serve();
    }
  }

  private void pass(int millis) {
    for (int i = 0; i < millis; i++) {
      a.pass(Duration.ofMillis(1));
      b.pass(Duration.ofMillis(1));
      deliver();
    }
  }

  private MemoryConnection watch(MemoryProxy proxy, String expected) {
    MemoryConnection client = proxy.connect();
    String reply = client.call("WATCH k");
    deliver();
    assertThat(reply + client.toClient.take()).isEqualTo(expected);
    return client;
  }

  private void finish(MemoryConnection holder) {
    commit(holder, "k");
    deliver();
  }

  @Test
  void aCalmKeySendsNothing() {
    finish(watch(a, OK));
    heat(a, "k");
    pass(3000);
    assertThat(sent).isZero();
  }

  @Test
  void theTurnPassesInOneOrderAndASidecarWithNoNilJoinsIn() {
    heat(a, "k");
    MemoryConnection holder = watch(a, OK);
    List<MemoryConnection> queue =
        new ArrayList<>(List.of(watch(b, HELD), watch(a, HELD), watch(b, HELD)));
    assertThat(b.turns().views(1))
        .singleElement()
        .matches(view -> view.held() && view.holder() == null)
        .matches(view -> view.waitingHere() == 2 && view.waitingElsewhere() == 1);
    while (!queue.isEmpty()) {
      finish(holder);
      holder = queue.remove(0);
      assertThat(holder.toClient.take()).isEqualTo(OK);
      assertThat(queue).allMatch(behind -> behind.toClient.take().isEmpty());
    }
  }

  @Test
  void theFleetIsToldAsTheExecGoesOutAndAWaiterOnTheSameSidecarNeedsNoEcho() {
    heat(a, "k");
    MemoryConnection holder = watch(a, OK);
    MemoryConnection near = watch(a, HELD);
    MemoryConnection far = watch(b, HELD);
    commit(holder, "k");
    assertThat(near.toClient.take()).isEqualTo(OK);
    deliver();
    assertThat(far.toClient.take()).isEqualTo(HELD);
    a.answeredByHand = true;
    assertThat(near.call("MULTI, SET k 1, EXEC")).isEqualTo(HELD);
    deliver();
    assertThat(far.toClient.take()).isEqualTo(OK);
  }

  @Test
  void aTurnInALongQueueTakesOneMessageAndEverybodyIsServed() {
    heat(a, "k");
    Queue<MemoryConnection> queue = new ArrayDeque<>(List.of(watch(a, OK)));
    for (int i = 0; i < 16; i++) {
      queue.add(watch(i % 2 == 0 ? b : a, HELD));
    }
    sent = 0;
    queue.addAll(List.of(watch(a, HELD), watch(b, HELD)));
    assertThat(sent).isZero();
    finish(queue.remove());
    for (MemoryConnection next : queue) {
      assertThat(next.toClient.take()).isEqualTo(OK);
      finish(next);
    }
    assertThat(sent).isEqualTo(19);
  }

  @Test
  void aSidecarThatDiesCostsOneWaitHoweverManyOfItsClientsWereAhead() {
    heat(a, "k");
    watch(a, OK);
    for (int i = 0; i < 5; i++) {
      watch(a, HELD);
    }
    MemoryConnection next = watch(b, HELD);
    members.get(0).dead = true;
    pass(60);
    assertThat(next.toClient.take()).isEqualTo(HELD);
    pass(20);
    assertThat(next.toClient.take()).isEqualTo(OK);
  }

  @Test
  void withoutTheFleetTurnsAreTakenInsideEachSidecarUntilItIsBack() {
    heat(a, "k");
    heat(b, "k");
    delivering = false;
    MemoryConnection first = watch(a, HELD);
    MemoryConnection second = watch(a, HELD);
    MemoryConnection other = watch(b, HELD);
    pass(110);
    assertThat(first.toClient.take() + other.toClient.take()).isEqualTo(OK + OK);
    assertThat(second.toClient.take()).isEqualTo(HELD);
    finish(first);
    assertThat(second.toClient.take()).isEqualTo(OK);
    finish(second);
    finish(other);
    finish(watch(a, OK));
    assertThat(a.events).contains(new Event.TurnsShared(false));

    pass(300);
    delivering = true;
    deliver();
    finish(watch(a, OK));
    finish(watch(b, OK));
    watch(a, OK);
    watch(b, HELD);
  }

  @Test
  void theLatestPauseHoldsSoThatAllResumeTogether() {
    heat(a, "k");
    long key = a.turns().hotKeys.all().iterator().next().digest;
    for (long seconds : List.of(32L, 2L)) {
      members
          .get(1)
          .send(0, List.of(new TurnMessage.Pause(key, TimeUnit.SECONDS.toNanos(seconds))));
      deliver();
    }
    assertThat(a.turns().views(1).get(0).pausedForNanos())
        .isBetween(1_900_000_000L, 2_000_000_000L);
  }

  @ParameterizedTest
  @CsvSource({"4, false", "50, true"})
  void aSidecarThatIsCutOffPausesOnlyIfNearlyAllTurnsGetNil(int oneCommitIn, boolean pauses) {
    heat(a, "k");
    members.get(0).listener.onUnsent();
    members.get(0).dead = true;
    MemoryConnection holder = watch(a, OK);
    for (int i = 1; i < 600 && a.reported(Event.TurnsPaused.class).isEmpty(); i++) {
      MemoryConnection next = watch(a, HELD);
      a.pass(Duration.ofMillis(10));
      if (i % oneCommitIn != 0) {
        a.redis.write("k");
      }
      holder.transaction("SET k 1");
      holder.engine.onClientClosed();
      holder = next;
    }
    assertThat(!a.reported(Event.TurnsPaused.class).isEmpty()).isEqualTo(pauses);
  }

  @Test
  void aPauseHoldsForAll() {
    heat(a, "k");
    MemoryConnection holder = watch(a, OK);
    for (int i = 0; i < 50 && b.reported(Event.TurnsPaused.class).isEmpty(); i++) {
      MemoryConnection next = watch(i % 2 == 0 ? b : a, HELD);
      pass(10);
      holder.call("UNWATCH");
      deliver();
      holder = next;
    }
    assertThat(a.reported(Event.TurnsPaused.class)).hasSize(1);
    assertThat(b.reported(Event.TurnsPaused.class)).hasSize(1);
    watch(a, OK);
    watch(b, OK);
  }
}
