package io.nilwatch.fleet;

import static io.nilwatch.Rig.patiently;
import static io.nilwatch.Rig.run;
import static io.nilwatch.fleet.Pods.awaitJoins;
import static io.nilwatch.fleet.Pods.eventually;
import static io.nilwatch.fleet.Pods.lose;
import static io.nilwatch.fleet.Pods.verdict;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.gson.JsonObject;
import io.nilwatch.Forwarder;
import io.nilwatch.Rig;
import io.nilwatch.event.SidecarName;
import io.nilwatch.kit.ProxyProcess;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import java.io.IOException;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** None of these touches traffic, or names a wrong writer. */
class FleetFaultsTest {
  private static final String NAMED = "k peer_write stock-1 stock INCR confirmed";
  private static final FleetSecret SECRET = new FleetSecret(Pods.SECRET);

  @RegisterExtension final Pods pods = new Pods();
  private Rig checkout;
  private RawClient client;
  private RawClient outsider;

  @BeforeEach
  void start() {
    assumeTrue(pods.servers.redis().isAtLeast(7, 0));
    checkout = pods.start("checkout");
    client = checkout.connect();
    outsider = pods.servers.direct();
  }

  private JsonObject loseTo(RawClient writer) {
    return lose(checkout, client, "k", () -> run(writer, "INCR k"));
  }

  private Forwarder network() throws IOException {
    return pods.servers.closing(new Forwarder(pods.servers.redis().port()));
  }

  @Test
  void aMemberThatStallsIsMissedAndOneThatLeavesIsNot() throws IOException {
    Forwarder network = network();
    Rig stock = pods.start("stock", "--fleet-via", network.address());
    RawClient writer = stock.connect();
    eventually(NAMED, () -> loseTo(writer));

    network.stopCarrying();
    eventually("k external_write some", () -> loseTo(writer));
    network.carryOn();
    eventually(NAMED, () -> loseTo(writer));

    stock.stopProxy();
    eventually("k external_write all", () -> loseTo(outsider));
  }

  @Test
  void aWriteTooDeepInAPipelineToBeFollowedIsNotBlamedOnAnOutsider() {
    assumeFalse(
        pods.servers.redis().isValkey(), "Valkey 9.1 stalls on this pipeline, also with no proxy");
    RawClient writer = pods.start("stock").connect();
    String filler = RawClient.encode("SET", "other", "1").repeat(1500);
    Runnable spoil =
        () -> {
          writer.sendRaw(
              RawClient.encode("BLPOP", "none", "0.1")
                  + filler
                  + RawClient.encode("INCR", "k")
                  + filler);
          writer.read(3002);
        };
    eventually("k external_write some", () -> lose(checkout, client, "k", spoil));
  }

  @Test
  void noWriterIsConfirmedBehindABalancerThatLeadsToTwoServers() throws IOException {
    Forwarder balancer = network();
    String[] flags = {
      "--upstream", balancer.address(), "--fleet-via", pods.servers.redis().address()
    };
    Rig loser = pods.start("shop", flags);
    Rig stock = pods.start("stock", flags);
    RawClient early = loser.connect();
    RawClient onFirst = stock.connect();
    eventually(NAMED, () -> lose(loser, early, "k", () -> run(onFirst, "INCR k")));

    RedisServer second = pods.servers.closing(RedisServer.start());
    RawClient observer = pods.servers.closing(second.connect());
    balancer.target = second.port();
    Runnable writeOnBoth =
        () -> {
          run(stock.connect(), "INCR k");
          run(outsider, "INCR k");
        };
    patiently()
        .pollInSameThread()
        .until(
            () -> {
              run(stock.connect(), "PING");
              return observer.call("INFO", "commandstats").contains("cmdstat_command|list");
            });
    for (int i = 0; i < 5; i++) {
      assertThat(Pods.verdict(lose(loser, early, "k", writeOnBoth))).doesNotEndWith("confirmed");
    }
  }

