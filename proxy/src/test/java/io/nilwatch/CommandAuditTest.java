package io.nilwatch;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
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
}
