package io.nilwatch.upstream;

import static io.nilwatch.Rig.COMMITTED;
import static io.nilwatch.Rig.NIL;
import static io.nilwatch.Rig.call;
import static io.nilwatch.Rig.patiently;
import static io.nilwatch.Rig.run;
import static io.nilwatch.Rig.transaction;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nilwatch.Forwarder;
import io.nilwatch.Rig;
import io.nilwatch.kit.ChildProcess;
import io.nilwatch.kit.Programs;
import io.nilwatch.kit.ProxyProcess;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.telemetry.Scrape;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Unix sockets, names that move, load balancers, and whose login is used. */
class ReachingRedisTest {
  @RegisterExtension final Rig rig = new Rig();
  @TempDir Path directory;

  @Test
  void unixSocketsWorkOnBothSides() throws IOException {
    Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxrwxrwx"));
    String server = directory.resolve("redis.sock").toString();
    Path listen = directory.resolve("nilwatch.sock");
    try (ServerSocketChannel dead = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
      dead.bind(UnixDomainSocketAddress.of(listen));
    }
    rig.on(RedisServer.start("--unixsocket", server, "--unixsocketperm", "777"))
        .startReleasing("--upstream", "unix://" + server, "--listen", listen.toString());
    String script =
        "(printf 'WATCH k\\nSET k 1\\n'; sleep 1; printf 'MULTI\\nEXEC\\nECHO done\\n') | \"$0\" -s \"$1\"";
    assertThat(
            ChildProcess.run(
                List.of("sh", "-c", script, Programs.fetch("redis-cli"), listen.toString())))
        .contains("done");
    assertThat(rig.lastConflict().get("cause").getAsString()).isEqualTo("own_write");

    assertThatThrownBy(() -> rig.start("--listen", listen.toString()))
        .hasMessageContaining("in use");
    Path file = Files.writeString(directory.resolve("notes"), "keep me");
    assertThatThrownBy(() -> rig.start("--listen", file.toString()))
        .hasMessageContaining("no socket");
    assertThat(file).hasContent("keep me");
  }

  @ParameterizedTest
  @ValueSource(strings = {"+@all", "+@all -@dangerous", "+@transaction +set"})
  void aGuardIsNeverParkedOnAnotherServerBehindTheSameAddress(String rights) throws IOException {
    RedisServer other = rig.closing(RedisServer.start());
    String user = "ACL SETUSER ann on >pw ~* " + rights;
    rig.direct(user);
    run(rig.closing(other.connect()), user);
    Forwarder balancer = rig.closing(new Forwarder(rig.redis().port()));
    RawClient client =
        rig.startReleasing("--upstream", "127.0.0.1:" + balancer.port()).connect("AUTH ann pw");
    balancer.target = other.port();
    run(client, "WATCH k");
    rig.awaitCount("windows_left_in_place_total", 1);
    RawClient admin = rig.direct();
    long questions = rig.calls(admin, "command|list");
    // The release is tried again four times a second, without asking the client's server again.
    Rig.patiently()
        .during(Duration.ofMillis(700))
        .until(() -> rig.calls(admin, "command|list") == questions);
    run(admin, "SET k theirs");
    assertThat(transaction(client, "SET k mine")).isEqualTo(NIL);
    assertThat(rig.count("windows_released_total")).isZero();
  }

  @Test
  void newClientsFollowANameThatMovesWhileOldOnesKeepTheirGuards() throws IOException {
    RedisServer next = rig.closing(RedisServer.start());
    run(rig.closing(next.connect()), "SET where next");
    int port = rig.redis().port();
    rig.closing(new Forwarder("127.0.0.2", port, next.port()));
    Path hosts = Files.writeString(directory.resolve("hosts"), "127.0.0.1 redis.test\n");
    Map<String, String> environment =
        Map.of(
            "JAVA_TOOL_OPTIONS", "-Djdk.net.hosts.file=" + hosts, "OTEL_TRACES_EXPORTER", "none");
    ProxyProcess proxy =
        rig.closing(
            ProxyProcess.start(
                port, environment, "--upstream", "redis.test:" + port, "--release-after", "10ms"));
    RawClient old = rig.closing(proxy.connect());
    run(old, "PING");

    Files.writeString(hosts, "127.0.0.2 redis.test\n");
    patiently().until(() -> call(rig.closing(proxy.connect()), "GET where").contains("next"));

    run(old, "WATCH k");
    patiently()
        .until(() -> new Scrape(proxy.get("/metrics")).sum("nilwatch_windows_released_total") == 1);
    rig.direct("SET k theirs");
    assertThat(transaction(old, "SET k mine")).isEqualTo(NIL);
  }

  @Test
  void sideConnectionsFollowAClientThatLogsInAgain() {
    RawClient admin = rig.startReleasing().direct("ACL SETUSER ann on >old +@all ~*");
    RawClient client = rig.connect("AUTH ann old");
    run(admin, "ACL SETUSER ann resetpass >new");
    run(client, "AUTH ann new");
    rig.linger(client, "WATCH k");
    assertThat(transaction(client, "SET k 1")).isEqualTo(COMMITTED);
  }

  @Test
  void aConfiguredUserLetsAClientWithFewRightsBeReleasedHealedAndExplained() {
    RawClient admin =
        rig.direct(
            "ACL SETUSER proxy on >secret +@all ~*",
            "ACL SETUSER ann on >pw +watch +multi +exec +set +command ~*");
    rig.startReleasing(
        "--upstream",
        "redis://proxy:secret@" + rig.redis().address(),
        "--side-user",
        "upstream",
        "--heal",
        "cart");
    RawClient client = rig.connect("AUTH ann pw");
    rig.linger(client, "WATCH cart");
    assertThat(rig.sides(admin)).singleElement().asString().contains("user=proxy");
    run(client, "WATCH own");
    assertThat(transaction(client, "SET own 1")).isEqualTo(COMMITTED);
    rig.linger(client, "WATCH a b");
    run(admin, "SET b 1");
    assertThat(transaction(client, "SET a 1")).isEqualTo(NIL);
    assertThat(rig.lastConflict().get("key").getAsString()).isEqualTo("b");
  }

  @Test
  void aClientThatHasNotLoggedInGetsWhatRedisWouldGiveIt() {
    rig.on(RedisServer.start("--requirepass", "secret"));
    rig.startReleasing(
        "--upstream",
        "redis://:secret@" + rig.redis().address(),
        "--side-user",
        "upstream",
        "--enforce",
        "cross-slot");
    RawClient direct = rig.direct();
    RawClient client = rig.connect();
    for (String command :
        List.of("GET k", "WATCH a b", "MULTI", "SET a 1", "EXEC", "INFO", "RESET", "GET k")) {
      assertThat(call(client, command)).isEqualTo(call(direct, command));
    }
  }

  @Test
  void clientsPastTheLimitAreRefusedAsRedisRefusesThem() {
    RawClient first = rig.start("--max-connections", "1").connect("PING");
    assertThat(rig.connect().readToEnd()).isEqualTo("-ERR max number of clients reached\r\n");
    first.close();
    rig.awaitCount("connections_closed_total", 2);
    rig.connect("PING");
  }
}
