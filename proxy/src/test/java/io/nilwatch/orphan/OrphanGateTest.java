package io.nilwatch.orphan;

import static io.nilwatch.Rig.COMMITTED;
import static io.nilwatch.Rig.OK;
import static io.nilwatch.command.Requests.bytes;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.engine.MemoryConnection;
import io.nilwatch.engine.MemoryProxy;
import io.nilwatch.event.CloseCause;
import io.nilwatch.kit.RawClient;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a new connection may send after a cut. */
class OrphanGateTest {
  private static final String REFUSED = "-EXECABORT Transaction discarded by nilwatch";
  private static final int READ = 64 * 1024;

  @RegisterExtension final MemoryProxy proxy = new MemoryProxy();

  private void cut(boolean byProxy, String commands) {
    MemoryConnection first = proxy.connect();
    first.call(commands);
    first.engine.close(byProxy ? CloseCause.SHUTDOWN : CloseCause.SERVER_CLOSED);
    proxy.serve();
  }

  /** In pieces, as a socket would deliver it. A word such as 400K is a value of that size. */
  private String stream(MemoryConnection client, String commands) {
    for (String command : commands.split(", ")) {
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
    }
    proxy.serve();
    return client.toClient.take();
  }

  /** The columns say whether it is refused after a cut by Redis, and after one by the proxy. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          MULTI, SET Aa 1                            | true  | true
          MULTI, SET b 1, MSET c 1100K Aa 1          | true  | true
          MULTI, EVAL script 1 Aa                    | true  | true
          WATCH b, MULTI, SET b 1, SET Aa 1          | true  | true
          SELECT 1, WATCH Aa, SELECT 0, MULTI, SET Aa 1 | true | true
          SELECT 1, MULTI, SELECT 0, SET Aa 1        | true  | true
          MULTI, SET b 1                             | false | true
          MULTI, SET BB 1                            | false | true
          MULTI, GET Aa, SET b 1                     | false | true
          MULTI, EVAL script 1 b                     | false | true
          MULTI, FLUSHALL                            | false | true
          SELECT 1, MULTI, SET Aa 1                  | false | true
          MULTI, GET Aa                              | false | false
          WATCH Aa, MULTI, SET Aa 1                  | false | false
          WATCH b, MULTI, GET Aa, MSET b 1100K c 1   | false | false
          WATCH b, MULTI, EVAL script 0              | false | false
          UNWATCH, MULTI, SET Aa 1                   | false | false
          MULTI, DISCARD, MULTI, SET Aa 1            | false | false
          """)
  void onlyWhatTheCutMayHaveLeftUnguardedIsRefused(
      String commands, boolean afterRedisCut, boolean afterProxyCut) {
    for (boolean byProxy : new boolean[] {false, true}) {
      cut(byProxy, "WATCH Aa");
      MemoryConnection client = proxy.connect();
      Arrays.stream(commands.split(", ")).forEach(command -> stream(client, command));
      assertThat(client.call("EXEC"))
          .startsWith((byProxy ? afterProxyCut : afterRedisCut) ? REFUSED : "*");
      assertThat(client.transaction("SET Aa 2")).isEqualTo(COMMITTED);
    }
  }

  /** Whether this proxy saw the cut, or caused it, makes no difference. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          MULTI, SET a 1          | true
          MULTI, SET b 1          | true
          MULTI, GET b            | true
          WATCH b, MULTI, SET b 1 | true
          UNWATCH, MULTI, SET a 1 | false
          """)
  void anAgentsConnectionIsRefusedExactlyIfItWasCutInAWindow(String commands, boolean refused) {
    for (int cuts = 0; cuts < 3; cuts++) {
      for (boolean owner : new boolean[] {false, true}) {
        MemoryConnection client = proxy.connect().withAgent().as(owner ? "cut1" : "cut0");
        client.call(commands);
        assertThat(client.call("EXEC")).startsWith(owner && refused ? REFUSED : "*1");
        assertThat(client.transaction("SET a 2")).isEqualTo(COMMITTED);
      }
      cut(cuts == 1, "WATCH a");
    }
  }

  /** The next transaction is then judged as with no agent. */
  @ParameterizedTest
  @CsvSource({"GET a, l2", "EXEC, l1", "DISCARD, l1"})
  void anAgentsWordEndsWithTheLeaseOrTheTransactionThatWasCut(String last, String next) {
    cut(false, "WATCH a");
    for (String key : new String[] {"a", "b"}) {
      MemoryConnection client = proxy.connect().withAgent();
      client.as("l1 cut1").call("GET a");
      client.as("l1").call(last);
      client.as(next).call("WATCH b, MULTI, SET " + key + " 1");
      assertThat(client.call("EXEC")).startsWith(key.equals("a") ? REFUSED : COMMITTED);
    }
  }

