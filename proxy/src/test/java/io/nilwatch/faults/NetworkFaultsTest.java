package io.nilwatch.faults;

import static io.nilwatch.Rig.OK;
import static io.nilwatch.Rig.QUEUED;
import static io.nilwatch.Rig.patiently;
import static io.nilwatch.Rig.run;
import static io.nilwatch.kit.RawClient.encode;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.Forwarder;
import io.nilwatch.Rig;
import io.nilwatch.kit.RawClient;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NetworkFaultsTest {
  private static final String ATTEMPT =
      encode("WATCH", "k") + encode("MULTI") + encode("INCR", "k") + encode("EXEC");
  private static final String REPLIES = OK + OK + QUEUED + "*1\r\n:1\r\n";

  @RegisterExtension final Rig rig = new Rig();

  private Forwarder startBehindForwarder(String... flags) throws IOException {
    Forwarder network = rig.closing(new Forwarder(rig.redis().port()));
    String all = "--upstream 127.0.0.1:" + network.port() + " " + String.join(" ", flags);
    rig.start(all.split(" "));
    return network;
  }

  @ParameterizedTest
  @ValueSource(strings = {"--heal", "--heal-at-once"})
  void aClientThatStopsAtAnyByteHasTheSameRepliesAndEffectAsWithoutTheProxy(String healing) {
    RawClient admin = rig.start(healing, "*").direct();
    for (int length = 0; length <= ATTEMPT.length(); length++) {
      String sent = ATTEMPT.substring(0, length);
      assertThat(halfClose(rig.port(), sent, admin))
          .as(sent)
          .isEqualTo(halfClose(rig.redis().port(), sent, admin));
    }
    patiently().until(() -> rig.count("connections ") == 0);
  }

  private static List<String> halfClose(int port, String sent, RawClient admin) {
    try (RawClient client = RawClient.connect(port)) {
      client.sendRaw(sent);
      client.shutdownOutput();
      return List.of(client.readToEnd(), admin.call("GETDEL", "k"));
    }
  }

  @Test
  void aCutAtAnyByteToOrFromRedisGivesTheClientTheRepliesSoFarAndThenTheEnd() throws IOException {
    Forwarder network = startBehindForwarder("--attribution", "false");
    for (int length = 0; length < (ATTEMPT + REPLIES).length(); length++) {
      // A cut command may still run later, so each round has its own key of the same length.
      String attempt = ATTEMPT.replace("k", Character.toString(length + 1));
      try (RawClient client = RawClient.connect(rig.port())) {
        run(client, "PING");
        network.cutNewestAfter(length);
        client.sendRaw(attempt);
        String received = client.readToEnd();
        assertThat(REPLIES).startsWith(received).isNotEqualTo(received);
        String passed = REPLIES.substring(0, Math.max(0, length - ATTEMPT.length()));
        assertThat(received).startsWith(passed.substring(0, passed.lastIndexOf('\n') + 1));
      }
    }
  }

  @Test
  @Timeout(600)
  void cutsAtRandomBytesOfAnyConnectionLoseNoUpdate() throws IOException {
    Forwarder network = startBehindForwarder("--release-after", "10ms");
    Counters counters = rig.closing(new Counters(rig.port()));
    Random random = new Random(1);
    int cuts = Boolean.getBoolean("nilwatch.long") ? 2000 : 100;
    for (int i = 0; i < cuts || rig.count("guards_lost_total") == 0; i++) {
      network.cutAfter(random.nextInt(2000));
      patiently().until(network::hasCut);
    }
    counters.awaitProgress();
    assertThat(counters.assertNoUpdateIsLost(rig.direct())).isNotNegative();
    SmallProxy.assertQuiet(String.join("\n", rig.log));
  }

  @Test
  void aShortSilentPartitionFailsReadinessAndDropsNoClient() throws IOException {
    partition(Duration.ZERO);
  }

  @Test
  @EnabledIfSystemProperty(named = "nilwatch.long", matches = "true")
  void norDoesOneThatOutlastsTheProxysOwnConnections() throws IOException {
    partition(Duration.ofSeconds(11));
  }

  private void partition(Duration length) throws IOException {
    Forwarder network = startBehindForwarder("--release-after", "10ms");
    Counters counters = rig.closing(new Counters(rig.port()));
    RawClient parked = rig.connect();
    rig.linger(parked, "WATCH lock");
    network.stopCarrying();
    parked.sendRaw(encode("MULTI") + encode("SET", "mine", "1") + encode("EXEC"));
    rig.direct("SET lock theirs");
    patiently().pollDelay(length).until(() -> rig.get("/readyz").startsWith("HTTP/1.1 503"));
    network.carryOn();
    assertThat(parked.read(3)).containsExactly(OK, QUEUED, Rig.NIL);
    counters.awaitProgress();
    patiently().until(() -> rig.get("/readyz").startsWith("HTTP/1.1 200"));
    assertThat(counters.assertNoUpdateIsLost(rig.direct())).isZero();
    assertThat(counters.hasSeen(Counters.DROPPED)).isFalse();
  }
}
