package io.nilwatch.orphan;

import static io.nilwatch.Rig.COMMITTED;
import static io.nilwatch.Rig.OK;
import static io.nilwatch.command.Requests.bytes;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.engine.MemoryConnection;
import io.nilwatch.engine.MemoryProxy;
import io.nilwatch.kit.RawClient;
import java.util.Arrays;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a new connection may send after a window on {@code a} was cut inside {@code MULTI}. */
class OrphanGateTest {
  private static final String REFUSED = "-EXECABORT Transaction discarded by nilwatch";
  private static final int READ = 64 * 1024;

  @RegisterExtension final MemoryProxy proxy = new MemoryProxy();
  private MemoryConnection client;

  @BeforeEach
  void cut() {
    MemoryConnection first = proxy.connect();
    first.call("WATCH a, MULTI");
    first.engine.onServerClosed();
    proxy.serve();
    client = proxy.connect();
  }

  /** In pieces, as a socket would deliver it. A word such as 400K is a value of that size. */
  private void stream(String command) {
    String encoded =
        RawClient.encode(
            Arrays.stream(command.split(" "))
                .map(
                    word ->
                        word.matches("\\d+K")
                            ? "x".repeat(1024 * Integer.parseInt(word.replace("K", "")))
                            : word)
                .toArray(String[]::new));
    for (int at = 0; at < encoded.length(); at += READ) {
      String piece = encoded.substring(at, Math.min(encoded.length(), at + READ));
      client.engine.onClientBytes(bytes(piece), proxy.now());
    }
    proxy.serve();
  }

  @ParameterizedTest
  @CsvSource({
    "b, MSET b 400K a 1, false",
    "b, MSET b 400K c 1, true",
    "b, MSET b 1100K a 1, false",
    "b, SET a 1100K, false",
    "b, SET b 1100K, true",
    "b, PUBLISH news 1100K, true",
    "b, EVAL script 0, false",
    "b, EVAL script 1 b, false",
    "b, SET 9K 1, false",
    "a, EVAL script 0, true",
    "a, MSET b 1100K a 1, true"
  })
  void aTransactionMustWatchEachOfTheOrphansKeysThatItMayName(
      String watched, String command, boolean commits) {
    client.call("WATCH " + watched + ", MULTI");
    stream(command);
    client.toClient.take();
    assertThat(client.call("EXEC")).startsWith(commits ? COMMITTED : REFUSED);
  }

  @ParameterizedTest
  @ValueSource(strings = {"PUBLISH news done", "SPUBLISH news done", "FLUSHALL", "MODULE.WRITE b"})
  void noSideEffectRunsAheadOfTheFirstWrite(String first) {
    assertThat(client.call(first + ", SET a 1, EXEC").lines())
        .hasSize(3)
        .allMatch(line -> line.startsWith(REFUSED));
  }

  @Test
  void readsAndHandshakesAreNotHeld() {
    assertThat(client.call("SELECT 1, PING, GET a")).isEqualTo(OK + "+PONG\r\n$-1\r\n");
  }

  @ParameterizedTest
  @CsvSource({
    "PUBLISH news done, true",
    "EVAL script 1 b, true",
    "EVAL script 0, false",
    "FLUSHALL, false"
  })
  void withNoExecBehindItOnlyWhatMayWriteAnOrphansKeyIsRefused(String command, boolean runs) {
    assertThat(client.call(command)).isEmpty();
    proxy.pass(ofMillis(251));
    assertThat(client.toClient.take()).startsWith(runs ? OK : REFUSED);
  }
}
