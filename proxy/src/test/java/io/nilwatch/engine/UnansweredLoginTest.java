package io.nilwatch.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.session.Credentials;
import io.nilwatch.session.UnobservedReason;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The replies are those of Redis 8.8, which leaves out a wrong password's error. */
class UnansweredLoginTest {
  private static final String PUSH = ">2\r\n+invalidate\r\n_\r\n";
  private static final Duration PAST_PATIENCE = Duration.ofNanos(ReplyGate.LOGIN_PATIENCE + 1);

  @RegisterExtension final MemoryProxy proxy = new MemoryProxy();
  private MemoryConnection client;

  @BeforeEach
  void connect() {
    proxy.answeredByHand = true;
    client = proxy.connect();
    client.exchange("HELLO 3", "%0");
    client.toClient.take();
  }

  @ParameterizedTest
  @ValueSource(strings = {"AUTH ann wrong", "HELLO 3 AUTH ann wrong"})
  void theNextReplyDoesNotPassForThatOfALoginBehindAPush(String login) {
    client.send(login + ", SET k 1");
    client.receive(PUSH);
    assertThat(client.toServer.take()).contains("wrong").doesNotContain("SET");

    proxy.pass(PAST_PATIENCE);
    client.receive("+OK\r\n");
    assertThat(client.toClient.take()).isEqualTo(PUSH + "+OK\r\n");
    assertLoginIsNotBelieved();
    client.send("AUTH ann right");
    assertThat(client.toServer.take()).contains("right");
  }

  @Test
  void norForThatOfALoginInATransaction() {
    client.exchange("MULTI", "+OK");
    client.exchange("AUTH ann wrong", "+QUEUED");
    client.exchange("SET k 1, EXEC", "+QUEUED|*2|+OK");
    assertThat(client.toClient.take()).endsWith("*2\r\n+OK\r\n");
    assertLoginIsNotBelieved();
  }

  @Test
  void aLoginThatIsAnsweredBehindAPushIsFollowed() {
    client.send("AUTH ann right, SET k 1");
    client.receive(PUSH + "+OK\r\n");
    assertThat(client.toServer.take()).contains("SET");
    proxy.pass(PAST_PATIENCE);
    assertLoginIsFollowed();
  }

  @Test
  void soIsOneThatIsOnlySlow() {
    client.receive(PUSH);
    client.send("AUTH ann right, SET k 1");
    proxy.pass(PAST_PATIENCE.multipliedBy(3));
    client.receive("+OK\r\n");
    assertThat(client.toServer.take()).contains("SET");
    assertLoginIsFollowed();
  }

  @Test
  void eachLoginGetsTheWholePatience() {
    client.exchange("AUTH ann old, GET k", "+OK");
    client.receive("_\r\n");
    proxy.pass(PAST_PATIENCE.minusMillis(1));
    client.send("AUTH ann right, SET k 1");
    client.receive(PUSH);
    proxy.pass(PAST_PATIENCE.minusMillis(1));
    client.receive("+OK\r\n");
    assertLoginIsFollowed();
  }

  @Test
  void aNewConnectionsHandshakeIsNotHeld() {
    MemoryConnection fresh = proxy.connect();
    fresh.send("HELLO 3 AUTH ann right, SELECT 1");
    assertThat(fresh.toServer.take()).contains("SELECT");
  }

  private void assertLoginIsNotBelieved() {
    assertThat(client.session().profile().credentials()).isEqualTo(Credentials.NONE);
    assertThat(proxy.reported(UnobservedReason.class))
        .containsExactly(UnobservedReason.UNCOUNTABLE);
  }

  private void assertLoginIsFollowed() {
    assertThat(client.session().profile().credentials()).isEqualTo(new Credentials("ann", "right"));
    assertThat(proxy.reported(UnobservedReason.class)).isEmpty();
  }
}
