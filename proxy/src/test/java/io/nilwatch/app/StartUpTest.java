package io.nilwatch.app;

import static io.nilwatch.Rig.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.Rig;
import io.nilwatch.kit.ChildProcess;
import io.nilwatch.kit.Ports;
import io.nilwatch.kit.ProxyProcess;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StartUpTest {
  @RegisterExtension final Rig rig = new Rig();

  @ParameterizedTest
  @ValueSource(strings = {"--listen", "--admin", "--probes"})
  void aBusyPortGetsOneLineAndStatus1(String flag) throws IOException {
    try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"))) {
      String address = "127.0.0.1:" + taken.getLocalPort();
      List<String> command = new ArrayList<>(ProxyProcess.command());
      command.addAll(List.of("--upstream", "127.0.0.1:" + Ports.free()));
      command.addAll(List.of("--listen", "127.0.0.1:0", "--admin", "127.0.0.1:0", flag, address));
      try (ChildProcess process = ChildProcess.start(command)) {
        assertThat(process.awaitExit(Duration.ofMinutes(1))).isEqualTo(1);
        // The tests' class path brings SLF4J, which complains about itself; the product has none.
        assertThat(process.output().lines().filter(line -> !line.startsWith("SLF4J")))
            .singleElement()
            .asString()
            .startsWith("nilwatch: cannot listen on " + address + " (" + flag + "): ");
      }
    }
  }

  @Test
  void waitsOutARedisThatStartsLate() throws IOException {
    int port = Ports.free();
    rig.startUnready("--upstream", "127.0.0.1:" + port);
    assertThat(rig.get("/healthz")).startsWith("HTTP/1.1 200");
    assertThat(rig.get("/readyz")).startsWith("HTTP/1.1 503");
    rig.awaitLogged(" WARN ");
    try (RedisServer redis = RedisServer.startOn(port)) {
      patiently().until(() -> rig.get("/readyz").startsWith("HTTP/1.1 200"));
      RawClient client = rig.connect();
      assertThat(client.text("PING")).isEqualTo("PONG");
      assertThat(rig.log)
          .filteredOn(line -> !line.contains(" INFO "))
          .singleElement()
          .asString()
          .contains(redis.address());
    }
  }
}
