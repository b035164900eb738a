package io.nilwatch.session;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.command.Key;
import io.nilwatch.engine.MemoryConnection;
import io.nilwatch.engine.MemoryProxy;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What a session makes of commands and their replies. */
class SessionTest {
  @RegisterExtension final MemoryProxy proxy = new MemoryProxy();
  private final MemoryConnection client = proxy.connect();
  private final Session session = client.session();

  /** A bar stands for CRLF. */
  private void receive(String replies) {
    client.receive((replies + "|").replace("|", "\r\n"));
  }

  private List<String> watched() {
    return session.watches().all().stream()
        .flatMap(window -> window.keys().stream())
        .map(Key::latin1)
        .toList();
  }

  @Test
  void aWatchCountsOnlyOnceItIsAccepted() {
    client.send("WATCH a b, WATCH c, WATCH a d");
    assertThat(watched()).isEmpty();
    receive("+OK|-NOPERM no|+OK");
    assertThat(watched()).containsExactly("a", "b", "d");
  }

  @Test
  void execOrDiscardWithoutMultiKeepsTheWatchButExecabortClearsIt() {
    client.exchange(
        "WATCH a, EXEC, DISCARD", "+OK|-ERR EXEC without MULTI|-ERR DISCARD without MULTI");
    assertThat(watched()).containsExactly("a");
    client.exchange("EXEC", "-EXECABORT Transaction discarded because of: BUSY");
    assertThat(watched()).isEmpty();
  }

  @Test
  void unwatchInsideMultiIsOnlyQueued() {
    client.exchange("WATCH a, MULTI, UNWATCH", "+OK|+OK|+QUEUED");
    assertThat(watched()).containsExactly("a");
    client.exchange("EXEC", "*-1");
    assertThat(watched()).isEmpty();
    assertThat(session.isInMulti()).isFalse();
  }

  @Test
  void theServersWordsDecideWhetherANestedWatchFailsTheTransaction() {
    client.exchange("MULTI, WATCH a", "+OK|-ERR WATCH inside MULTI is not allowed");
    assertThat(session.hasFailedTransaction()).isFalse();
    client.exchange("WATCH a", "-ERR Command not allowed inside a transaction");
    assertThat(session.hasFailedTransaction()).isTrue();
  }

  @Test
  void queuedSettingsApplyWithTheirElementOfExec() {
    client.exchange(
        "MULTI, GET a, SELECT 3, SELECT 99, HELLO 3", "+OK|+QUEUED|+QUEUED|+QUEUED|+QUEUED");
    assertThat(session.profile().database()).isZero();
    client.exchange("EXEC", "*4|*1|:1|+OK|-ERR DB index is out of range|%1|+proto|:3");
    assertThat(session.profile().database()).isEqualTo(3);
    assertThat(session.profile().isResp3()).isTrue();
  }

  @Test
  void resetDropsEverything() {
    client.exchange("HELLO 3 AUTH ann pw SETNAME app, SELECT 2, WATCH a, MULTI", "%0|+OK|+OK|+OK");
    assertThat(session.profile().credentials()).isEqualTo(new Credentials("ann", "pw"));
    assertThat(session.profile().client().name()).isEqualTo("app");
    client.exchange("RESET", "+RESET");
    assertThat(watched()).isEmpty();
    assertThat(session.profile().credentials()).isEqualTo(Credentials.NONE);
    assertThat(session.profile().database()).isZero();
    assertThat(session.acceptsInjection()).isTrue();
  }

  @Test
  void aWindowKnowsWhenItSpansDatabases() {
    client.exchange("WATCH a, SELECT 1", "+OK|+OK");
    assertThat(session.watches().live().isSessionOf(session.profile())).isFalse();
    client.exchange("SELECT 0", "+OK");
    assertThat(session.watches().live().isSessionOf(session.profile())).isTrue();
    client.exchange("SELECT 1, WATCH b, SELECT 0", "+OK|+OK|+OK");
    assertThat(session.watches().live().isSessionOf(session.profile())).isFalse();
  }

  @Test
  void subscribingIsAnsweredOncePerChannelAmongMessages() {
    client.send("SUBSCRIBE a b, PING, UNSUBSCRIBE, WATCH k");
    receive(
        "*3|$9|subscribe|$1|a|:1|*3|$7|message|$1|a|$1|x|*3|$9|subscribe|$1|b|:2|*2|$4|pong|$0|");
    receive("*3|$11|unsubscribe|$1|a|:1|*3|$11|unsubscribe|$1|b|:0|+OK");
    assertThat(watched()).containsExactly("k");
    assertThat(session.acceptsInjection()).isTrue();
  }

  @Test
  void silencedCommandsExpectNoReply() {
    client.exchange(
        "CLIENT REPLY SKIP, , GET a, CLIENT REPLY OFF, GET b, CLIENT REPLY ON, WATCH k",
        "$-1|+OK|+OK");
    assertThat(watched()).containsExactly("k");
    assertThat(session.backlog().isEmpty()).isTrue();
  }

  @Test
  void aRefusedClientReplyCannotBeToldApartSoTheSessionIsUnobserved() {
    client.exchange("CLIENT REPLY SKIP, GET a, GET b", "-WRONGTYPE only GET gets this");
    assertThat(session.isUnobserved()).isFalse();
    client.exchange("CLIENT REPLY SKIP, GET a, GET b", "-NOPERM no");
    assertThat(session.isUnobserved()).isTrue();
  }

  @Test
  void nothingIsInjectedBetweenAOneShotCommandAndItsTarget() {
    client.exchange("CLIENT CACHING yes, CLIENT ID", "+OK|:4");
    assertThat(session.acceptsInjection()).isFalse();
    client.exchange("GET a", "$-1");
    assertThat(session.acceptsInjection()).isTrue();
  }

  @Test
  void aPipelineOfPlainCommandsNeverFillsTheBacklog() {
    for (int i = 0; i < 50_000; i++) {
      client.send("SET k v");
    }
    assertThat(session.backlog().isFull()).isFalse();
    client.send("WATCH a");
    receive("+OK|".repeat(50_000) + "+OK");
    assertThat(watched()).containsExactly("a");
  }
}
