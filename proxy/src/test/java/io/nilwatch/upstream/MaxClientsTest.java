package io.nilwatch.upstream;

import static io.nilwatch.Rig.COMMITTED;
import static io.nilwatch.Rig.NIL;
import static io.nilwatch.Rig.patiently;
import static io.nilwatch.Rig.run;
import static io.nilwatch.Rig.transaction;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.nilwatch.Forwarder;
import io.nilwatch.Rig;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Side connections give way to clients, whoever's they are. */
class MaxClientsTest {
  private static final String FULL = "-ERR max number of clients reached\r\n";

  @RegisterExtension final Rig rig = new Rig();
  private RawClient admin;

  private void start(int maxclients, String rights) {
    admin =
        rig.on(RedisServer.start("--maxclients", Integer.toString(maxclients)))
            .direct("ACL SETUSER ann on >pw ~* " + rights);
    assumeTrue(!rights.contains("-info") || rig.redis().isAtLeast(7, 0));
    rig.startReleasing();
  }

  private List<RawClient> leak(int count) {
    return IntStream.range(0, count)
        .mapToObj(i -> rig.connect("AUTH ann pw", "WATCH k" + i))
        .toList();
  }

  private long connected() {
    return admin.text("CLIENT", "LIST").lines().count();
  }

  private void connectDirectlyUpTo(int total) {
    for (long i = connected(); i < total; i++) {
      rig.direct("PING");
    }
  }

