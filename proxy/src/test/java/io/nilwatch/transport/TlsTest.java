package io.nilwatch.transport;

import static io.nilwatch.Rig.NIL;
import static io.nilwatch.Rig.patiently;
import static io.nilwatch.Rig.transaction;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.nilwatch.Forwarder;
import io.nilwatch.Rig;
import io.nilwatch.kit.ChildProcess;
import io.nilwatch.kit.Ports;
import io.nilwatch.kit.Programs;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class TlsTest {
  @TempDir static Path directory;
  private static Certificates ours;
  private static Certificates theirs;

  @RegisterExtension final Rig rig = new Rig();
  private final int tlsPort = Ports.free();

  @BeforeAll
  static void sign() throws IOException {
    ours = Certificates.create(directory, "ours");
    theirs = Certificates.create(directory, "theirs");
  }

  /** It also has a plain port, for the test's own commands. */
  private String[] server(String authClients, String... more) {
    List<String> args =
        new ArrayList<>(List.of("--tls-port", "" + tlsPort, "--tls-auth-clients", authClients));
    args.addAll(
        List.of(
            "--tls-cert-file",
            ours.certificate(),
            "--tls-key-file",
            ours.key(),
            "--tls-ca-cert-file",
            ours.authority()));
    args.addAll(List.of(more));
    return args.toArray(String[]::new);
  }

  private String[] flags(String host, String... more) {
    List<String> flags = new ArrayList<>(List.of("--upstream", "rediss://" + host + ":" + tlsPort));
    flags.addAll(List.of(more));
    return flags.toArray(String[]::new);
  }

  @Test
  void everythingWorksOverMutualTls() {
    rig.on(RedisServer.start(server("yes")))
        .startReleasing(
            flags(
                "localhost",
                "--release-with",
                "reset",
                "--upstream-ca",
                ours.authority(),
                "--upstream-cert",
                ours.certificate(),
                "--upstream-key",
                ours.key()));
    RawClient client = rig.connect();
    String value = "v".repeat(3 << 20);
    client.call("SET", "big", value);
    assertThat(client.text("GET", "big").equals(value)).isTrue();
    rig.linger(client, "WATCH a b");
    assertThat(rig.calls(rig.direct("SET b 1"), "reset"))
        .as("could undo a certificate's login")
        .isZero();
    assertThat(transaction(client, "SET a 1")).isEqualTo(NIL);
    assertThat(rig.lastConflict().get("key").getAsString()).isEqualTo("b");
    client.sendRaw("PING\r\n");
    client.shutdownOutput();
    assertThat(client.readToEnd()).isEqualTo("+PONG\r\n");
  }

  @Test
  void aSideConnectionGivesWayToAClientThatAFullServerHangsUpOn() {
    RawClient admin = rig.on(RedisServer.start(server("no", "--maxclients", "60"))).direct();
    rig.startReleasing(flags("localhost", "--upstream-ca", ours.authority()));
    RawClient leak = rig.connect();
    rig.linger(leak, "WATCH k");
    assertThat(rig.connect().text("ECHO", "room")).isEqualTo("room");
    patiently().until(() -> admin.text("CLIENT", "LIST").contains("nilwatch-tracker"));
    admin.call("CONFIG", "SET", "maxclients", "" + admin.text("CLIENT", "LIST").lines().count());

    assertThat(rig.connect().text("ECHO", "full")).isEqualTo("full");
    assertThat(transaction(leak, "SET k 1")).isEqualTo(Rig.COMMITTED);
  }

  @Test
  void aServerThatCannotBeVerifiedGetsNoCommand() {
    RawClient admin = rig.on(RedisServer.start(server("no"))).direct();
    for (String[] flags :
        List.of(
            flags("localhost"),
            flags("localhost", "--upstream-ca", theirs.authority()),
            flags("127.0.0.1", "--upstream-ca", ours.authority()))) {
      rig.log.clear();
      rig.startUnready(flags);
      assertThat(rig.connect().readToEnd()).isEmpty();
      patiently()
          .until(
              () ->
                  rig.log
                      .toString()
                      .matches(".*Cannot reach Redis.*(certif|subject alternative).*"));
      rig.stopProxy();
    }
    assertThat(rig.calls(admin, "hello")).isZero();
  }

  @Test
  void theServerNameIsSentAndVerifiedInPlaceOfTheHost() throws IOException {
    rig.on(RedisServer.start(server("no")));
    Forwarder wire = rig.closing(new Forwarder(tlsPort));
    StringBuffer seen = new StringBuffer();
    wire.editRequests = bytes -> seen.append(bytes).length() > 0 ? bytes : "";
    String upstream = "rediss://127.0.0.1:" + wire.port();
    rig.start(
        "--upstream",
        upstream,
        "--upstream-ca",
        ours.authority(),
        "--upstream-server-name",
        "redis.test");
    assertThat(seen.toString()).contains("redis.test").doesNotContain("HELLO");
  }

  @Test
  void aTlsClusterIsReachedThroughPlainLocalPorts() {
    rig.on(RedisServer.startClusterNode(server("no", "--tls-cluster", "yes")))
        .start(
            flags(
                "localhost",
                "--upstream-ca",
                ours.authority(),
                "--upstream-server-name",
                "localhost"));
    RawClient client = rig.connect();
    String port = client.text("CLUSTER", "NODES").replaceAll("(?s).*:(\\d+)@.*", "$1");
    assertThat(rig.closing(RawClient.connect(Integer.parseInt(port))).call("PING"))
        .isEqualTo("+PONG\r\n");
    if (rig.redis().isAtLeast(7, 0)) {
      assertThat(client.call("CLUSTER", "SHARDS"))
          .contains("\nport\r\n:" + port)
          .doesNotContain("tls-port");
    }
  }

  private String pingOverTls(Certificates trusted) throws Exception {
    try (Socket socket =
        trusted.trustingClient().getSocketFactory().createSocket("127.0.0.1", rig.port())) {
      socket.getOutputStream().write("PING\r\n".getBytes(ISO_8859_1));
      return new String(socket.getInputStream().readNBytes(5), ISO_8859_1);
    }
  }

  @Test
  void theListenersCertificateIsReplacedWithoutARestart() throws Exception {
    Path certificate = Files.copy(Path.of(ours.certificate()), directory.resolve("live.pem"));
    Path key = Files.copy(Path.of(ours.key()), directory.resolve("live.key"));
    rig.start("--listen-cert", certificate.toString(), "--listen-key", key.toString());
    assertThat(pingOverTls(ours)).isEqualTo("+PONG");
    assertThatIOException().isThrownBy(() -> pingOverTls(theirs));

    Files.writeString(certificate, "not a certificate");
    rig.awaitLogged("Keeping the old TLS files");
    assertThat(pingOverTls(ours)).isEqualTo("+PONG");

    Files.copy(Path.of(theirs.certificate()), certificate, REPLACE_EXISTING);
    Files.copy(Path.of(theirs.key()), key, REPLACE_EXISTING);
    patiently().ignoreExceptions().until(() -> pingOverTls(theirs).equals("+PONG"));
  }

  @Test
  void theAuthorityForRedisIsReplacedWithoutARestart() throws IOException {
    Path authority = Files.copy(Path.of(theirs.authority()), directory.resolve("live-ca.pem"));
    rig.on(RedisServer.start(server("no")))
        .startUnready(flags("localhost", "--upstream-ca", authority.toString()));
    rig.awaitLogged("Cannot reach Redis");
    Files.copy(Path.of(ours.authority()), authority, REPLACE_EXISTING);
    patiently().until(() -> rig.get("/readyz").startsWith("HTTP/1.1 200"));
  }

  @Test
  void theListenerCanDemandAClientCertificate() {
    rig.start(
        "--listen-cert",
        ours.certificate(),
        "--listen-key",
        ours.key(),
        "--listen-ca",
        ours.authority());
    assertThatIOException().isThrownBy(() -> pingOverTls(ours));
    assertThat(rig.count("connections_closed_total")).as("connections made to Redis").isZero();
    List<String> cli =
        List.of(
            Programs.fetch("redis-cli"),
            "-p",
            "" + rig.port(),
            "--tls",
            "--cacert",
            ours.authority(),
            "--cert",
            ours.certificate(),
            "--key",
            ours.key(),
            "PING");
    assertThat(ChildProcess.run(cli)).contains("PONG");
  }
}
