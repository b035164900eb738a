package io.nilwatch.engine;

import static io.nilwatch.Rig.COMMITTED;
import static io.nilwatch.Rig.NIL;
import static io.nilwatch.Rig.OK;
import static io.nilwatch.Rig.QUEUED;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.event.CloseCause;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The ways in which a connection ends. */
class ConnectionStateTest {
  @RegisterExtension final MemoryProxy proxy = new MemoryProxy();
  private final MemoryConnection client = proxy.connect();

  private void assertClosedBy(CloseCause cause) {
    proxy.serve();
    assertThat(client.toClient.closed).isTrue();
    assertThat(proxy.reported(CloseCause.class)).containsExactly(cause);
  }

  @ParameterizedTest
  @EnumSource
  void noStateCanBeReturnedTo(ConnectionState from) {
    for (ConnectionState wanted : ConnectionState.values()) {
      ConnectionState next = from.toward(wanted);
      assertThat(next.toward(from)).isEqualTo(next);
    }
  }

  @Test
  void aSparedConnectionIsServedUntilItHasHadOneTransaction() {
    client.engine.spare();
    assertThat(client.call("SET a 1") + client.call("WATCH k")).isEqualTo(OK + OK);
    assertThat(client.transaction("SET k 1")).isEqualTo(COMMITTED);
    assertClosedBy(CloseCause.SHUTDOWN);
  }

  @Test
  void aDrainDeliversWhatIsOwedAndRunsNothingMore() {
    client.send("WATCH k, MULTI, SET k 1, EXEC");
    client.engine.drain();
    assertThat(client.call("SET late 1")).isEqualTo(OK + OK + QUEUED + COMMITTED);
    assertClosedBy(CloseCause.SHUTDOWN);
    assertThat(proxy.redis.writesTo("late")).isZero();
    assertThat(proxy.windows().isInUse()).isFalse();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aDrainWaitsForAParkedWindowWhichStaysGuarded(boolean written) {
    client.call("WATCH k");
    proxy.pass(Duration.ofSeconds(2));
    assertThat(proxy.sides).hasSize(1);
    client.engine.drain();
    proxy.pass(Duration.ofHours(1));
    proxy.redis.write(written ? "k" : "other");
    assertThat(client.transaction("SET k 1")).isEqualTo(written ? NIL : COMMITTED);
    assertClosedBy(CloseCause.SHUTDOWN);
  }

  @Test
  void aCutDeliversWhatIsOwedAndOrphansTheWindow() {
    client.send("WATCH k, MULTI, SET k 1");
    client.engine.cut(CloseCause.SHUTDOWN);
    assertThat(client.call("EXEC")).isEqualTo(OK + OK + QUEUED);
    assertClosedBy(CloseCause.SHUTDOWN);
    assertThat(proxy.redis.writesTo("k")).isZero();
    assertThat(proxy.windows().isInUse()).isTrue();
  }

  @Test
  void aCutGivesABlockedCommandASecondAndStillPassesOnALateReply() {
    proxy.answeredByHand = true;
    client.send("BLPOP jobs 0");
    client.engine.cut(CloseCause.SHUTDOWN);
    proxy.pass(Duration.ofMillis(999));
    assertThat(client.toServer.outputEnded).isFalse();
    proxy.pass(Duration.ofMillis(2));
    assertThat(client.toServer.outputEnded).isTrue();
    client.receive(NIL);
    client.engine.onServerClosed();
    assertThat(client.toClient.take()).isEqualTo(NIL);
    assertClosedBy(CloseCause.SHUTDOWN);
  }

  @Test
  void commandsThatAreHeldWhenTheClientHalfClosesStillGoOut() {
    client.call("WATCH k");
    proxy.pass(Duration.ofSeconds(2));
    client.send("MULTI, SET k 1, EXEC");
    client.engine.onClientInputEnded();
    assertThat(client.toServer.outputEnded).isFalse();
    proxy.serve();
    assertThat(client.toServer.outputEnded).isTrue();
    client.engine.onServerClosed();
    assertThat(client.toClient.take()).isEqualTo(OK + QUEUED + COMMITTED);
    assertClosedBy(CloseCause.CLIENT_CLOSED);
  }
}
