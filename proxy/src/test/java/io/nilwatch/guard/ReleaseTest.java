package io.nilwatch.guard;

import static io.nilwatch.Rig.COMMITTED;
import static io.nilwatch.Rig.NIL;
import static io.nilwatch.Rig.OK;
import static io.nilwatch.Rig.call;
import static io.nilwatch.Rig.patiently;
import static io.nilwatch.Rig.run;
import static io.nilwatch.Rig.transaction;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.Rig;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** With nothing declared, a released window guards exactly as it would have in place. */
class ReleaseTest {
  @RegisterExtension final Rig rig = new Rig();

  @Test
  void theWatchLeavesTheConnectionAndAnUntouchedKeyStillCommits() {
    RawClient client = rig.startReleasing().connect();
    rig.linger(client, "WATCH k");
    assertThat(rig.calls(rig.direct(), "unwatch")).isPositive();
    assertThat(transaction(client, "SET k 1")).isEqualTo(COMMITTED);
    assertThat(rig.count("windows_resumed_total")).isEqualTo(1);
    assertThat(rig.awaitList("/api/findings", 1).get(0).get("rule").getAsString())
        .isEqualTo("lingering-watch");
  }

  @ParameterizedTest
  @CsvSource({"2, *-1", "3, _"})
  void aWriteAfterTheReleaseAborts(String protocol, String nil) {
    RawClient client = rig.startReleasing().connect("HELLO " + protocol, "CLIENT SETNAME app");
    rig.linger(client, "WATCH k");
    RawClient other = rig.direct("SET k theirs");
    assertThat(other.text("CLIENT", "LIST").lines().filter(line -> line.contains("name=app")))
        .singleElement()
        .asString()
        .contains("flags=N ");
    assertThat(transaction(client, "SET k mine")).isEqualTo(nil + "\r\n");
    assertThat(other.text("GET", "k")).isEqualTo("theirs");
    assertThat(rig.lastConflict().toString())
        .contains("\"key\":\"k\"", "\"lingered\":true", "confirmed");
    assertThat(transaction(client, "SET k mine")).isEqualTo(COMMITTED);
  }

  @Test
  void soDoesAnExpiryThatNobodyHasReaped() {
    RawClient admin = rig.startReleasing().direct("DEBUG SET-ACTIVE-EXPIRE 0");
    RawClient client = rig.connect();
    client.sendRaw("SET k v PX 500\r\nWATCH k\r\n");
    client.read(2);
    long expired = serverMillis(admin) + 501;
    rig.awaitCount("windows_released_total", 1);
    patiently().until(() -> serverMillis(admin) > expired);
    assertThat(transaction(client, "SET z 1")).isEqualTo(NIL);
  }

  private static long serverMillis(RawClient admin) {
    String[] lines = admin.call("TIME").split("\r\n");
    return Long.parseLong(lines[2]) * 1000 + Long.parseLong(lines[4]) / 1000;
  }

  @ParameterizedTest
  @CsvSource({
    "UNWATCH, true",
    "RESET, true",
    "MULTI|DISCARD, true",
    "MULTI|EXEC, true",
    "EXEC x, true",
    "MULTI|NOSUCH|EXEC, true",
    "CLIENT REPLY SKIP|UNWATCH|PING, true",
    "EXEC, false",
    "DISCARD, false",
    "UNWATCH x, false",
    "MULTI x, false",
    "WATCH k, false",
    "SELECT 1, false",
    "HELLO 2, false",
    "SUBSCRIBE c|UNSUBSCRIBE, false",
    "AUTH ann pw, false",
    "CLIENT REPLY SKIP|GET k|PING, false",
    "CLIENT TRACKING ON OPTIN|CLIENT CACHING yes, false"
  })
  void aParkedGuardEndsExactlyWhenRedisWouldClearTheWatch(String commands, boolean clears) {
    RawClient admin = rig.startReleasing().direct("ACL SETUSER ann on >pw +@all ~z");
    RawClient direct = rig.direct("WATCH k");
    RawClient proxied = rig.connect();
    rig.linger(proxied, "WATCH k");
    run(admin, "SET k 1");
    String input = (commands + "|MULTI|SET z 1|EXEC|QUIT|").replace("|", "\r\n");
    direct.sendRaw(input);
    proxied.sendRaw(input);
    assertThat(proxied.readToEnd().replaceAll("id\r\n:\\d+", ""))
        .isEqualTo(direct.readToEnd().replaceAll("id\r\n:\\d+", ""))
        .endsWith((clears ? COMMITTED : NIL) + OK);
  }

  @ParameterizedTest
  @ValueSource(strings = {"SELECT 1", "AUTH ann pw", "HELLO 2 AUTH ann pw"})
  void theGuardIsResumedAheadOfAChangeOfDatabaseOrUser(String change) {
    RawClient admin = rig.startReleasing().direct("ACL SETUSER ann on >pw +@all ~z");
    RawClient untouched = rig.connect();
    RawClient touched = rig.connect();
    rig.linger(untouched, "WATCH a");
    rig.linger(touched, "WATCH b");
    run(untouched, change);
    run(touched, change);
    run(admin, "SET b 1", "SELECT 1", "SET a 1");
    assertThat(transaction(untouched, "SET z 1")).isEqualTo(COMMITTED);
    assertThat(transaction(touched, "SET z 1")).isEqualTo(NIL);
  }

