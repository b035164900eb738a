package io.nilwatch;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nilwatch.kit.Ports;
import io.nilwatch.kit.RedisServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import org.junit.jupiter.api.Test;

class CommandAuditTest {
  @Test
  void aCommandThatTheTestDidNotSendFailsItOnAnyConnection() throws IOException {
    Rig rig = new Rig();
    Forwarder network = rig.closing(new Forwarder(rig.redis().port()));
    network.editRequests =
        sent -> sent.replace("$4\r\nPING", "$6\r\nDBSIZE").replace("$6\r\nEXISTS", "$3\r\nTTL");
    rig.start("--upstream", network.address()).connect("EXISTS k", "SET k 1");
    assertThatThrownBy(rig::close)
        .hasMessageContainingAll("DBSIZE on nilwatch-discovery", "TTL on a client's connection")
        .hasMessageNotContaining("SET on");
  }

  @Test
  void aClientIsNotTakenForTheClosedConnectionWhosePortItGot() throws IOException {
    try (RedisServer redis = RedisServer.start()) {
      CommandAudit audit = new CommandAudit(redis);
      int port = Ports.free();
      sendFrom(port, redis, "HELLO 2 SETNAME nilwatch-discovery");
      sendFrom(port, redis, "UNWATCH");
      assertThatCode(audit::check).doesNotThrowAnyException();
    }
  }

  private static void sendFrom(int port, RedisServer redis, String command) throws IOException {
    InetAddress loopback = InetAddress.getLoopbackAddress();
    try (Socket socket = new Socket(loopback, redis.port(), loopback, port)) {
      // A reset frees the port at once.
      socket.setSoLinger(true, 0);
      socket.getOutputStream().write((command + "\r\n").getBytes(US_ASCII));
      assertThat(socket.getInputStream().read()).isIn((int) '*', (int) '+');
    }
  }
}
