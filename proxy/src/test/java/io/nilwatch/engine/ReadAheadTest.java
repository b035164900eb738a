package io.nilwatch.engine;

import static io.nilwatch.Rig.OK;
import static io.nilwatch.Rig.QUEUED;
import static io.nilwatch.command.Requests.bytes;
import static io.nilwatch.engine.MemoryProxy.READ_AHEAD;
import static io.nilwatch.engine.MemoryProxy.RELEASE_AFTER;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.session.UnobservedReason;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A MULTI is held for a parked window, behind a long reply that its client is not reading. */
class ReadAheadTest {
  private static final String PIECE = "x".repeat(32 * 1024);
  private static final int PIECES = 40;
  private static final Duration LONG = Duration.ofSeconds(10);

  @RegisterExtension final MemoryProxy proxy = new MemoryProxy();

  private MemoryConnection held() {
    MemoryConnection client = proxy.connect();
    proxy.answeredByHand = false;
    client.call("WATCH k");
    proxy.pass(RELEASE_AFTER.plusMillis(1));
    proxy.answeredByHand = true;
    client.toClient.full = true;
    client.send("GET big, MULTI");
    client.receive("$" + PIECES * PIECE.length() + "\r\n");
    return client;
  }

  /** Each side sends for as long as it is read. Returns how many pieces of the reply that was. */
  private static int fill(MemoryConnection client) {
    int pieces = 0;
    for (; client.toServer.reading && pieces < PIECES; pieces++) {
      client.receive(PIECE);
    }
    for (int i = 0; client.toClient.reading && i < PIECES; i++) {
      client.send("SET z " + PIECE);
    }
    return pieces;
  }

  @Test
  void aClientThatHasFinishedWritingIsWaitedForWithoutLimit() {
    MemoryConnection client = held();
    client.send("SET z " + PIECE.repeat(4) + ", EXEC");
    client.receive(PIECE.repeat(8));
    proxy.pass(LONG);
    assertThat(client.toServer.reading).isFalse();
    assertThat(client.toClient.reading).isTrue();
    assertThat(proxy.reported(UnobservedReason.class)).isEmpty();
  }

  @Test
  void oneConnectionTakesOnlyItsShareAndAllOnlyTheBudget() {
    List<MemoryConnection> clients = Stream.generate(this::held).limit(3).toList();
    fill(clients.get(0));
    assertThat(proxy.bytesReadAhead()).isBetween(2L * READ_AHEAD, 2L * READ_AHEAD + PIECE.length());
    fill(clients.get(1));
    fill(clients.get(2));
    assertThat(proxy.bytesReadAhead()).isBetween(4L * READ_AHEAD, 5L * READ_AHEAD);
  }

  @Test
  void aSlowReaderHasNotStalled() {
    MemoryConnection client = held();
    fill(client);
    for (int i = 0; i < 5; i++) {
      client.toClient.written.deleteCharAt(0);
      proxy.pass(Duration.ofMillis(900));
    }
    assertThat(proxy.reported(UnobservedReason.class)).isEmpty();
  }

  @Test
  void theBudgetIsGivenBackAsTheClientReads() {
    MemoryConnection client = held();
    client.receive(PIECE.repeat(PIECES) + "\r\n");
    proxy.answeredByHand = false;
    proxy.serve();
    assertThat(proxy.bytesReadAhead()).isGreaterThan(READ_AHEAD);
    client.toClient.take();
    client.engine.onWritabilityChanged();
    proxy.serve();
    assertThat(proxy.bytesReadAhead()).isZero();
  }

  @Test
  void pastBothSharesTheProxyGivesWayAndOwnsTheAbort() {
    MemoryConnection client = held();
    int pieces = fill(client);
    int queued = READ_AHEAD / PIECE.length();
    proxy.pass(LONG);
    assertThat(proxy.reported(UnobservedReason.class)).containsExactly(UnobservedReason.STALLED);
    assertThat(client.toClient.reading).isTrue();
    client.send("EXEC");
    assertThat(client.toServer.take()).contains("aborted-by-nilwatch");
    String error = "-EXECABORT Transaction discarded because of: wrong number of arguments\r\n";
    client.receive(
        PIECE.repeat(PIECES - pieces) + "\r\n" + OK + QUEUED.repeat(queued) + error + OK);
    String why =
        "the proxy stopped following this connection (stalled), and could not check an earlier WATCH";
    assertThat(client.toClient.take())
        .endsWith(
            QUEUED
                + "-EXECABORT Transaction discarded by nilwatch: "
                + why
                + ". Start again.\r\n"
                + OK);
    assertThat(proxy.reported(String.class))
        .contains("nilwatch aborted a transaction on connection 1 from peer: " + why + ".");
  }

