package io.nilwatch.topology;

import static io.nilwatch.Rig.NIL;
import static io.nilwatch.Rig.call;
import static io.nilwatch.Rig.patiently;
import static io.nilwatch.Rig.run;
import static io.nilwatch.Rig.transaction;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.nilwatch.Forwarder;
import io.nilwatch.Rig;
import io.nilwatch.command.HashSlot;
import io.nilwatch.command.Key;
import io.nilwatch.kit.Ports;
import io.nilwatch.kit.ProxyProcess;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisCluster;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.telemetry.Collector;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.providers.ClusterConnectionProvider;

/** Key b lives on the first master, and a on the second. */
class ClusterTest {
  @AutoClose private static final RedisCluster CLUSTER = RedisCluster.start(2);
  private static final RedisServer REPLICA = CLUSTER.addReplicaOf(CLUSTER.node(0));

  @RegisterExtension final Rig rig = new Rig();

  private Rig start(RedisServer seed, String... flags) {
    return rig.borrowing(seed).startReleasing(flags);
  }

  private static int portIn(String redirection) {
    return Integer.parseInt(redirection.strip().replaceAll(".*:", ""));
  }

  private String idAt(int port) {
    return rig.closing(RawClient.connect(port)).text("CLUSTER", "MYID");
  }

  @Test
  void aConflictsRecordAndSpanNameItsNodeAndNotTheSeed() throws IOException {
    Collector collector = rig.closing(new Collector());
    ProxyProcess proxy =
        rig.closing(ProxyProcess.start(CLUSTER.node(0).port(), collector.environment()));
    String moved = rig.closing(proxy.connect()).call("GET", "a");
    RawClient client = rig.closing(RawClient.connect(portIn(moved)));
    run(client, "WATCH a", "INCR a");
    assertThat(transaction(client)).isEqualTo(Rig.NIL);

    assertThat(Collector.attributes(collector.awaitSpan("EXEC nil")))
        .containsEntry("server.port", (long) CLUSTER.node(1).port());
    patiently().until(() -> proxy.get("/api/conflicts").contains(CLUSTER.node(1).address()));
  }

  @ParameterizedTest
  @ValueSource(strings = {"2", "3"})
  void noReplyShowsARealAddressAndEachLocalOneLeadsToItsNode(String protocol) {
    RawClient client = start(CLUSTER.node(0)).connect("HELLO " + protocol);
    RawClient direct = rig.direct("HELLO " + protocol);
    String replicaPort = null;
    for (String line : client.text("CLUSTER", "NODES").lines().toList()) {
      int port = portIn(line.split("[ @]")[1]);
      assertThat(idAt(port)).isEqualTo(line.split(" ")[0]);
      replicaPort = line.contains("slave") ? Integer.toString(port) : replicaPort;
    }
    patiently()
        .until(
            () ->
                call(direct, "CLUSTER SLOTS").contains(":" + REPLICA.port() + "\r\n")
                    || !call(direct, "INCR b").startsWith(":"));
    String replicas = "CLUSTER REPLICAS " + idAt(rig.port());
    for (String command :
        List.of(
            "CLUSTER SLOTS",
            "cluster nodes",
            "CLUSTER SHARDS",
            replicas,
            "ROLE",
            "INFO replication")) {
      if (!call(direct, command).startsWith("-")) {
        String replicaAddress = "(?s).*[:=\n]" + replicaPort + "[@,\r].*";
        String realAddress = "(?s).*[:=\n]" + REPLICA.port() + "[@,\r].*";
        assertThat(call(direct, command)).matches(realAddress);
        assertThat(call(client, command))
            .as(command)
            .matches(replicaAddress)
            .doesNotMatch(realAddress);
        assertThat(transaction(client, "ECHO " + REPLICA.address(), command, "PING"))
            .matches(replicaAddress)
            .contains("\r\n" + REPLICA.address() + "\r\n")
            .endsWith("\r\n+PONG\r\n");
      }
    }
    RawClient replica = rig.closing(RawClient.connect(Integer.parseInt(replicaPort)));
    int master = portIn(call(replica, "GET b"));
    assertThat(call(replica, "ROLE")).contains(":" + master + "\r\n");
    assertThat(call(replica, "INFO replication")).contains("master_port:" + master + "\r\n");
  }

  /** The replica has the write once it has answered WAIT. */
  private void writeOnMaster(String command) {
    run(rig.closing(CLUSTER.node(0).connect()), command, "WAIT 1 0");
  }

