package io.nilwatch.fleet;

import static io.nilwatch.Rig.call;
import static io.nilwatch.Rig.patiently;
import static io.nilwatch.Rig.run;
import static io.nilwatch.fleet.Pods.eventually;
import static io.nilwatch.fleet.Pods.lose;
import static io.nilwatch.fleet.Pods.verdict;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.nilwatch.Forwarder;
import io.nilwatch.Rig;
import io.nilwatch.command.HashSlot;
import io.nilwatch.command.Key;
import io.nilwatch.kit.Ports;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisCluster;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.kit.SentinelSet;
import io.nilwatch.transport.Certificates;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** The ways to the fleet's channels, and what becomes of them in a failover. */
class FleetTopologiesTest {
  private static final String NAMED = "k peer_write stock-1 stock INCR confirmed";
  private static final String FLEET_RIGHTS = "+ssubscribe +spublish +time &nilwatch:*";
  private static final String THIRD_HELLO = "(?s).*cmdstat_hello:calls=([3-9]|\\d\\d).*";

  @RegisterExtension final Pods pods = new Pods();

  @BeforeEach
  void needShardedPubSub() {
    assumeTrue(pods.servers.redis().isAtLeast(7, 0));
  }

  private static void assertNamed(Rig loser, RawClient client, RawClient writer) {
    eventually(NAMED, () -> lose(loser, client, "k", () -> run(writer, "INCR k")));
  }

  /** A connection to the node that has the key, through the sidecar. */
  private RawClient toKey(Rig sidecar) {
    RawClient seed = sidecar.connect();
    String reply = seed.call("GET", "k");
    return reply.startsWith("-MOVED")
        ? pods.servers.closing(
            RawClient.connect(Integer.parseInt(reply.strip().replaceAll(".*:", ""))))
        : seed;
  }

  @Test
  void aClusterIsFollowedThroughAReshardAndAFailoverOfTheChannelsSlot() {
    RedisCluster cluster = pods.servers.closing(RedisCluster.start(2));
    Rig checkout = pods.start("checkout", "--upstream", cluster.node(0).address());
    Rig stock = pods.start("stock", "--upstream", cluster.node(1).address());
    RawClient client = toKey(checkout);
    RawClient writer = toKey(stock);
    assertNamed(checkout, client, writer);

    int slot = HashSlot.of(Key.utf8(new FleetSecret(Pods.SECRET).channel()));
    RedisServer added = cluster.addNode();
    cluster.moveSlot(slot, cluster.node(slot < 8192 ? 0 : 1), added, () -> {});
    assertNamed(checkout, client, writer);

    RedisServer replica = cluster.addReplicaOf(added);
    cluster.failOverTo(replica);
    assertNamed(checkout, client, writer);
    RawClient promoted = pods.servers.closing(replica.connect());
    patiently()
        .until(() -> promoted.text("CLIENT", "LIST").split("name=nilwatch-fleet").length == 3);
  }

  private RedisServer replicaOf(RedisServer master) {
    return pods.servers.closing(RedisServer.start("--replicaof", "127.0.0.1", "" + master.port()));
  }

  private static int membersOn(RawClient admin) {
    return admin.text("CLIENT", "LIST").split("name=nilwatch-fleet", -1).length - 1;
  }

  @Test
  void aMemberThatReachesAReplicaJoinsOnItsMasterWithAClientsLogin() {
    RedisServer replica = replicaOf(pods.servers.redis());
    RawClient onReplica = pods.servers.closing(replica.connect());
    RawClient onMaster = pods.servers.direct();
    for (RawClient admin : List.of(onMaster, onReplica)) {
      run(admin, "ACL SETUSER ann on >ann +info " + FLEET_RIGHTS, "ACL SETUSER default >pw");
    }
    Rig reader = pods.startUnjoined("reader", "--upstream", replica.address());
    reader.connect("AUTH ann ann");

    Pods.awaitJoins(reader, 1);
    assertThat(membersOn(onMaster)).isOne();
    patiently().until(() -> membersOn(onReplica) == 0);
  }

