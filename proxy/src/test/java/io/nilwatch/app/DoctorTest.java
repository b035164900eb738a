package io.nilwatch.app;

import static io.nilwatch.Rig.OK;
import static io.nilwatch.Rig.run;
import static io.nilwatch.app.DoctorRun.PASSWORD;
import static io.nilwatch.app.DoctorRun.SECRET;
import static io.nilwatch.app.DoctorRun.url;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.nilwatch.Forwarder;
import io.nilwatch.Rig;
import io.nilwatch.doctor.Diagnosis;
import io.nilwatch.doctor.Doctor;
import io.nilwatch.kit.Ports;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisCluster;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.kit.SentinelSet;
import io.nilwatch.transport.Certificates;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** No other product is run here: each stand-in is a real Redis with commands or replies changed. */
class DoctorTest {
  @RegisterExtension final Rig rig = new Rig().unmonitored();

  private Forwarder standIn() throws IOException {
    return rig.closing(new Forwarder(rig.redis().port()));
  }

  private String user(String name, String rules) {
    run(rig.direct(), "ACL SETUSER " + name + " on >" + PASSWORD + " " + rules);
    return url(name, rig.redis().address());
  }

  @Test
  void leavesNoTraceButInStatistics(@TempDir Path directory) throws Exception {
    assumeTrue(rig.redis().isAtLeast(7, 0));
    RawClient admin = rig.direct("SET a 1", "HSET h f v");
    String digest = admin.call("DEBUG", "DIGEST");
    RawClient monitor = rig.direct("MONITOR");
    DoctorRun doctor =
        DoctorRun.of(
            "--upstream",
            rig.redis().address(),
            "--fleet-secret",
            SECRET,
            "--heal",
            "a*",
            "--take-turns",
            "a*",
            "--release-with",
            "reset",
            // Taken, so a listener would fail.
            "--admin",
            rig.redis().address(),
            "--state-dir",
            directory.resolve("state").toString());
    monitor.send("QUIT");
    List<String> seen = monitor.readToEnd().lines().toList();

    assertThat(doctor.status()).isZero();
    assertThat(doctor.out().lines().filter(line -> line.startsWith("  ")))
        .hasSizeGreaterThan(12)
        .allMatch(line -> line.startsWith("  yes ") && line.length() <= 100);
    assertThat(directory).isEmptyDirectory();
    assertThat(admin.call("DEBUG", "DIGEST")).isEqualTo(digest);
    assertThat(admin.text("INFO"))
        .contains("tracking_total_items:0\r", "rdb_changes_since_last_save:2\r");
    assertThat(seen.stream().filter(line -> line.matches(".*\"(SPUBLISH|SSUBSCRIBE)\".*")))
        .isNotEmpty()
        .allMatch(line -> line.matches(".*\"nilwatch:\\{\\w+}:doctor(:check\" \")?\""));
    assertThat(seen.stream().filter(line -> line.contains("]")).map(line -> line.split("\"")[1]))
        .isSubsetOf(
            ("HELLO INFO COMMAND CLIENT WATCH UNWATCH MULTI EXEC DISCARD RESET MEMORY PTTL TYPE TIME"
                    + " PING SSUBSCRIBE SPUBLISH QUIT")
                .split(" "));
  }

  @Test
  void restrictedKeysAreNoFailure() throws Exception {
    String app = user("app", "~app:* +@all");
    DoctorRun doctor = DoctorRun.of("--upstream", app);
    assertThat(doctor.status()).isZero();
    assertThat(doctor.verdict("release")).isEqualTo("likely");
    assertThat(doctor.verdict("attribution")).isEqualTo("yes");
    assertThat(doctor.prose()).contains("--key-prefix", "as user app", "ACL LOG");
    assertThat(DoctorRun.of("--upstream", app, "--key-prefix", "app:").verdict("release"))
        .isEqualTo("yes");
  }

  @Test
  void aUserWhoIsRefusedDatabaseZeroIsCheckedInItsOwn() throws Exception {
    assumeTrue(rig.redis().isValkey() && rig.redis().isAtLeast(9, 1));
    DoctorRun doctor = DoctorRun.of("--upstream", user("app", "~* +@all -pttl db=3"));
    assertThat(doctor.verdict("release")).as(doctor.out()).isEqualTo("yes");
    assertThat(doctor.prose()).doesNotContain("--key-prefix");
    assertThat(doctor.aclLines()).containsExactly("ACL SETUSER app +pttl");
    assertNotChecked("none of the databases", "--upstream", user("app", "resetdbs"));
  }