  @Test
  void aWatchOnAReadonlyReplicaIsReleasedAndKeepsItsGuard() {
    RawClient client = start(REPLICA).connect("READONLY");
    rig.linger(client, "WATCH {b}read");
    assertThat(transaction(client, "EXISTS {b}read")).isEqualTo("*1\r\n:0\r\n");

    rig.linger(client, "WATCH {b}read");
    writeOnMaster("SET {b}read 1");
    assertThat(transaction(client, "EXISTS {b}read")).isEqualTo(Rig.NIL);
    assertThat(rig.count("guards_lost_total")).isZero();
  }

  @Test
  void aSideUserWithoutReadonlyIsToldWhatToGrant() {
    run(rig.closing(REPLICA.connect()), "ACL SETUSER side on >pw ~* +@all -readonly");
    String upstream = "redis://side:pw@" + REPLICA.address();
    rig.borrowing(REPLICA).startReleasing("--upstream", upstream, "--side-user", "upstream");
    rig.connect("READONLY", "WATCH {b}read");

    assertThat(rig.awaitLogged("Grant +readonly")).hasSize(1);
    assertThat(rig.count("windows_released_total")).isZero();
  }

  @Test
  void aConflictOnAReadonlyReplicaIsAttributed() {
    RawClient client = rig.borrowing(REPLICA).start().connect("READONLY");
    RawClient admin = rig.direct();
    patiently().until(() -> admin.text("CLIENT", "LIST").matches("(?s).* flags=r?tr? .*"));
    run(client, "WATCH {b}one {b}two");
    patiently().until(() -> !admin.text("INFO", "stats").contains("tracking_total_keys:0"));
    writeOnMaster("SET {b}two 1");

    assertThat(transaction(client, "EXISTS {b}one")).isEqualTo(Rig.NIL);
    assertThat(rig.lastConflict().toString())
        .contains("\"key\":\"{b}two\"", "\"cause\":\"unknown\"");
  }

  @Test
  void dataThatLooksLikeAnAddressIsLeftAlone() {
    RawClient client = start(CLUSTER.node(0)).connect();
    String nodes = rig.direct().text("CLUSTER", "NODES");
    for (String value :
        List.of(nodes, "MOVED 1 " + REPLICA.address(), "-ASK 1 " + REPLICA.address() + "\r\n")) {
      client.call("SET", "{b}text", value);
      assertThat(client.text("GET", "{b}text")).isEqualTo(value);
    }
    String script = "return {redis.status_reply('MOVED 1 h:1'), redis.error_reply('MOVED 1 h:1')}";
    assertThat(client.call("EVAL", script, "0")).isEqualTo(rig.direct().call("EVAL", script, "0"));
  }

  @Test
  void anAddressThatAScriptMakesUpIsNotToldTheProxysPassword() throws IOException {
    Forwarder stranger = rig.closing(new Forwarder("127.0.0.1", 0, CLUSTER.node(1).port()));
    List<String> heard = new CopyOnWriteArrayList<>();
    stranger.editRequests = bytes -> heard.add(bytes) ? bytes : "";
    rig.start(
        "--upstream", "redis://:hunter2@" + CLUSTER.node(0).address(), "--side-user", "upstream");
    String script = "return {err='MOVED 1 127.0.0.1:" + stranger.port() + "'}";
    RawClient lured =
        rig.closing(RawClient.connect(portIn(rig.connect().call("EVAL", script, "0"))));
    run(lured, "HELLO 2", "WATCH {a}1 {a}2");
    patiently().until(() -> heard.toString().contains("nilwatch-tracker"));
    assertThat(heard.toString()).contains("nilwatch-discovery").doesNotContain("hunter2");
  }

  @Test
  void releaseAttributionAndRefusalWorkOnANodeThatWasOnlyNamed() {
    RawClient client =
        rig.closing(RawClient.connect(portIn(call(start(CLUSTER.node(0)).connect(), "GET a"))));
    assertThat(call(client, "WATCH a d")).startsWith("-CROSSSLOT nilwatch");
    rig.linger(client, "WATCH {a}1 {a}2");
    run(rig.closing(CLUSTER.node(1).connect()), "SET {a}2 x");
    assertThat(transaction(client, "SET {a}1 y")).isEqualTo(NIL);
    assertThat(rig.lastConflict().toString())
        .contains("\"key\":\"{a}2\"", "external_write", "\"lingered\":true");
  }