  @Test
  void aMemberThatMayNotAskForTheMasterStaysOutUntilItsReplicaIsPromoted() {
    RedisServer replica = replicaOf(pods.servers.redis());
    RawClient admin = pods.servers.closing(replica.connect());
    run(admin, "ACL SETUSER ann on >ann " + FLEET_RIGHTS, "ACL SETUSER default >pw");
    Rig checkout =
        pods.startUnjoined("checkout", "--fleet-via", "redis://ann:ann@" + replica.address());
    patiently().until(() -> admin.text("INFO", "commandstats").matches(THIRD_HELLO));
    checkout.awaitLogged("is a replica");
    assertThat(checkout.log).noneMatch(line -> line.contains("Joined the fleet"));
    assertThat(admin.text("INFO", "errorstats")).contains("errorstat_NOPERM:count=1\r");

    run(admin, "REPLICAOF NO ONE");
    Pods.awaitJoins(checkout, 1);
  }

  @Test
  void membersFollowAFailoverThatLeavesTheirConnectionsOpen() {
    RedisServer first = pods.servers.closing(RedisServer.start("--repl-diskless-sync-delay", "0"));
    RawClient onFirst = pods.servers.closing(first.connect());
    RawClient onSecond = pods.servers.closing(replicaOf(first).connect());
    Rig checkout = pods.start("checkout", "--fleet-via", first.address());
    Rig stock = pods.start("stock", "--fleet-via", first.address());
    patiently().until(() -> call(onFirst, "FAILOVER").equals(Rig.OK));
    patiently().until(() -> onSecond.text("INFO", "replication").contains("role:master"));

    RawClient client = checkout.connect();
    RawClient writer = stock.connect();
    patiently()
        .pollInSameThread()
        .until(
            () -> {
              lose(checkout, client, "k", () -> run(writer, "INCR k"));
              return membersOn(onSecond) == 2;
            });
    assertNamed(checkout, client, writer);
  }

  @Test
  void aClustersReplicaIsLeftForAnotherNodeByAUserWithoutInfo() {
    RedisCluster cluster = pods.servers.closing(RedisCluster.start(1));
    RedisServer replica = cluster.addReplicaOf(cluster.node(0));
    RawClient onMaster = pods.servers.closing(cluster.node(0).connect());
    for (RawClient admin : List.of(onMaster, pods.servers.closing(replica.connect()))) {
      run(admin, "ACL SETUSER default -info");
    }
    pods.start("checkout", "--upstream", replica.address());
    assertThat(membersOn(onMaster)).isOne();
  }

  private RawClient toMaster(Rig sidecar) {
    String port =
        call(sidecar.connect(), "SENTINEL GET-MASTER-ADDR-BY-NAME " + SentinelSet.NAME)
            .lines()
            .toList()
            .get(4);
    return pods.servers.closing(RawClient.connect(Integer.parseInt(port)));
  }

  @Test
  void aSentinelIsFollowedToItsNewMaster() {
    SentinelSet set = pods.servers.closing(SentinelSet.start());
    String sentinel = set.sentinels().get(0).address();
    Rig checkout = pods.start("checkout", "--upstream", sentinel);
    Rig stock = pods.start("stock", "--upstream", sentinel);
    assertNamed(checkout, toMaster(checkout), toMaster(stock));

    set.failOver();
    set.master().close();
    assertNamed(checkout, toMaster(checkout), toMaster(stock));
  }

  @Test
  void aLoginThatAClientGaveASentinelNeverGoesToItsMaster() {
    SentinelSet set = pods.servers.closing(SentinelSet.start());
    RawClient master = pods.servers.closing(set.master().connect());
    run(master, "ACL SETUSER ann on >ann ~* &* +@all", "ACL SETUSER default -ssubscribe");
    RawClient sentinel = pods.servers.closing(set.sentinels().get(0).connect());
    run(sentinel, "ACL SETUSER ann on >ann &* +@all", "ACL SETUSER default -sentinel|masters");
    Rig sidecar = pods.startUnjoined("checkout", "--upstream", set.sentinels().get(0).address());
    sidecar.connect("AUTH ann ann");

    patiently().until(() -> master.call("ACL", "LOG").contains("ssubscribe"));
    assertThat(sidecar.log).noneMatch(line -> line.contains("Joined the fleet"));
    run(toMaster(sidecar), "AUTH ann ann");
    Pods.awaitJoins(sidecar, 1);
  }

  @Test
  void aSentinelOfSeveralMastersDoesNotChooseOneForTheFleet() {
    SentinelSet set = pods.servers.closing(SentinelSet.start());
    RawClient sentinel = pods.servers.closing(set.sentinels().get(0).connect());
    run(sentinel, "SENTINEL MONITOR another 127.0.0.1 " + pods.servers.redis().port() + " 2");
    Rig sidecar = pods.startUnjoined("checkout", "--upstream", set.sentinels().get(0).address());
    sidecar.awaitLogged("several masters");
    assertThat(sidecar.log).noneMatch(line -> line.contains("Joined the fleet"));
  }

