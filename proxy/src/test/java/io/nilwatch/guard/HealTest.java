package io.nilwatch.guard;

import static io.nilwatch.Rig.COMMITTED;
import static io.nilwatch.Rig.NIL;
import static io.nilwatch.Rig.call;
import static io.nilwatch.Rig.run;
import static io.nilwatch.Rig.transaction;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.Rig;
import io.nilwatch.kit.RawClient;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each case runs under both declarations: after a release, and with no pause at all. */
@ParameterizedClass
@ValueSource(strings = {"--heal", "--heal-at-once"})
class HealTest {
  @RegisterExtension final Rig rig = new Rig();
  @Parameter String flag;
  private RawClient client;
  private RawClient other;

  @BeforeEach
  void start() {
    client =
        (isAtOnce() ? rig.start(flag, "cart:*") : rig.startReleasing(flag, "cart:*")).connect();
    other = rig.direct();
  }

  private boolean isAtOnce() {
    return flag.equals("--heal-at-once");
  }

  private void leak(String keys) {
    if (isAtOnce()) {
      run(client, "WATCH " + keys);
    } else {
      rig.linger(client, "WATCH " + keys);
    }
  }

  /** The leaked key is written before MULTI or, harder, between MULTI and EXEC. */
  private String finish(boolean late, String write, String command) {
    run(other, late ? "PING" : write);
    run(client, "MULTI", command);
    run(other, late ? write : "PING");
    return client.call("EXEC");
  }