  @Test
  void aConnectionThatIsNoLongerObservedIsStillRedirectedThroughTheProxy() {
    RawClient client = start(CLUSTER.node(0)).connect();
    String moved = call(client, "GET a");
    client.sendRaw("CLIENT REPLY SKIP\r\nREADWRITE\r\n");
    assertThat(call(client, "GET a")).isEqualTo(moved).doesNotContain(CLUSTER.node(1).address());
    assertThat(rig.count("connections_unobserved_total")).isEqualTo(1);
  }

  @Test
  void aNodeHasItsPortAgainAfterARestartBeforeAnyClientAsks() {
    int port = portIn(call(start(CLUSTER.node(0)).connect(), "GET a"));
    String id = idAt(port);
    rig.stopProxy();
    start(CLUSTER.node(1));
    assertThat(idAt(port)).isEqualTo(id);
  }

  @Test
  void withNoPortLeftTheClientGetsAnErrorAndNotTheRealAddress() {
    int port = Ports.free();
    RawClient client = start(CLUSTER.node(0), "--node-ports", port + "-" + port).connect();
    assertThat(call(client, "CLUSTER NODES"))
        .startsWith("-ERR nilwatch has no free port")
        .contains("--node-ports");
    assertThat(client.call("PING")).isEqualTo("+PONG\r\n");
  }

  @Test
  void anotherSeedStandsInForOneThatIsDown() {
    rig.start("--upstream", "127.0.0.1:" + Ports.free(), "--seed", CLUSTER.node(1).address());
    assertThat(idAt(rig.port())).isEqualTo(idAt(CLUSTER.node(1).port()));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "--cluster-announce-hostname localhost --cluster-preferred-endpoint-type hostname",
        "--cluster-announce-hostname nowhere.invalid",
        "--cluster-preferred-endpoint-type unknown-endpoint",
        "--bind 127.0.0.1 ::1 --cluster-announce-ip ::1"
      })
  void howeverANodeIsNamedItHasOneLocalAddress(String naming) {
    assumeTrue(REPLICA.isAtLeast(7, 0) || naming.contains("::1"), "host names came with 7.0");
    RedisServer node = rig.closing(RedisServer.startClusterNode(naming.split(" ")));
    RawClient client = start(node, "--announce", "proxy.test").connect();
    String address = client.text("CLUSTER", "NODES").split("[ @]")[1];
    assertThat(address).startsWith("proxy.test:");
    assertThat(idAt(portIn(address))).isEqualTo(idAt(node.port()));
    assertThat(call(client, "CLUSTER SLOTS"))
        .contains("proxy.test\r\n:" + portIn(address) + "\r\n");
    assertThat(
            call(client, "CLUSTER SLOTS")
                + call(client, "CLUSTER NODES")
                + call(client, "CLUSTER SHARDS"))
        .doesNotContain("localhost", "nowhere", "::1", "127.0.0.1", ":" + node.port() + "\r");
    assertThat(rig.awaitLogged("is served on")).hasSize(1);
  }

  @Test
  void noUpdateIsLostAcrossAReshardAFailoverAndTheLossOfTheSeed() throws Exception {
    RedisCluster cluster = rig.closing(RedisCluster.start(2));
    int slot = HashSlot.of(Key.utf8(Counting.COUNTER));
    RedisServer owner = cluster.node(slot < 8192 ? 0 : 1);
    start(owner);
    var nodes =
        rig.closing(
            new ClusterConnectionProvider(
                Set.of(new HostAndPort("127.0.0.1", rig.port())),
                DefaultJedisClientConfig.builder()
                    .clientName("app")
                    .timeoutMillis(20_000)
                    .build()));
    Counting counting =
        rig.closing(
            new Counting(
                () -> new Jedis(nodes.getConnectionFromSlot(slot)), nodes::renewSlotCache));
    counting.awaitProgress();

    RedisServer added = cluster.addNode();
    cluster.moveSlot(slot, owner, added, () -> LockSupport.parkNanos(100_000_000));
    counting.awaitProgress();
    RedisServer replica = cluster.addReplicaOf(added);
    cluster.failOverTo(replica);
    counting.awaitProgress();
    counting.stopAndVerify();

    assertThat(rig.count("windows_released_total")).isPositive();
    assertThat(rig.count("conflicts_total")).isPositive();
    assertThat(nodes.getNodes().keySet())
        .hasSizeGreaterThanOrEqualTo(3)
        .doesNotContainAnyElementsOf(cluster.nodes().stream().map(RedisServer::address).toList());
    owner.close();
    assertThat(rig.connect().text("CLUSTER", "NODES")).contains("myself");
  }
}