  @Test
  void theFleetWorksBehindAReplicaOnlyIfItsMasterCanBeFound() throws Exception {
    assumeTrue(rig.redis().isAtLeast(7, 0));
    RedisServer replica =
        rig.closing(RedisServer.start("--replicaof", "127.0.0.1", "" + rig.redis().port()));
    RawClient admin = rig.closing(replica.connect());
    run(admin, "ACL SETUSER default -info");
    String[] flags = {"--upstream", replica.address(), "--fleet-secret", SECRET};
    DoctorRun doctor = DoctorRun.of(flags);
    assertThat(doctor.verdict("fleet")).isEqualTo("NO");
    assertThat(doctor.prose()).contains("standalone replica", "--fleet-via", "+info");

    run(admin, "ACL SETUSER default +info");
    assertThat(DoctorRun.of(flags).verdict("fleet")).isEqualTo("yes");

    int gone = Ports.free();
    run(admin, "REPLICAOF 127.0.0.1 " + gone);
    doctor = DoctorRun.of(flags);
    assertThat(doctor.verdict("fleet")).isEqualTo("NO");
    assertThat(doctor.prose()).contains("cannot reach Redis at 127.0.0.1:" + gone);
  }

  @Test
  void theFleetsLineSuitsAUserWithEveryChannelAndAnOddName() throws Exception {
    assumeTrue(rig.redis().isAtLeast(7, 0));
    user("o'\"$x\033", "~* &* +@all -@pubsub");
    RawClient admin = rig.direct("ACL SETUSER default -@pubsub");
    String[] flags = {
      "--upstream", url("o'%22$x%1b", rig.redis().address()), "--fleet-secret", SECRET
    };
    DoctorRun doctor = DoctorRun.of(flags);
    assertThat(doctor.verdict("fleet")).isEqualTo("NO");
    assertThat(doctor.out()).doesNotContain("\033");
    admin.sendRaw(doctor.aclLines().get(0) + "\r\n");
    assertThat(admin.read()).isEqualTo(OK);
    assertThat(DoctorRun.of(flags).status()).isZero();
  }

  @Test
  void noAclIsAdvisedForARenamedCommand() throws Exception {
    rig.on(
        RedisServer.start(
            "--rename-command",
            "CLIENT",
            "hidden1",
            "--rename-command",
            "RESET",
            "hidden2",
            "--rename-command",
            "MEMORY",
            "hidden3"));
    DoctorRun doctor =
        DoctorRun.of("--upstream", user("app", "~* +@all -pttl"), "--release-with", "reset");
    assertThat(doctor.status()).isEqualTo(1);
    assertThat(doctor.verdict("release")).isEqualTo("yes");
    assertThat(doctor.aclLines()).isEmpty();
    assertThat(doctor.prose())
        .contains("renamed MEMORY USAGE, CLIENT TRACKING, CLIENT CACHING. No ACL helps.")
        .contains("renamed RESET. No ACL helps.");
    assertThat(
            DoctorRun.of("--upstream", rig.redis().address(), "--no-attribution")
                .verdict("attribution"))
        .isEqualTo("off");
  }

  @Test
  void aStandInForDragonflyCannotBeIdentified() throws Exception {
    assumeTrue(rig.redis().isAtLeast(7, 0));
    Forwarder dragonfly = standIn();
    dragonfly.editRequests = bytes -> bytes.replace("\r\nLIST\r\n", "\r\nLOST\r\n");
    dragonfly.editReplies = bytes -> bytes.replace("run_id:", "xxx_xx:");
    DoctorRun doctor = DoctorRun.of("--upstream", dragonfly.address());
    assertThat(doctor.verdict("release")).isEqualTo("NO");
    assertThat(doctor.prose()).contains("identifies the server process. No ACL helps.");
    assertThat(doctor.aclLines()).isEmpty();
  }

  @Test
  void aStandInForAShardingProxyFailsTheProbe() throws Exception {
    Forwarder sharding = standIn();
    sharding.editReplies =
        bytes ->
            bytes
                .replaceAll("cmdstat_(multi|exec)", "cmdstop_$1")
                .replaceAll(" (watch|tot-mem)=", "_$1=");
    DoctorRun doctor = DoctorRun.of("--upstream", sharding.address());
    assertThat(doctor.verdict("proving the server")).isEqualTo("yes");
    assertThat(doctor.verdict("proving the probe")).isEqualTo("NO");
    assertThat(doctor.verdict("release")).isEqualTo("NO");
  }

