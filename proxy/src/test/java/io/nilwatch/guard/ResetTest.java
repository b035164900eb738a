package io.nilwatch.guard;

import static io.nilwatch.Rig.COMMITTED;
import static io.nilwatch.Rig.NIL;
import static io.nilwatch.Rig.run;
import static io.nilwatch.Rig.transaction;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.Forwarder;
import io.nilwatch.Rig;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ResetTest {
  @RegisterExtension final Rig rig = new Rig();

  private RawClient startAndAdminister() {
    return rig.startReleasing("--release-with", "reset")
        .direct("ACL SETUSER ann on >pw +@all ~* &*");
  }

  private static List<String> session(RawClient client) {
    return Arrays.stream(client.text("CLIENT", "INFO").strip().split(" "))
        .filter(field -> field.matches("(name|db|flags|user|resp|redir|lib-name)=.*"))
        .toList();
  }

  @Test
  void theSessionIsRestoredExactlyAndTheGuardHolds() {
    RawClient admin = startAndAdminister();
    RawClient client = rig.connect("HELLO 3 AUTH ann pw SETNAME app", "SELECT 4");
    client.call("CLIENT", "NO-EVICT", "ON");
    client.call("CLIENT", "NO-TOUCH", "ON");
    client.call("CLIENT", "SETINFO", "LIB-NAME", "lib");
    List<String> before = session(client);
    rig.linger(client, "WATCH k");
    assertThat(session(client)).isEqualTo(before).contains("user=ann", "db=4", "name=app");
    assertThat(rig.calls(admin, "reset")).as("a rehearsal and the real one").isEqualTo(2);
    run(admin, "SELECT 4", "SET k 1");
    assertThat(transaction(client, "SET z 1")).isEqualTo("_\r\n");
  }

  @Test
  void readonlyIsRestoredOnAClusterNode() {
    rig.on(RedisServer.startClusterNode());
    RawClient admin = startAndAdminister();
    RawClient client = rig.connect("READONLY");
    rig.linger(client, "WATCH k");
    assertThat(session(client)).contains("flags=r");
    assertThat(rig.calls(admin, "reset")).isEqualTo(2);
    assertThat(transaction(client, "SET k 1")).isEqualTo(COMMITTED);
  }

  @Test
  void aTrackingClientIsReleasedWithUnwatch() {
    RawClient admin = startAndAdminister();
    RawClient client = rig.connect("HELLO 3", "CLIENT TRACKING ON", "GET cached");
    rig.linger(client, "WATCH k");
    run(admin, "SET cached 1");
    assertThat(client.read()).startsWith(">").contains("cached");
    assertThat(rig.calls(admin, "reset")).isZero();
  }

  @Test
  void aRotatedPasswordNeverLeavesTheClientAsAnotherUser() {
    RawClient admin = startAndAdminister();
    RawClient client = rig.connect("AUTH ann pw");
    rig.linger(client, "WATCH first");
    run(client, "UNWATCH");
    // The pooled side connection is still logged in, so only a fresh login can notice this.
    run(admin, "ACL SETUSER ann resetpass >new");
    rig.linger(client, "WATCH k");
    assertThat(client.text("ACL", "WHOAMI")).isEqualTo("ann");
    run(admin, "SET k 1");
    assertThat(transaction(client, "SET z 1")).isEqualTo(NIL);
  }

  /** The stand-in, like Redis 8, does not answer a wrong password behind another reply. */
  @Test
  void aPasswordThatIsRevokedAfterTheRehearsalClosesTheConnection() throws IOException {
    RawClient admin = rig.direct("ACL SETUSER ann on >pw +@all ~* &*");
    Forwarder wire = rig.closing(new Forwarder(rig.redis().port()));
    AtomicInteger resets = new AtomicInteger();
    wire.editRequests =
        bytes -> {
          if (bytes.contains(RawClient.encode("RESET")) && resets.incrementAndGet() == 2) {
            run(admin, "ACL SETUSER ann resetpass >new");
          }
          return bytes;
        };
    wire.editReplies = bytes -> bytes.replaceFirst("(?<=\n)-WRONGPASS.*\r\n", "");
    rig.unmonitored().startReleasing("--release-with", "reset", "--upstream", wire.address());

    RawClient client = rig.connect("AUTH ann pw", "WATCH k");

    assertThat(client.readToEnd()).isEmpty();
    rig.awaitLogged("restored after RESET (WRONGPASS)");
  }
}
