package io.nilwatch.faults;

import static io.nilwatch.Rig.COMMITTED;
import static io.nilwatch.Rig.NIL;
import static io.nilwatch.kit.RawClient.encode;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.Rig;
import io.nilwatch.kit.Ports;
import io.nilwatch.kit.ProxyProcess;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.telemetry.Collector;
import io.nilwatch.transport.Certificates;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import javax.net.SocketFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** A thousand connections and more, in the container that the manifests give the proxy. */
@Timeout(600)
@EnabledIfSystemProperty(
    named = ProxyProcess.LAUNCHER,
    matches = ".+",
    disabledReason = "bin/test-deploy memory runs it in a cgroup")
class CrowdTest {
  private static final int CONNECTIONS = 1000;
  private static final String SECRET = "0123456789abcdef";

  @RegisterExtension final Rig rig = new Rig();

  @Test
  void asManyConnectionsAsFitConflictInAFleetWithTracesAndTlsOnBothSides(@TempDir Path directory)
      throws IOException, GeneralSecurityException {
    Certificates tls = Certificates.create(directory, "ours");
    int port = Ports.free();
    RedisServer redis = rig.closing(RedisServer.start(tls.forRedis(port)));
    Collector collector = rig.closing(new Collector());
    ProxyProcess proxy =
        rig.closing(
            ProxyProcess.start(
                port, collector.environment(), tls.forProxy(port, "--fleet-secret=" + SECRET)));
    ProxyProcess peer = rig.closing(ProxyProcess.start(redis.port(), "--fleet-secret", SECRET));
    proxy.awaitOutput("Joined");
    peer.awaitOutput("Joined");
    SocketFactory sockets = tls.trustingClient().getSocketFactory();
    List<RawClient> clients = new ArrayList<>();
    for (int i = 0, limit = connectionLimit(proxy); i < limit; i++) {
      clients.add(rig.closing(new RawClient(sockets.createSocket("localhost", proxy.port()))));
      clients.get(i).call("PING");
    }
    RawClient rival = rig.closing(peer.connect());
    for (int round = 0; round < 10; round++) {
      conflict(clients, rival, round);
      // With no collector, the queue of spans fills too.
      if (round == 3) {
        collector.awaitSpan("WATCH loop");
        collector.stall();
      }
      proxy.get("/api/summary?scope=fleet");
      proxy.get("/api/conflicts?scope=fleet&limit=1000");
    }
    collector.resume();
    assertThat(proxy.output()).contains("80 MiB of heap", "in a container of 256 MiB");
    SmallProxy.assertQuiet(proxy.output());
  }

  private static int connectionLimit(ProxyProcess proxy) {
    proxy.awaitOutput("Memory: ");
    int limit =
        Integer.parseInt(proxy.output().replaceAll("(?s).*up to (\\d+) connections.*", "$1"));
    assertThat(limit).isGreaterThan(CONNECTIONS);
    return limit;
  }

  /** Each client makes one traced attempt, and the rival spoils every other one. */
  private static void conflict(List<RawClient> clients, RawClient rival, int round) {
    String prefix = "k".repeat(200) + round + ":";
    for (int i = 0; i < clients.size(); i++) {
      String trace = "00-%016x%016x-00f067aa0ba902b7-01".formatted(round + 1, i);
      String key = prefix + i;
      clients.get(i).sendRaw(encode("ECHO", trace) + encode("WATCH", key) + encode("GET", key));
    }
    clients.forEach(client -> client.read(3));
    for (int i = 0; i < clients.size(); i += 2) {
      rival.send("SET", prefix + i, "theirs");
    }
    rival.read((clients.size() + 1) / 2);
    for (int i = 0; i < clients.size(); i++) {
      String write = encode("SET", prefix + i, "v".repeat(1000));
      clients.get(i).sendRaw(encode("MULTI") + write + encode("EXEC"));
    }
    for (int i = 0; i < clients.size(); i++) {
      assertThat(clients.get(i).read(3)).endsWith(i % 2 == 0 ? NIL : COMMITTED);
    }
  }

  @Test
  void asManyConnectionsAsFitAreBusyAndTheNextIsRefused() {
    RedisServer redis = rig.closing(RedisServer.start());
    ProxyProcess proxy = rig.closing(ProxyProcess.start(redis.port()));
    List<RawClient> clients =
        Stream.generate(() -> rig.closing(proxy.connect()))
            .takeWhile(client -> client.call("PING").equals("+PONG\r\n"))
            .toList();
    assertThat(clients).hasSize(connectionLimit(proxy));
    RawClient rival = rig.closing(redis.connect());
    for (int round = 0; round < 4; round++) {
      conflict(clients, rival, round);
    }
    SmallProxy.assertQuiet(proxy.output());
  }

  @Test
  void aThousandClientsAskForLargeValuesAtOnceAndReadLate() {
    RedisServer redis = rig.closing(RedisServer.start());
    ProxyProcess proxy = rig.closing(ProxyProcess.start(redis.port()));
    List<RawClient> clients =
        Stream.generate(() -> rig.closing(proxy.connect())).limit(CONNECTIONS).toList();
    clients.forEach(client -> client.call("PING"));
    RawClient writer = rig.closing(redis.connect());
    assertThat(served(clients, writer, 64 * 1024)).isEqualTo(CONNECTIONS);
    long served = served(clients, writer, 1 << 20);
    assertThat(served)
        .isPositive()
        .isEqualTo(CONNECTIONS - proxy.count("connections_closed_total{cause=\"out_of_memory\"}"));
    SmallProxy.assertQuiet(proxy.output());
  }

  private static long served(List<RawClient> clients, RawClient writer, int length) {
    String value = "v".repeat(length);
    writer.call("SET", "large", value);
    clients.forEach(client -> client.send("GET", "large"));
    return clients.stream().filter(client -> receives(client, value)).count();
  }

  static boolean receives(RawClient client, String value) {
    try {
      return client.read().equals("$" + value.length() + "\r\n" + value + "\r\n");
    } catch (UncheckedIOException closed) {
      return false;
    }
  }
}