  @Test
  void aStandInWithoutTrackingFailsAttributionAndItsWordsStayText() throws Exception {
    Forwarder limited = standIn();
    limited.editRequests = bytes -> bytes.replace("TRACKING", "TRACKIN_");
    limited.editReplies =
        bytes ->
            bytes.replaceAll("server\r\n\\$\\d\r\n\\w+", "server\r\n\\$12\r\n\033[2J\n" + PASSWORD);
    DoctorRun doctor = DoctorRun.of("--upstream", url("default", limited.address()));
    assertThat(doctor.out()).doesNotContain("\033").contains("[2J", "***");
    assertThat(doctor.verdict("attribution")).isEqualTo("NO");
    assertThat(doctor.prose()).contains("renamed CLIENT TRACKING. No ACL helps.");
  }

  @Test
  void aPasswordThatIsPartOfAWordIsNotSpelledOutByStars() throws Exception {
    run(rig.direct(), "ACL SETUSER app on >one ~* &* +@all");
    assertThat(DoctorRun.of("--upstream", "redis://app:one@" + rig.redis().address()).out())
        .contains("standalone");
  }

  @Test
  void fieldExpiryNeedsTypeWhereFieldsExpire() throws Exception {
    user("app", "~* +@all -type");
    Forwarder newer = standIn();
    newer.editReplies =
        bytes -> bytes.replaceAll("version\r\n\\$\\d+\r\n[\\d.]+", "version\r\n\\$5\r\n9.0.0");
    assertThat(DoctorRun.of("--upstream", url("app", newer.address())).aclLines())
        .containsExactly("ACL SETUSER app +type");
  }

  @Test
  void aFullTrackingTableAndFewConnectionsComeWithTheirSettings() throws Exception {
    RawClient admin = rig.direct("HELLO 3", "CLIENT TRACKING ON", "GET a", "GET b");
    for (int i = 0; i < 9; i++) {
      rig.direct("PING");
    }
    run(admin, "CONFIG SET maxclients 20");
    String address = rig.redis().address();
    DoctorRun doctor = DoctorRun.of("--upstream", address, "--max-tracking-entries", "2");
    assertThat(List.of("tracking table", "connections", "release"))
        .allMatch(feature -> doctor.verdict(feature).equals("NO"));
    assertThat(doctor.prose()).contains("2 of 2 entries");
    run(admin, doctor.prose().replaceFirst(".*(CONFIG SET maxclients \\d+).*", "$1"));
    String entries = doctor.prose().replaceFirst(".*--max-tracking-entries (\\d+).*", "$1");
    assertThat(DoctorRun.of("--upstream", address, "--max-tracking-entries", entries).status())
        .isZero();
  }

  @Test
  void eachWayOfNotGettingInHasItsAdvice() throws Exception {
    assertNotChecked("Connection refused", "--upstream", "127.0.0.1:" + Ports.free());
    String address = rig.redis().address();
    RawClient admin = rig.direct("CONFIG SET requirepass other");
    assertNotChecked("It needs a login", "--upstream", address);
    assertNotChecked("password is wrong or has expired", "--upstream", url("default", address));
    Forwarder old = standIn();
    old.editRequests = bytes -> bytes.replace("HELLO", "HULLO");
    assertNotChecked("It has no HELLO", "--upstream", url("default", old.address()));
    Forwarder web = standIn();
    web.editReplies = bytes -> "HTTP/1.1 400 Bad Request\r\n\r\n";
    assertNotChecked("as no Redis does", "--upstream", web.address());
    run(admin, "CONFIG SET maxclients 1");
    assertNotChecked("reached maxclients", "--upstream", address);
  }

  private static void assertNotChecked(String advice, String... flags) throws Exception {
    DoctorRun doctor = DoctorRun.of(flags);
    assertThat(doctor.prose()).contains("not checked", advice);
    assertThat(doctor.status()).isEqualTo(3);
  }

  @Test
  void aSilentServerIsGivenUp() throws Exception {
    Forwarder silent = standIn();
    silent.stopCarrying();
    RawSettings raw = new RawSettings(new Flags("--upstream", silent.address()), Map.of());
    Diagnosis diagnosis =
        new Doctor(Settings.of(raw, null).proxy(), "", Duration.ofMillis(100)).run();
    assertThat(diagnosis.text()).contains("It does not answer.");
    assertThat(diagnosis.exitStatus()).isEqualTo(3);
  }