  @Test
  void aQueueingErrorWinsOverADoomedWindow() {
    RawClient client = rig.startReleasing().connect();
    rig.linger(client, "WATCH k");
    rig.direct("SET k 1");
    run(client, "MULTI");
    call(client, "NOSUCH");
    assertThat(client.call("EXEC"))
        .isEqualTo("-EXECABORT Transaction discarded because of previous errors.\r\n");
    assertThat(transaction(client, "SET z 1")).isEqualTo(COMMITTED);
  }

  @Test
  void manyWindowsOnOneConnectionAllGuardWithFewSideConnections() {
    RawClient admin = rig.startReleasing().direct();
    RawClient client = rig.connect();
    for (int dirty : new int[] {-1, 0, 9}) {
      for (int i = 0; i < 10; i++) {
        rig.linger(client, "WATCH k" + i);
      }
      assertThat(rig.sides(admin)).hasSize(4);
      run(admin, "SET k" + dirty + " 1");
      assertThat(transaction(client, "SET z 1")).isEqualTo(dirty < 0 ? COMMITTED : NIL);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "WATCH a|SELECT 1|WATCH k, mixed_session",
    "WATCH k|SUBSCRIBE c, connection_busy",
    "WATCH k|BLPOP jobs 0, connection_busy"
  })
  void whereAReleaseIsNotSafeTheWatchStaysPut(String commands, String reason) {
    rig.startReleasing().connect().sendRaw((commands + "|").replace("|", "\r\n"));
    rig.awaitCount("windows_left_in_place_total{reason=\"" + reason, 1);
    assertThat(rig.count("windows_released_total")).isZero();
  }

  @Test
  void aWindowWithAKeyTooLongToRememberStaysPut() {
    String key = "k".repeat(20_000);
    RawClient client = rig.startReleasing().connect("WATCH short " + key);
    rig.awaitCount("windows_left_in_place_total{reason=\"window_too_large", 1);
    rig.direct("SET " + key + " 1");
    assertThat(transaction(client, "SET z 1")).isEqualTo(NIL);
    assertThat(rig.lastConflict().get("certainty").getAsString()).isNotEqualTo("confirmed");
  }

  @Test
  void aDoomedWindowStillAbortsOnAConnectionThatCanNoLongerBeFollowed() {
    RawClient client = rig.startReleasing().connect();
    rig.linger(client, "WATCH k");
    RawClient admin = rig.direct("SET k theirs");
    client.sendRaw("CLIENT REPLY OFF\r\nMULTI\r\nSET k mine\r\nEXEC\r\nCLIENT REPLY ON\r\n");
    assertThat(client.read()).isEqualTo(OK);
    assertThat(admin.text("GET", "k")).isEqualTo("theirs");
    assertThat(transaction(client, "SET k mine")).isEqualTo(COMMITTED);
  }

  @ParameterizedTest
  @ValueSource(strings = {"UNWATCH", "RESET", "MULTI|DISCARD"})
  void butNotOnceTheClientHasClearedIt(String clearing) {
    RawClient client = rig.startReleasing().connect();
    for (boolean pipelined : new boolean[] {false, true}) {
      rig.linger(client, "WATCH k");
      rig.direct("SET k theirs");
      String uncountable = "CLIENT REPLY SKIP|PING|NOSUCH|".replace("|", "\r\n");
      String commands = (clearing + "|").replace("|", "\r\n");
      client.sendRaw(pipelined ? uncountable + commands : uncountable);
      client.read();
      client.sendRaw(pipelined ? "" : commands);
      client.read(clearing.split("\\|").length);
      assertThat(transaction(client, "SET k mine")).isEqualTo(COMMITTED);
      client = rig.connect();
    }
    assertThat(rig.count("connections_unobserved_total")).isEqualTo(2);
    assertThat(rig.count("guards_lost_total")).isZero();
  }

  @Test
  void keysInSeveralSlotsOfAClusterNodeAreReleasedTogether() {
    RawClient client = rig.on(RedisServer.startClusterNode()).startReleasing().connect();
    client.sendRaw("WATCH a\r\nWATCH b\r\n");
    client.read(2);
    rig.awaitCount("windows_released_total", 1);
    rig.direct("SET a 1");
    assertThat(transaction(client, "SET b 1")).isEqualTo(NIL);
  }

  @Test
  void reportingReleasesNothing() {
    rig.startReleasing("--report", "lingering-watch").connect("WATCH k");
    rig.awaitCount("windows_lingering_total", 1);
    assertThat(rig.sides(rig.direct())).isEmpty();
  }
}
