package io.nilwatch.upstream;

import static io.nilwatch.Rig.COMMITTED;
import static io.nilwatch.Rig.NIL;
import static io.nilwatch.Rig.patiently;
import static io.nilwatch.Rig.run;
import static io.nilwatch.Rig.transaction;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.nilwatch.Forwarder;
import io.nilwatch.Rig;
import io.nilwatch.kit.RawClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/**
 * A stand-in plays a managed service with expiring tokens: a real Redis whose user's passwords are
 * replaced, while open connections stay logged in.
 */
class ExpiringTokensTest {
  private static final String SECRET = "0123456789abcdef0123456789abcdef";

  @RegisterExtension final Rig rig = new Rig();
  @TempDir Path directory;
  private RawClient admin;

  @BeforeEach
  void addUser() {
    admin = rig.direct("ACL SETUSER ann on >token-1 +@all ~* &*");
  }

  private void expireAllBut(String token) {
    run(admin, "ACL SETUSER ann resetpass >" + token);
  }

  private List<String> own(String name) {
    return admin
        .text("CLIENT", "LIST")
        .lines()
        .filter(line -> line.contains("name=nilwatch-" + name + " ") && line.contains("user=ann"))
        .toList();
  }

  @Test
  void aClientWithAnExpiredTokenIsReleasedByTheNewestOfItsUser() {
    RawClient old = rig.startReleasing().connect("AUTH ann token-1");
    expireAllBut("token-2");
    rig.connect("AUTH ann token-2");
    assertThat(rig.connect().call("AUTH", "ann", "wrong")).startsWith("-WRONGPASS");
    run(old, "HELLO 2", "ACL LOG RESET");

    rig.linger(old, "WATCH k");
    run(admin, "SET k theirs");
    assertThat(transaction(old, "SET k mine")).isEqualTo(NIL);
    assertThat(admin.call("ACL", "LOG")).isEqualTo("*0\r\n");
  }

  @Test
  void aNewerTokenThatIsRevokedGivesWayToAnOlderOneThatWorks() {
    RawClient client = rig.startReleasing().connect("AUTH ann token-1");
    run(admin, "ACL SETUSER ann >token-2");
    RawClient other = rig.connect("AUTH ann token-2");
    expireAllBut("token-1");

    rig.linger(other, "WATCH k");
    rig.linger(client, "WATCH k");
    assertThat(rig.log.toString()).doesNotContain("refuses");
  }

  @Test
  void aRefusedLoginIsLoggedAsOneAndReleaseGoesOnAfterTheNextLogin() {
    run(admin, "ACL SETUSER bob on >other +@all ~*");
    RawClient client = rig.startReleasing().connect("AUTH ann token-1");
    rig.connect("AUTH bob other");
    expireAllBut("token-2");
    run(client, "WATCH k");
    rig.awaitCount("windows_left_in_place_total{reason=\"refused", 1);
    rig.awaitLogged("refuses");
    assertThat(rig.sides(admin)).as("another user's login is no substitute").isEmpty();

    rig.connect("AUTH ann token-2");
    rig.awaitCount("windows_released_total", 1);
    assertThat(rig.log)
        .filteredOn(line -> line.contains("refuses"))
        .singleElement()
        .asString()
        .contains("login of user 'ann'", "WRONGPASS")
        .doesNotContain("token-", "Grant", "needs WATCH");
    assertThat(transaction(client, "SET k 1")).isEqualTo(COMMITTED);
  }

  @Test
  void everyOpenConnectionOfTheProxysLogsInAgainAndKeepsItsGuard() throws IOException {
    assumeTrue(rig.redis().isAtLeast(7, 0));
    Forwarder wire = rig.closing(new Forwarder(rig.redis().port()));
    StringBuffer sent = new StringBuffer();
    wire.editRequests =
        bytes -> {
          sent.append(bytes);
          return bytes;
        };
    String upstream = "redis://ann:token-1@" + wire.address();
    rig.startReleasing("--upstream", upstream, "--fleet-secret", SECRET);
    RawClient clean = rig.connect("AUTH ann token-1");
    RawClient spoilt = rig.connect("AUTH ann token-1");
    rig.linger(clean, "WATCH a");
    rig.linger(spoilt, "WATCH b");
    patiently().until(() -> rig.log.toString().contains("Joined") && !own("tracker").isEmpty());

    expireAllBut("token-2");
    run(clean, "HELLO 2 AUTH ann token-2");
    // Two side connections, the tracker, discovery and the fleet.
    String renewal = RawClient.encode("AUTH", "ann", "token-2");
    patiently().until(() -> sent.toString().split(Pattern.quote(renewal), -1).length - 1 == 5);
    run(admin, "SET b theirs");
    assertThat(transaction(clean, "SET a 1")).isEqualTo(COMMITTED);
    assertThat(transaction(spoilt, "SET b 1")).isEqualTo(NIL);
  }

