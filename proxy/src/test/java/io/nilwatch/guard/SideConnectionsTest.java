package io.nilwatch.guard;

import static io.nilwatch.Rig.COMMITTED;
import static io.nilwatch.Rig.NIL;
import static io.nilwatch.Rig.patiently;
import static io.nilwatch.Rig.run;
import static io.nilwatch.Rig.transaction;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.nilwatch.Rig;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SideConnectionsTest {
  @RegisterExtension final Rig rig = new Rig();

  @Test
  void theyAreReusedButNeverByAnotherUser() {
    RawClient admin =
        rig.on(RedisServer.start("--requirepass", "root")).startReleasing().direct("AUTH root");
    run(admin, "ACL SETUSER ann on >pw +@all ~*");
    for (String login : List.of("AUTH root", "AUTH ann pw", "AUTH root", "AUTH ann pw")) {
      RawClient client = rig.connect(login);
      rig.linger(client, "WATCH k");
      run(client, "UNWATCH");
    }
    assertThat(rig.sides(admin))
        .extracting(line -> line.replaceAll(".* user=(\\w+).*", "$1"))
        .containsExactlyInAnyOrder("default", "ann");
  }

  @Test
  void oneIsFreedForTheNextLeakOnceItsWindowIsDoomed() {
    RawClient admin = rig.startReleasing("--side-connections", "1").direct();
    RawClient first = rig.connect();
    rig.linger(first, "WATCH a");
    rig.connect("WATCH b");
    rig.awaitCount("windows_left_in_place_total{reason=\"no_side_connection", 1);
    run(admin, "SET a 1");
    rig.awaitCount("windows_released_total", 2);
    assertThat(rig.sides(admin)).hasSize(1);
    assertThat(transaction(first, "SET z 1")).isEqualTo(NIL);
  }

  @ParameterizedTest
  @ValueSource(strings = {"+@all", "+@transaction +info +ping +set"})
  void aParkedGuardOutlivesTheServersTimeout(String rights) {
    rig.on(RedisServer.start("--timeout", "4"))
        .startReleasing()
        .direct("ACL SETUSER ann on >pw ~* " + rights);
    RawClient client = rig.connect("AUTH ann pw");
    rig.linger(client, "WATCH k");
    patiently().during(Duration.ofSeconds(6)).until(() -> client.call("PING").equals("+PONG\r\n"));
    assertThat(transaction(client, "SET k 1")).isEqualTo(COMMITTED);
  }

  @Test
  void aLostOneAbortsItsTransactionAndSaysWhy() {
    RawClient client = rig.startReleasing().connect();
    rig.linger(client, "WATCH k");
    RawClient admin = rig.direct();
    run(admin, "CLIENT KILL ID " + rig.sides(admin).get(0).replaceAll("^id=(\\d+).*", "$1"));
    assertThat(transaction(client, "SET k 1")).isEqualTo(NIL);
    assertThat(rig.lastConflict().get("cause").getAsString()).isEqualTo("guard_lost");
    assertThat(rig.count("guards_lost_total")).isEqualTo(1);
    assertThat(transaction(client, "SET k 1")).isEqualTo(COMMITTED);
  }

  @ParameterizedTest
  @ValueSource(strings = {"-discard", "-unwatch"})
  void missingRightsAreSaidOnceAndTheWatchStays(String missing) {
    RawClient admin =
        rig.startReleasing("--heal-at-once", "*")
            .direct("ACL SETUSER ann on >pw ~* +@all " + missing);
    for (int i = 1; i <= 3; i++) {
      RawClient client = rig.connect("AUTH ann pw", "WATCH k");
      rig.awaitCount("windows_left_in_place_total{reason=\"refused", i);
      run(admin, "SET k 1");
      assertThat(transaction(client, "SET z 1")).isEqualTo(NIL);
    }
    assertThat(rig.awaitLogged("stay in place"))
        .singleElement()
        .asString()
        .contains("ann")
        .doesNotContain("pw");
    assertThat(admin.call("ACL", "LOG")).startsWith("*1\r\n").contains("count\r\n:1\r\n");
  }

  @Test
  void aUserWhoCannotTellServersApartIsToldWhatToGrant() {
    RawClient admin = rig.startReleasing().direct("ACL SETUSER ann on >pw ~* +@transaction +set");
    RawClient client = rig.connect("AUTH ann pw", "WATCH k");
    rig.awaitCount("windows_left_in_place_total{reason=\"refused", 1);
    rig.awaitLogged("Grant +command");
    run(admin, "SET k theirs");
    assertThat(transaction(client, "SET k mine")).isEqualTo(NIL);
    assertThat(rig.count("windows_released_total")).isZero();
  }

  @Test
  void aUserWhoCannotShowThatProbesArriveIsToldWhatToGrant() {
    rig.startReleasing().direct("ACL SETUSER ann on >pw ~* +@transaction +command");
    rig.connect("AUTH ann pw", "WATCH k");
    rig.awaitLogged("Grant +info");
    assertThat(rig.count("windows_released_total")).isZero();
  }

  @ParameterizedTest
  @CsvSource({"+@all, -info", "-info, +@all", "-info, -info"})
  void eitherUserMayLackInfo(String ofClient, String ofSide) {
    assumeTrue(ofSide.equals("+@all") || rig.redis().isAtLeast(7, 0));
    rig.direct(
        "ACL SETUSER ann on >pw ~* +@all " + ofClient,
        "ACL SETUSER proxy on >secret ~* +@all " + ofSide);
    String upstream = "redis://proxy:secret@" + rig.redis().address();
    rig.start("--upstream", upstream, "--side-user", "upstream", "--heal-at-once", "cart");
    RawClient client = rig.connect("AUTH ann pw", "HELLO 3", "WATCH cart", "WATCH own");
    rig.direct("SET cart theirs");
    assertThat(transaction(client, "SET own 1")).isEqualTo(COMMITTED);
    assertThat(rig.count("windows_released_total")).isEqualTo(1);
  }

  @Test
  void aDoomedTransactionIsAbortedEvenIfDiscardHasSinceBeenRevoked() {
    RawClient admin = rig.startReleasing().direct("ACL SETUSER ann on >pw ~* +@all");
    RawClient client = rig.connect("AUTH ann pw");
    rig.linger(client, "WATCH k");
    run(admin, "SET k theirs", "ACL SETUSER ann -discard");
    assertThat(transaction(client, "SET k mine")).isEqualTo(NIL);
    assertThat(client.text("GET", "k")).isEqualTo("theirs");
  }

  @Test
  void theDocumentedRightsAreEnoughForEverything() {
    RawClient admin = rig.startReleasing("--heal", "cart:*").direct();
    String optional =
        rig.redis().isAtLeast(7, 0)
            ? " +client|tracking +client|caching +client|info +memory|usage"
            : " +client +memory";
    run(
        admin,
        "ACL SETUSER ann on >pw ~* +set +@transaction +select +time +ping +pttl +info" + optional);
    RawClient client = rig.connect("AUTH ann pw", "SELECT 1");
    rig.linger(client, "WATCH cart:1");
    patiently().until(() -> admin.text("CLIENT", "LIST").matches("(?s).*flags=t [^\n]*user=ann.*"));
    rig.linger(client, "WATCH a b");
    run(admin, "SELECT 1", "SET cart:1 x", "SET b x");
    assertThat(transaction(client, "SET a 1")).isEqualTo(NIL);
    assertThat(rig.lastConflict().toString()).contains("\"key\":\"b\"", "external_write");
    assertThat(admin.call("ACL", "LOG")).isEqualTo("*0\r\n");
  }
}