  @Test
  void eachMistakeWithTlsHasItsAdvice(@TempDir Path directory) throws Exception {
    Certificates ours = Certificates.create(directory, "ours");
    int port = Ports.free();
    rig.on(
        RedisServer.start(
            "--tls-port", "" + port,
            "--tls-cert-file", ours.certificate(),
            "--tls-key-file", ours.key(),
            "--tls-ca-cert-file", ours.authority()));
    String tls = "rediss://localhost:" + port;
    String ca = "--upstream-ca=" + ours.authority();
    assertNotChecked("use rediss://", "--upstream", "127.0.0.1:" + port);
    assertNotChecked("--upstream-ca", "--upstream", tls);
    assertNotChecked("--upstream-server-name", "--upstream", "rediss://127.0.0.1:" + port, ca);
    assertNotChecked("--upstream-cert", "--upstream", tls, ca);
    DoctorRun doctor =
        DoctorRun.of(
            "--upstream",
            tls,
            ca,
            "--upstream-cert",
            ours.certificate(),
            "--upstream-key",
            ours.key(),
            "--release-with",
            "reset");
    assertThat(doctor.verdict("release")).isEqualTo("yes");
    assertThat(doctor.prose()).contains("RESET could undo a login by certificate");
  }

  @Test
  void takesASocketAPasswordFileAndAFleetElsewhere(@TempDir Path directory) throws Exception {
    assumeTrue(rig.redis().isAtLeast(7, 0));
    Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxrwxrwx"));
    String socket = directory.resolve("redis.sock").toString();
    rig.closing(
        RedisServer.start(
            "--requirepass", PASSWORD, "--unixsocket", socket, "--unixsocketperm", "777"));
    String via = user("courier", "resetchannels +@all");
    run(rig.direct(), "ACL SETUSER default off");
    Path password = Files.writeString(directory.resolve("password"), PASSWORD + "\n");
    MainTest.Run run =
        MainTest.run(
            Map.of("NILWATCH_FLEET_VIA", via, "NILWATCH_FLEET_SECRET", SECRET),
            "doctor",
            "--upstream=" + socket,
            "--upstream-password-file=" + password);
    DoctorRun doctor = new DoctorRun(run.status(), run.out());
    assertThat(doctor.verdict("release")).isEqualTo("yes");
    assertThat(doctor.verdict("fleet")).isEqualTo("NO");
    assertThat(doctor.aclLines()).containsExactly("ACL SETUSER courier &nilwatch:*");
  }

  @Test
  @EnabledIfSystemProperty(named = "nilwatch.long", matches = "true")
  void everyNodeOfAClusterIsChecked() throws Exception {
    RedisCluster cluster = rig.closing(RedisCluster.start(3));
    cluster.addReplicaOf(cluster.node(0));
    for (RedisServer node : cluster.nodes()) {
      String rules = node.equals(cluster.node(1)) ? "+@all -pttl" : "+@all";
      run(rig.closing(node.connect()), "ACL SETUSER app on >" + PASSWORD + " ~* &* " + rules);
    }
    String dead = "127.0.0.1:" + Ports.free();
    DoctorRun doctor =
        Rig.patiently()
            .until(
                () ->
                    DoctorRun.of(
                        "--upstream", url("app", dead), "--seed", cluster.node(0).address()),
                run -> run.out().contains("with 4 data nodes"));
    assertThat(doctor.out())
        .contains(dead + ": not checked", "cluster replica", "yes     reading replicas")
        .containsPattern("(?m)^" + cluster.node(1).address() + ": .* as user app$")
        .doesNotContain("likely");
    assertThat(doctor.aclLines()).containsExactly("ACL SETUSER app +pttl");
  }

  @Test
  @EnabledIfSystemProperty(named = "nilwatch.long", matches = "true")
  void theServersBehindASentinelAreChecked() throws Exception {
    SentinelSet set = rig.closing(SentinelSet.start());
    for (RedisServer node : List.of(set.master(), set.replica())) {
      run(rig.closing(node.connect()), "ACL SETUSER app on >" + PASSWORD + " ~* &* +@all -ping");
    }
    DoctorRun doctor = DoctorRun.of("--upstream", url("app", set.sentinels().get(0).address()));
    assertThat(doctor.out()).contains("sentinel, with 2 data nodes", set.replica().address());
    assertThat(doctor.aclLines()).containsExactly("ACL SETUSER app +ping", "ACL SETUSER app +ping");
  }
}
