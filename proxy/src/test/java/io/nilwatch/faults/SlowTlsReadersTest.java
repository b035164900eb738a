package io.nilwatch.faults;

import static io.nilwatch.Rig.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.Rig;
import io.nilwatch.kit.Ports;
import io.nilwatch.kit.ProxyProcess;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.transport.Certificates;
import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.List;
import javax.net.SocketFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@Timeout(300)
class SlowTlsReadersTest {
  private static final String CLOSED = "connections_closed_total{cause=\"out_of_memory\"}";

  @RegisterExtension final Rig rig = new Rig();

  @Test
  void eachIsServedOrClosedAndOthersCarryOn(@TempDir Path directory)
      throws IOException, GeneralSecurityException {
    Certificates tls = Certificates.create(directory, "ours");
    int port = Ports.free();
    RedisServer redis = rig.closing(RedisServer.start(tls.forRedis(port)));
    ProxyProcess proxy = rig.closing(SmallProxy.start(port, tls.forProxy(port)));
    String value = "v".repeat(1 << 20);
    rig.closing(redis.connect()).call("SET", "large", value);

    SocketFactory sockets = tls.trustingClient().getSocketFactory();
    List<RawClient> readers = new ArrayList<>();
    while (readers.size() < SmallProxy.SOCKET_BYTES / 80_000) {
      RawClient reader =
          rig.closing(new RawClient(sockets.createSocket("localhost", proxy.port())));
      reader.call("PING");
      readers.add(reader);
    }
    RawClient other = readers.remove(0);
    readers.forEach(reader -> reader.send("GET", "large"));
    patiently().until(() -> SmallProxy.count(proxy, CLOSED) > 0);

    assertThat(other.call("PING")).isEqualTo("+PONG\r\n");
    long served = readers.stream().filter(reader -> CrowdTest.receives(reader, value)).count();
    assertThat(served).isPositive();
    assertThat(served + SmallProxy.count(proxy, CLOSED)).isGreaterThanOrEqualTo(readers.size());
    SmallProxy.assertQuiet(proxy.output());
  }
}