  @Test
  void thePasswordFileIsFollowedOnceItsPasswordWorks() throws IOException {
    Path file = Files.writeString(directory.resolve("password"), "token-1\n");
    rig.startReleasing(
        "--upstream",
        "redis://ann@" + rig.redis().address(),
        "--upstream-password-file",
        file.toString(),
        "--side-user",
        "upstream");
    Files.writeString(file, "too-early\n");
    patiently().until(() -> admin.call("ACL", "LOG").contains("auth"));
    rig.linger(rig.connect(), "WATCH a");

    expireAllBut("token-2");
    Files.writeString(file, "token-2\n");
    rig.linger(rig.connect(), "WATCH b");
    assertThat(own("side")).hasSize(2);
    assertThat(rig.log.toString()).doesNotContain("token-", "too-early");
  }

  @Test
  void theFleetAndDiscoveryGetInOnceTheFileHasAPasswordThatWorks() throws IOException {
    assumeTrue(rig.redis().isAtLeast(7, 0));
    Path file = Files.writeString(directory.resolve("password"), "expired\n");
    rig.start(
        "--upstream",
        "redis://ann@" + rig.redis().address(),
        "--upstream-password-file",
        file.toString(),
        "--fleet-secret",
        SECRET);
    rig.awaitLogged("Joined");
    run(admin, "ACL SETUSER default resetpass >root", "CLIENT KILL TYPE pubsub");
    rig.awaitLogged("refuses the password of user 'ann'");

    Files.writeString(file, "token-1\n");
    patiently().until(() -> own("fleet").size() == 1 && own("discovery").size() == 1);
  }

  @Test
  void aSideConnectionWhoseLoginTheServerHasEndedIsReplaced() throws IOException {
    Forwarder wire = rig.closing(new Forwarder(rig.redis().port()));
    rig.unmonitored().startReleasing("--upstream", wire.address());
    RawClient client = rig.connect("AUTH ann token-1");
    rig.linger(client, "WATCH first");
    run(client, "UNWATCH");
    String before = own("side").get(0).split(" ")[0];
    String move = RawClient.encode("EXEC") + RawClient.encode("WATCH", "k");
    AtomicBoolean ended = new AtomicBoolean();
    wire.editReplies = bytes -> bytes.replace("$5\r\nended\r\n", "-NOAUTH token expired\r\n");
    wire.editRequests =
        bytes ->
            bytes.contains(move) && !ended.getAndSet(true)
                ? bytes.replace(move, RawClient.encode("EXEC") + RawClient.encode("ECHO", "ended"))
                : bytes;

    rig.linger(client, "WATCH k");
    assertThat(own("side")).singleElement().asString().doesNotStartWith(before + " ");
    assertThat(rig.log.toString()).doesNotContain("needs WATCH");
  }

  @Test
  void resetReplaysOnlyTheClientsOwnTokenAndReturnsWithItsNext() {
    RawClient client = rig.startReleasing("--release-with", "reset").connect("AUTH ann token-1");
    expireAllBut("token-2");
    rig.connect("AUTH ann token-2");
    rig.linger(client, "WATCH k");
    assertThat(client.text("ACL", "WHOAMI")).isEqualTo("ann");
    assertThat(rig.calls(admin, "reset")).isZero();

    run(client, "UNWATCH", "AUTH ann token-2");
    rig.linger(client, "WATCH k");
    assertThat(client.text("ACL", "WHOAMI")).isEqualTo("ann");
    assertThat(rig.calls(admin, "reset")).as("a rehearsal and the real one").isEqualTo(2);
  }
}