  @Test
  void aLongCommandThatIsHeldIsReadNoFurtherForEachReply() {
    MemoryConnection client = proxy.connect();
    client.call("WATCH k");
    proxy.answeredByHand = true;
    client.send("GET big");
    proxy.pass(RELEASE_AFTER.plusMillis(1));
    assertThat(client.toServer.written).isEmpty();
    client.engine.onClientBytes(bytes("*3\r\n$3\r\nSET\r\n$1\r\nz\r\n$99999999\r\n"), proxy.now());
    client.receive("$" + PIECES * PIECE.length() + "\r\n");

    int read = 0;
    for (int i = 0; i < PIECES; i++) {
      for (; client.toClient.reading; read++) {
        client.engine.onClientBytes(bytes(PIECE), proxy.now());
      }
      client.receive(PIECE);
    }
    assertThat(read).isEqualTo(2);

    client.receive("\r\n" + OK + "*0\r\n" + OK);
    assertThat(client.toServer.written).hasSizeGreaterThan(2 * PIECE.length());
    assertThat(client.toClient.reading).isTrue();
  }

  @Test
  void aLoginWaitsForTheEndOfAReplyThatItsClientIsNotReading() {
    MemoryConnection client = proxy.connect();
    client.toClient.full = true;
    client.send("GET big, AUTH wrong");
    client.receive("$" + PIECE.length() + "\r\n");
    assertThat(client.toServer.take()).doesNotContain("AUTH");
    assertThat(client.toServer.reading).isTrue();

    client.receive(PIECE + "\r\n");
    assertThat(client.toServer.take()).contains("AUTH");
  }

  @Test
  void afterAStallABlankLineIsNotGivenAReplyOfTheProxys() {
    MemoryConnection client = proxy.connect();
    client.call("WATCH k");
    proxy.answeredByHand = true;
    client.send("GET big, GET small, ");
    proxy.pass(RELEASE_AFTER.plusMillis(1));
    client.toClient.full = true;
    client.receive("$" + PIECES * PIECE.length() + "\r\n");
    int pieces = fill(client);
    proxy.pass(LONG);
    assertThat(proxy.reported(UnobservedReason.class)).containsExactly(UnobservedReason.STALLED);

    client.receive(PIECE.repeat(PIECES - pieces) + "\r\n");
    client.toClient.take();
    client.receive(":1\r\n" + "+probe\r\n*0\r\n+unwatch\r\n" + "+set\r\n");
    assertThat(client.toClient.take()).isEqualTo(":1\r\n+set\r\n");
  }

  @Test
  void aStalledConnectionGivesItsUnansweredRequestsBackForOthers() {
    MemoryConnection client = proxy.connect();
    proxy.answeredByHand = true;
    client.toClient.full = true;
    client.send("GET big, MULTI" + ", INCR n".repeat(5000));
    client.receive("$" + PIECES * PIECE.length() + "\r\n");
    fill(client);
    assertThat(client.session().backlog().isFull()).isTrue();

    proxy.pass(LONG);
    assertThat(proxy.reported(UnobservedReason.class)).containsExactly(UnobservedReason.STALLED);
    assertThat(client.session().backlog().size()).isZero();
  }

  @Test
  void soDoesOneThatStopsBeingCountedInTheMiddleOfAPipeline() {
    MemoryConnection client = proxy.connect();
    client.exchange("GET a, MONITOR" + ", INCR n".repeat(100), ":1");

    assertThat(proxy.reported(UnobservedReason.class)).containsExactly(UnobservedReason.STREAM);
    assertThat(client.session().backlog().size()).isZero();
  }
}