  @Test
  void anIntroductionCountsUntilTheFirstTransactionHasGoneOut() {
    MemoryConnection late = proxy.connect().withAgent();
    late.call("MULTI, SET b 1");
    assertThat(late.as("cut1").call("EXEC")).startsWith(REFUSED);
    MemoryConnection tooLate = proxy.connect().withAgent();
    tooLate.transaction("SET b 1");
    assertThat(tooLate.as("cut1").transaction("SET b 1")).isEqualTo(COMMITTED);
  }

  @Test
  void anAgentTellsWhoseRestOfAMultiItIs() {
    assertThat(proxy.connect().withAgent().as("cut1").call("SET b 1, EXEC").lines())
        .hasSize(2)
        .allMatch(line -> line.startsWith(REFUSED));
    cut(true, "WATCH a, MULTI");
    assertThat(proxy.connect().withAgent().as("cut0").call("SET a 1")).isEqualTo(OK);
  }

  /** ioredis carries on in database 0 if the server has no other. */
  @Test
  void aSelectThatWasRefusedChangesNoDatabase() {
    cut(false, "WATCH a");
    MemoryConnection client = proxy.connect();
    client.exchange("SELECT 1", "-ERR DB index is out of range");
    client.toServer.take();
    client.toClient.take();
    assertThat(client.transaction("SET a 1")).startsWith(REFUSED);
  }

  @Test
  void noMoreTransactionsAreRefusedForHavingNoWatchThanTheProxyCutWindows() {
    cut(true, "WATCH lock");
    cut(true, "WATCH lock");
    cut(true, "PING");
    cut(false, "WATCH lock");
    assertThat(proxy.connect().transaction("SET lock 1")).startsWith(REFUSED);
    assertThat(proxy.connect().transaction("SET a 1")).startsWith(REFUSED);
    assertThat(proxy.connect().transaction("SET b 1")).startsWith(REFUSED);
    assertThat(proxy.connect().transaction("SET c 1")).isEqualTo(COMMITTED);
    assertThat(proxy.connect().transaction("SET lock 1")).startsWith(REFUSED);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "MULTI, SET b 1, EXEC",
        "WATCH a, MULTI, SET a 1, EXEC",
        "SELECT 1, PING, GET a, SET a 1",
        "SET b 1, PUBLISH news done, EVAL script 0, FLUSHALL",
        "SET b 1100K",
        "SET b 1, EXEC"
      })
  void unrelatedWorkGoesOutAtOnce(String commands) {
    cut(false, "WATCH a, MULTI");
    proxy.roundTrips.clear();
    MemoryConnection client = proxy.connect();
    assertThat(stream(client, commands)).doesNotContain("nilwatch");
    assertThat(proxy.roundTrips).singleElement().asString().hasSizeGreaterThan(commands.length());
  }

  @ParameterizedTest
  @ValueSource(strings = {"PUBLISH news done", "SET b 1", "SET a 1", "FLUSHALL", "MODULE.WRITE b"})
  void theRestOfAMultiIsRefusedWholeIfItsExecIsBehindIt(String first) {
    cut(false, "WATCH a, MULTI");
    MemoryConnection client = proxy.connect();
    assertThat(client.call(first + ", SET a 1, EXEC").lines())
        .hasSize(3)
        .allMatch(line -> line.startsWith(REFUSED));
    assertThat(client.call("SET a 1")).isEqualTo(OK);
  }

  @Test
  void theRestOfALocksMultiIsRefusedAfterTheProxysCut() {
    cut(true, "WATCH lock, MULTI");
    assertThat(proxy.connect().call("SET b 1")).isEqualTo(OK);
    assertThat(proxy.connect().call("SET b 1, EXEC")).startsWith(REFUSED);
  }

  @ParameterizedTest
  @ValueSource(strings = {"SET a 1", "SET a 400K"})
  void aWriteToItsKeyWaitsForTheExec(String write) {
    cut(false, "WATCH a, MULTI");
    MemoryConnection client = proxy.connect();
    assertThat(stream(client, write)).isEmpty();
    proxy.pass(ofMillis(249));
    assertThat(client.call("SET b 1, EXEC").lines())
        .hasSize(3)
        .allMatch(line -> line.startsWith(REFUSED));
  }

  @Test
  void withNoExecItIsRefusedOnceForEachConnectionThatWasCut() {
    cut(false, "WATCH a, MULTI");
    for (String reply : new String[] {REFUSED, OK}) {
      MemoryConnection client = proxy.connect();
      assertThat(client.call("SET a 1")).isEmpty();
      proxy.pass(ofMillis(251));
      assertThat(client.toClient.take()).startsWith(reply);
      assertThat(client.call("SET a 1")).isEqualTo(OK);
    }
  }

  @Test
  void aCutOutsideMultiHoldsNoWrite() {
    cut(true, "WATCH a");
    cut(true, "WATCH b, MULTI");
    assertThat(proxy.connect().call("SET a 1")).isEqualTo(OK);
  }
}