  @Test
  void aMemberThatDiesIsMissedUntilItIsBack() {
    ProxyProcess stock =
        pods.servers.closing(
            ProxyProcess.start(
                pods.servers.redis().port(),
                "--fleet-secret",
                Pods.SECRET,
                "--service",
                "stock",
                "--instance",
                "stock-1"));
    RawClient writer = pods.servers.closing(stock.connect());
    eventually(NAMED, () -> loseTo(writer));

    stock.kill();
    eventually("k external_write some", () -> loseTo(outsider));
    stock.restart();
    eventually("k external_write all", () -> loseTo(outsider));
  }

  @Test
  void aSidecarWhoseOwnChannelIsSilentStillMakesItsRecords() throws IOException {
    Forwarder network = network();
    Rig cutOff = pods.start("cut-off", "--fleet-via", network.address());
    network.stopCarrying();
    RawClient owner = cutOff.connect();
    assertThat(verdict(lose(cutOff, owner, "k", () -> run(outsider, "INCR k"))))
        .isEqualTo("k external_write none");
  }

  @Test
  void anotherSecretIsAnotherFleet() {
    RawClient stranger =
        pods.start("stranger", "--fleet-secret", "another-secret-of-some-length").connect();
    eventually("k external_write all", () -> loseTo(stranger));
  }

  @Test
  void garbageOversizedAndReplayedMessagesAreCountedAndIgnored() {
    RawClient writer = pods.start("stock").connect();
    RawClient eavesdropper = pods.servers.direct("SSUBSCRIBE " + SECRET.channel());
    loseTo(writer);
    String frame = eavesdropper.read();
    eavesdropper.close();
    int start =
        frame.indexOf("\r\n", frame.indexOf(SECRET.channel()) + SECRET.channel().length() + 2) + 2;
    String sealed = frame.substring(start, frame.length() - 2);
    long stale = checkout.count("fleet_messages_dropped_total{reason=\"stale");

    for (String message :
        List.of("", "junk".repeat(50), "x".repeat(1 << 20), sealed + "x", sealed)) {
      outsider.call("SPUBLISH", SECRET.channel(), message);
    }

    checkout.awaitCount("fleet_messages_dropped_total{reason=\"stale", stale + 1);
    checkout.awaitCount("fleet_messages_dropped_total{reason=\"invalid", 4);
    assertThat(checkout.count("fleet_messages_dropped_total{reason=\"invalid")).isEqualTo(4);
    eventually(NAMED, () -> loseTo(writer));
  }

  @Test
  void aMemberOfAnotherVersionIsNotHeardAndHarmsNobody() {
    RawClient writer = pods.start("stock").connect();
    List<String> time = outsider.call("TIME").lines().toList();
    long now = Long.parseLong(time.get(2)) * 1_000_000_000L + Long.parseLong(time.get(4)) * 1000;
    byte[] later =
        MessageCodec.encode(
            new Message(new SidecarName("new-1", "new"), "9", now, 1, new Message.Hello()));
    later[1] = MessageCodec.VERSION + 1;
    byte[] sealed = new Seal(SECRET, UUID.randomUUID()).seal(SECRET.channel(), later);
    pods.servers.direct("SSUBSCRIBE " + SECRET.channel());
    outsider.call("SPUBLISH", SECRET.channel(), new String(sealed, ISO_8859_1));

    eventually(NAMED, () -> loseTo(writer));
    eventually("k external_write some", () -> loseTo(outsider));
    assertThat(checkout.count("fleet_messages_dropped_total{reason=\"invalid")).isZero();
  }

  @Test
  void theFleetFormsAgainAfterRedisRestarts() {
    Rig stock = pods.start("stock");
    int port = pods.servers.redis().port();
    pods.servers.redis().close();
    pods.servers.closing(RedisServer.startOn(port));
    awaitJoins(checkout, 2);
    awaitJoins(stock, 2);
    client = checkout.connect();
    RawClient writer = stock.connect();
    eventually(NAMED, () -> loseTo(writer));
  }
}
