package io.nilwatch.topology;

import static io.nilwatch.Rig.call;
import static io.nilwatch.Rig.patiently;
import static io.nilwatch.kit.SentinelSet.NAME;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.Rig;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.kit.SentinelSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisSentinelPool;

class SentinelTest {
  @RegisterExtension final Rig rig = new Rig();

  /** The real port of the server that a local one leads to. */
  private int behind(String localPort) {
    String info =
        rig.closing(RawClient.connect(Integer.parseInt(localPort))).text("INFO", "server");
    int port = Integer.parseInt(info.replaceAll("(?s).*tcp_port:(\\d+).*", "$1"));
    assertThat(port).isNotEqualTo(Integer.parseInt(localPort));
    return port;
  }

  private static String after(String label, String reply) {
    return reply.replaceAll("(?s).*\n" + label + "\r\n\\$\\d+\r\n(\\d+)\r.*", "$1");
  }

  private void assertEveryAddressLeadsThroughTheProxy(String protocol, SentinelSet set) {
    RawClient client = rig.connect("HELLO " + protocol);
    String master = after("127.0.0.1", call(client, "SENTINEL get-master-addr-by-name " + NAME));
    assertThat(behind(master)).isEqualTo(set.master().port());
    assertThat(after("port", call(client, "SENTINEL MASTERS"))).isEqualTo(master);
    assertThat(after("port", call(client, "SENTINEL MASTER " + NAME))).isEqualTo(master);
    assertThat(call(client, "INFO sentinel")).contains("address=127.0.0.1:" + master + ",");
    for (String word : List.of("REPLICAS", "SLAVES")) {
      String replicas = call(client, "SENTINEL " + word + " " + NAME);
      assertThat(behind(after("port", replicas))).isEqualTo(set.replica().port());
      assertThat(replicas)
          .doesNotContain(set.replica().address(), "\n" + set.master().port() + "\r");
    }
    assertThat(behind(after("port", call(client, "SENTINEL SENTINELS " + NAME))))
        .isEqualTo(set.sentinels().get(1).port());
    assertThat(call(client, "SENTINEL get-master-addr-by-name none"))
        .isEqualTo(protocol.equals("2") ? "*-1\r\n" : "_\r\n");
  }

  @Test
  @SuppressWarnings("deprecation")
  void aClientFollowsAFailoverThroughTheProxyAndLosesNoUpdate() throws Exception {
    SentinelSet set = rig.closing(SentinelSet.start());
    RedisServer seed = set.sentinels().get(0);
    rig.borrowing(seed).startReleasing();
    assertEveryAddressLeadsThroughTheProxy("2", set);
    assertEveryAddressLeadsThroughTheProxy("3", set);
    List<RawClient> listeners =
        List.of(rig.connect("PSUBSCRIBE *"), rig.connect("HELLO 3", "PSUBSCRIBE *"));
    JedisSentinelPool pool =
        rig.closing(new JedisSentinelPool(NAME, Set.of("127.0.0.1:" + rig.port())));
    Counting counting = rig.closing(new Counting(pool::getResource, () -> {}));
    counting.awaitProgress();

    set.failOver();
    counting.awaitProgress();
    // Jedis's pool keeps a connection to the old master if it was borrowed during the switch.
    counting.stopAndVerify(() -> new Jedis("127.0.0.1", set.replica().port()));

    assertThat(behind("" + pool.getCurrentHostMaster().getPort())).isEqualTo(set.replica().port());
    assertThat(rig.count("windows_released_total")).isPositive();
    for (RawClient listener : listeners) {
      String event;
      do {
        event = listener.read();
        assertThat(event)
            .doesNotContainPattern(
                "[ :](" + set.master().port() + "|" + set.replica().port() + ")\\b");
      } while (!event.contains("+switch-master"));
      assertThat(event).endsWith(" 127.0.0.1 " + pool.getCurrentHostMaster().getPort() + "\r\n");
    }
    assertThat(rig.log).noneMatch(line -> line.contains("WARN") && line.contains("refuses"));

    seed.close();
    patiently().until(() -> rig.get("/readyz").startsWith("HTTP/1.1 200"));
    assertThat(call(rig.connect(), "SENTINEL MASTERS")).contains(NAME);
  }
}