  private void assertGuardsAreExact(List<RawClient> leaks) {
    for (int i = 0; i < leaks.size(); i++) {
      run(admin, i % 2 == 0 ? "SET k" + i + " 1" : "PING");
      assertThat(transaction(leaks.get(i), "SET z 1")).isEqualTo(i % 2 == 0 ? NIL : COMMITTED);
    }
    assertThat(rig.count("guards_lost_total")).isZero();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void eightyLeaksLeaveRoomForABurstOfAHundredClients(boolean direct) {
    start(200, "+@all");
    List<RawClient> leaks = leak(80);
    patiently().until(() -> decided(rig) >= 80);
    patiently().until(() -> connected() <= 100);

    assertThat(IntStream.range(0, 100).mapToObj(i -> direct ? rig.direct() : rig.connect()))
        .extracting(client -> client.call("PING"))
        .filteredOn("+PONG\r\n"::equals)
        .size()
        .isEqualTo(100);
    assertGuardsAreExact(leaks);
  }

  @Test
  void watchesGoBackWhenOthersFillTheServerAndStayThere() {
    start(60, "+@all");
    List<RawClient> leaks = leak(8);
    rig.awaitCount("windows_released_total", 8);
    connectDirectlyUpTo(58);

    patiently().until(() -> rig.sides(admin).isEmpty());
    rig.awaitCount("windows_left_in_place_total{reason=\"no_side_connection", 8);
    assertThat(rig.count("windows_released_total")).isEqualTo(8);
    assertThat(rig.awaitLogged("maxclients")).hasSize(1);
    assertGuardsAreExact(leaks);
  }

  @Test
  void twoProxiesTogetherLeaveHalfFree() {
    start(80, "+@all");
    Rig other = rig.closing(new Rig()).unmonitored().borrowing(rig.redis()).startReleasing();
    List<RawClient> leaks =
        IntStream.range(0, 24)
            .mapToObj(i -> (i % 2 == 0 ? rig : other).connect("AUTH ann pw", "WATCH k" + i))
            .toList();
    patiently().until(() -> decided(rig) + decided(other) >= 24);
    patiently().until(() -> connected() <= 40);

    IntStream.range(0, 40).forEach(i -> rig.direct("PING"));
    assertGuardsAreExact(leaks);
  }

  private static long decided(Rig proxy) {
    return proxy.count("windows_released_total") + proxy.count("windows_left_in_place_total");
  }

  @Test
  void idleOnesGoFirst() {
    start(60, "+@all");
    List<RawClient> leaks = leak(10);
    rig.awaitCount("windows_released_total", 10);
    leaks.subList(2, 10).forEach(client -> run(client, "UNWATCH"));
    connectDirectlyUpTo(31);

    patiently().until(() -> rig.sides(admin).size() <= 6);
    assertThat(rig.count("windows_resumed_total")).isZero();
    assertGuardsAreExact(leaks.subList(0, 2));
  }

  @ParameterizedTest
  @ValueSource(strings = {"+@all", "+@all -info"})
  void aClientOfTheProxysIsServedInPlaceOfASideConnection(String rights) {

    start(60, rights);
    List<RawClient> leaks = leak(6);
    rig.awaitCount("windows_released_total", 6);
    run(admin, "CONFIG SET maxclients " + connected());

    List<RawClient> burst = IntStream.range(0, 6).mapToObj(i -> rig.connect()).toList();
    burst.forEach(client -> assertThat(client.call("ECHO", "a")).isEqualTo("$1\r\na\r\n"));
    assertThat(rig.connect().readToEnd()).as("as it would be directly").isEqualTo(FULL);
    assertGuardsAreExact(leaks);
  }

  @Test
  void aNewClientKeepsTheLoginThatATunnelHasMadeForIt() throws IOException {
    rig.on(RedisServer.start("--maxclients", "60")).direct("ACL SETUSER ann on >pw ~* +@all");
    Forwarder tunnel = rig.closing(new Forwarder(rig.redis().port()));
    tunnel.login = RawClient.encode("AUTH", "ann", "pw");
    rig.unmonitored().startReleasing("--upstream", tunnel.address());
    rig.linger(rig.connect(), "WATCH k");

    assertThat(rig.connect().text("ACL", "WHOAMI")).isEqualTo("ann");
  }

  @Test
  void aWatchGoesBackOnlyBetweenItsClientsTransactionsAndBlockingCommands() {
    start(60, "+@all");
    List<RawClient> leaks = leak(3);
    rig.awaitCount("windows_released_total", 3);
    leaks.get(0).send("BLPOP", "list", "0");
    leaks.get(1).send("BLPOP", "list", "0");
    patiently().until(() -> admin.text("INFO", "clients").contains("blocked_clients:2"));
    connectDirectlyUpTo(58);
    patiently().until(() -> rig.sides(admin).size() == 2);

    run(admin, "RPUSH list a b");
    leaks.subList(0, 2).forEach(client -> assertThat(client.read()).contains("list"));
    patiently().until(() -> rig.sides(admin).isEmpty());
    assertGuardsAreExact(leaks);
  }

  @Test
  void noWatchIsMovedWhileAScriptKeepsTheServerBusy() {
    start(60, "+@all");
    List<RawClient> leaks = leak(2);
    rig.awaitCount("windows_released_total", 2);
    RawClient scripted = rig.direct("CONFIG SET lua-time-limit 1");
    run(admin, "CONFIG SET maxclients " + connected());
    scripted.send("EVAL", "while true do end", "0");
    patiently().until(() -> admin.call("PING").startsWith("-BUSY"));

    String answer = rig.connect().call("PING");
    run(admin, "SCRIPT KILL");
    scripted.read();
    assertThat(answer).matches("(?s)-(ERR max number|BUSY).*");
    assertGuardsAreExact(leaks);
  }

  @Test
  @EnabledIfSystemProperty(named = "nilwatch.long", matches = "true")
  void withoutInfoAFullServerIsNoticedByTryingToConnect() {

    start(60, "+@all -info");
    List<RawClient> leaks = leak(6);
    rig.awaitCount("windows_released_total", 6);
    connectDirectlyUpTo(60);

    patiently().until(() -> rig.sides(admin).isEmpty());
    rig.direct("PING");
    assertGuardsAreExact(leaks);
  }
}