  /** Small windows are searched and large ones indexed. "Aa" and "BB" have the same hash. */
  @ParameterizedTest
  @ValueSource(ints = {0, 7, 8, 30})
  void aKeyIsNamedByItsBytesInAWindowOfAnySize(int more) {
    String keys =
        "cart:Aa" + IntStream.range(0, more).mapToObj(i -> " cart:" + i).collect(joining());
    for (String named : List.of("cart:Aa", keys.substring(keys.lastIndexOf(' ') + 1))) {
      leak(keys);
      assertThat(finish(false, "SET cart:Aa x", "SET " + named + " 1")).isEqualTo(NIL);
    }
    leak(keys);
    assertThat(finish(false, "SET cart:Aa x", "SET cart:BB 1")).isEqualTo(COMMITTED);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theNextBorrowerCommitsExactlyOnce(boolean late) {
    leak("cart:1");
    assertThat(finish(late, "SET cart:1 x", "INCR orders")).isEqualTo("*1\r\n:1\r\n");
    assertThat(other.text("GET", "orders")).isEqualTo("1");
    assertThat(rig.count("windows_healed_total")).isEqualTo(1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theBorrowerKeepsItsOwnGuard(boolean late) {
    leak("cart:1");
    run(client, "WATCH stock");
    assertThat(finish(late, "SET cart:1 x", "SET stock 1")).isEqualTo(COMMITTED);
    leak("cart:1");
    run(client, "WATCH lock");
    assertThat(finish(late, "SET lock x", "SET stock 2")).isEqualTo(NIL);
    assertThat(other.text("GET", "stock")).isEqualTo("1");
    assertThat(rig.lastConflict().get("key").getAsString()).isEqualTo("lock");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aSlowOwnerThatWritesItsKeyIsStillGuarded(boolean late) {
    leak("cart:1");
    assertThat(finish(late, "SET cart:1 theirs", "SET cart:1 mine")).isEqualTo(NIL);
    leak("cart:1 cart:2");
    assertThat(finish(late, "SET cart:2 theirs", "SET cart:1 mine")).isEqualTo(NIL);
    assertThat(other.text("GET", "cart:1")).isEqualTo("theirs");
    leak("cart:1");
    assertThat(finish(late, "PING", "SET cart:1 mine")).isEqualTo(COMMITTED);
  }

  @Test
  void aKeyWatchedAfreshIsGuardedFromThenOnOnly() {
    leak("cart:1");
    run(other, "SET cart:1 before");
    run(client, "WATCH cart:1");
    assertThat(transaction(client, "SET cart:1 mine")).isEqualTo(COMMITTED);
    leak("cart:1");
    run(client, "WATCH cart:1");
    run(other, "SET cart:1 after");
    assertThat(transaction(client, "SET cart:1 mine")).isEqualTo(NIL);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "PING", "UNWATCH"})
  void aTransactionThatNamesNoKeyIsNeverHealed(String command) {
    String[] queued = command.isEmpty() ? new String[0] : new String[] {command};
    for (RawClient writer : List.of(other, client)) {
      for (String next : List.of("PING", "WATCH cart:1", "WATCH cart:2", "WATCH own")) {
        leak("cart:1");
        run(writer, "SET cart:1 x");
        run(client, next);
        assertThat(transaction(client, queued)).as(next).isEqualTo(NIL);
      }
    }
    leak("cart:1");
    assertThat(transaction(client, queued)).startsWith("*" + queued.length);
    assertThat(rig.count("windows_healed_total")).isZero();
  }

  @Test
  void onlyWhatCommitsIsRecordedAsLetThrough() {
    leak("cart:1");
    run(client, "WATCH own");
    assertThat(finish(false, "SET own x", "SET own 1")).isEqualTo(NIL);
    leak("cart:2");
    assertThat(finish(false, "SET cart:2 x", "SET order:501 hunter2")).isEqualTo(COMMITTED);

    rig.awaitLogged("dropped_watch=\"cart:2\"");
    assertThat(rig.get("/api/summary"))
        .contains("\"keyPattern\":\"cart:*\",\"transaction\":\"SET order:*\",\"count\":1")
        .doesNotContain("\"transaction\":\"SET own\"", "hunter2");
  }

  @Test
  void aWindowWithAnUndeclaredKeyIsKept() {
    leak("cart:1 lock");
    assertThat(finish(false, "SET cart:1 x", "SET z 1")).isEqualTo(NIL);
  }

  @Test
  void commandsThatHideTheirKeysKeepEveryWindow() {
    for (String command :
        List.of("EVAL return(1) 0", "SORT l BY cart:*", "FLUSHDB", "GET cart:1")) {
      leak("cart:1");
      assertThat(finish(false, "SET cart:1 x", command)).as(command).isEqualTo(NIL);
    }
  }

  @Test
  void aPipelinedBorrowerGetsEachReplyOnceAndInOrder() {
    leak("cart:1");
    run(other, "SET cart:1 x");
    client.sendRaw("INCR n\r\nWATCH n\r\nMULTI\r\nINCR n\r\n\r\nECHO hi\r\nEXEC\r\nGET n\r\n");
    assertThat(String.join("", client.read(7)))
        .isEqualTo(":1\r\n+OK\r\n+OK\r\n+QUEUED\r\n+QUEUED\r\n*2\r\n:2\r\n$2\r\nhi\r\n$1\r\n2\r\n");
  }

  @Test
  void commandsBehindARefusedMultiAreNeverRunTwice() {
    leak("cart:1");
    call(client, "MULTI x");
    run(client, "INCR n", "WATCH own");
    assertThat(transaction(client, "SET own 1")).isEqualTo(COMMITTED);
    assertThat(other.text("GET", "n")).isEqualTo("1");
  }

  @Test
  void aTransactionTooLargeToCopyKeepsItsGuardsAndItsCommands() {
    String value = "v".repeat(Healer.MAX_COPY / 2);
    for (boolean conflict : List.of(false, true)) {
      leak("cart:1");
      run(
          client,
          "WATCH own",
          "MULTI",
          "INCR n",
          "SET a " + value,
          "SET b " + value + value,
          "SET cart:1 x");
      run(other, conflict ? "SET own x" : "PING");
      assertThat(client.call("EXEC"))
          .isEqualTo(conflict ? NIL : "*4\r\n:1\r\n+OK\r\n+OK\r\n+OK\r\n");
    }
    assertThat(other.text("STRLEN", "b")).isEqualTo(Integer.toString(Healer.MAX_COPY));
  }
}
