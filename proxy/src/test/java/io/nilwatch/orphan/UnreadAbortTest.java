package io.nilwatch.orphan;

import static io.nilwatch.Rig.COMMITTED;
import static io.nilwatch.Rig.NIL;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.command.Key;
import io.nilwatch.engine.MemoryConnection;
import io.nilwatch.engine.MemoryProxy;
import java.util.Arrays;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How long a window stays counted after an abort that its client may not have read. */
class UnreadAbortTest {
  @RegisterExtension final MemoryProxy proxy = new MemoryProxy();
  private MemoryConnection client;

  @BeforeEach
  void connect() {
    client = proxy.connect();
  }

  private void lose(String key) {
    client.call("WATCH " + key);
    proxy.redis.write(key);
    assertThat(client.call("MULTI, SET " + key + " 1, EXEC")).endsWith(NIL);
  }

  private boolean isCounted(String key) {
    return Arrays.stream(proxy.windows().leftovers(true).marks())
        .anyMatch(mark -> mark == KeyMark.of(Key.utf8(key), 0));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"PING", "UNWATCH", "MULTI, SET m 1, EXEC", "WATCH m, MULTI, SET m 1, EXEC"})
  void whatCouldBePipelinedShowsNothing(String next) {
    lose("n");
    client.call(next);
    client.call("PING");
    assertThat(isCounted("n")).isTrue();
    assertThat(proxy.windows().isInUse()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(strings = {"UNWATCH", "MULTI, SET n 1, EXEC"})
  void waitingForALaterWatchShowsThatItWasRead(String end) {
    lose("n");
    client.call("WATCH n");
    client.call(end);
    assertThat(proxy.windows().leftovers(true))
        .usingRecursiveComparison()
        .isEqualTo(Leftovers.NONE);
  }

  @Test
  void aLaterWatchWhoseReplyHasNotLeftShowsNothing() {
    lose("n");
    client.toClient.stalled = true;
    client.call("WATCH m");
    client.transaction("SET m 1");
    client.toClient.stalled = false;
    proxy.serve();
    assertThat(isCounted("n")).isTrue();
  }

  @Test
  void onlyTheLatestAbortIsCountedAndOnlyUntilItsOwnTimeout() {
    lose("m");
    proxy.pass(ofSeconds(30));
    lose("n");
    assertThat(isCounted("m")).isFalse();
    proxy.pass(ofSeconds(39));
    assertThat(isCounted("n")).isTrue();
    proxy.pass(ofSeconds(2));
    assertThat(proxy.windows().leftovers(true))
        .usingRecursiveComparison()
        .isEqualTo(Leftovers.NONE);
  }

  @Test
  void anErrorIsAnAbortToo() {
    proxy.answeredByHand = true;
    client.exchange("WATCH n, MULTI, SET n 1, EXEC", "+OK|+OK|-OOM full|-EXECABORT errors");
    proxy.serve();
    assertThat(isCounted("n")).isTrue();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aShutdownOrphansItUnlessTheClientClosesItsEnd(boolean closes) {
    lose("n");
    client.engine.drain();
    if (closes) {
      client.engine.onClientInputEnded();
    }
    proxy.serve();
    assertThat(client.toClient.closed).isTrue();
    assertThat(proxy.connect().transaction("SET n 1"))
        .startsWith(closes ? COMMITTED : "-EXECABORT");
  }

  @Test
  void aNilOfTheProxysThatGoesOutAtOnceTimesOutToo() {
    MemoryConnection doomed = proxy.connect();
    doomed.call("WATCH k, SET k own");
    proxy.pass(MemoryProxy.RELEASE_AFTER.plusMillis(1));
    doomed.toClient.onSentAtOnce = doomed.engine::onRepliesSent;

    assertThat(doomed.transaction("SET k 1")).isEqualTo(NIL);
    assertThat(proxy.windows().isInUse()).isTrue();
    proxy.pass(proxy.orphanTimeout.plusMillis(1));
    assertThat(proxy.windows().isInUse()).isFalse();
  }
}