  @Test
  void aClientsLoginServesOverTlsAndTheServerMayGoByAnotherName(@TempDir Path directory)
      throws IOException {
    Certificates tls = Certificates.create(directory, "ca");
    int port = Ports.free();
    RedisServer redis =
        pods.servers.closing(
            RedisServer.start(
                "--tls-port",
                "" + port,
                "--tls-auth-clients",
                "no",
                "--tls-cert-file",
                tls.certificate(),
                "--tls-key-file",
                tls.key(),
                "--requirepass",
                "pw"));
    run(
        pods.servers.closing(redis.connect()),
        "AUTH pw",
        "ACL SETUSER ann on >ann ~* &nilwatch:* +@all -info");
    Rig checkout =
        pods.startUnjoined(
            "checkout",
            "--upstream",
            "rediss://localhost:" + port,
            "--upstream-ca",
            tls.authority());
    Rig stock = pods.startUnjoined("stock", "--upstream", redis.address());

    assertNamed(checkout, checkout.connect("AUTH pw"), stock.connect("AUTH ann ann"));
    assertThat(checkout.log).noneMatch(line -> line.contains("WARN") && line.contains("fleet"));
  }

  @Test
  void aLoginThatComesDuringTheFirstTryDrawsNoWarning() throws IOException {
    pods.servers.direct("ACL SETUSER default resetpass >pw");
    Forwarder network = pods.servers.closing(new Forwarder(pods.servers.redis().port()));
    CompletableFuture<Boolean> loggedIn = new CompletableFuture<>();
    network.editRequests =
        sent -> sent.contains("nilwatch-fleet") ? loggedIn.thenApply(yes -> sent).join() : sent;
    Rig checkout = pods.startUnjoined("checkout", "--upstream", network.address());
    checkout.connect("AUTH pw", "PING");
    loggedIn.complete(true);

    assertThat(Pods.awaitJoins(checkout, 1).log).noneMatch(line -> line.contains(" WARN "));
  }

  @Test
  void aRefusalIsLoggedOnceWithWhatToGrantAndThatIsEnough() {
    RawClient admin =
        pods.servers.direct(
            "ACL SETUSER ann on >ann ~* resetchannels +@transaction +@string +info +ping");
    Rig stock = pods.start("stock");
    run(admin, "ACL SETUSER default resetpass >pw");
    Rig checkout = pods.startUnjoined("checkout", "--no-attribution");
    RawClient client = checkout.connect("AUTH ann ann");
    RawClient writer = stock.connect("AUTH pw");
    checkout.awaitLogged("grant it");

    assertThat(verdict(lose(checkout, client, "k", () -> run(writer, "INCR k"))))
        .isEqualTo("k unknown none");
    List<String> refusals =
        checkout.log.stream().filter(line -> line.contains("grant it")).toList();
    assertThat(refusals).singleElement().asString().contains("'ann'");

    run(admin, "ACL SETUSER ann " + refusals.get(0).replaceAll(".*grant it: |\\.$", ""));
    Rig restarted = pods.startUnjoined("checkout", "--no-attribution");
    assertNamed(restarted, restarted.connect("AUTH ann ann"), writer);
  }

  @Test
  void aClientsPasswordNeverGoesToAnotherRedis() {
    RedisServer data = pods.servers.closing(RedisServer.start("--requirepass", "pw"));
    RawClient admin = pods.servers.direct("ACL SETUSER default resetpass >pw");
    Rig checkout =
        pods.startUnjoined(
            "checkout",
            "--upstream",
            data.address(),
            "--fleet-via",
            pods.servers.redis().address());
    checkout.connect("AUTH pw");
    Rig stock =
        pods.start(
            "stock",
            "--upstream",
            data.address(),
            "--fleet-via",
            "redis://:pw@" + pods.servers.redis().address());
    RawClient writer = stock.connect("AUTH pw");

    assertThat(
            verdict(lose(checkout, checkout.connect("AUTH pw"), "k", () -> run(writer, "INCR k"))))
        .endsWith(" none");
    assertThat(admin.text("CLIENT", "LIST")).containsOnlyOnce("name=nilwatch-fleet");
  }
}
