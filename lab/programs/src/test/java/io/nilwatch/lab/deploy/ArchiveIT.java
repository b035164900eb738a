package io.nilwatch.lab.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.kit.ChildProcess;
import io.nilwatch.kit.Ports;
import io.nilwatch.kit.Programs;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.jar.JarFile;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The release archive, unpacked outside the checkout and run through a link. */
class ArchiveIT {
  private static final String VERSION = System.getProperty("nilwatch.version");

  @TempDir static Path directory;
  private static Path home;
  private static String launcher;

  @BeforeAll
  static void unpack() throws IOException {
    String archive =
        System.getProperty("nilwatch.root") + "/proxy/target/nilwatch-" + VERSION + ".tar.gz";
    Path parent = Files.createDirectory(directory.resolve("a path with spaces"));
    ChildProcess.run(List.of("tar", "-xzf", archive, "-C", parent.toString()));
    home = parent.resolve("nilwatch-" + VERSION);
    launcher =
        Files.createSymbolicLink(directory.resolve("link"), home.resolve("bin/nilwatch"))
            .toString();
  }

  @Test
  void knowsItsVersionAndTakesTheSharedFlagsWithJavaOptsOnTop() throws IOException {
    String options = "-XX:-UseSerialGC -XX:+UseParallelGC -XX:+PrintCommandLineFlags";
    try (ChildProcess run =
        ChildProcess.start(List.of(launcher, "--version"), Map.of("JAVA_OPTS", options))) {
      assertThat(run.awaitExit(Duration.ofMinutes(1))).isZero();
      assertThat(run.output())
          .contains("nilwatch " + VERSION, "+ExitOnOutOfMemoryError", "+UseParallelGC");
    }
    assertThat(Files.readString(home.resolve("CHANGELOG.md"))).contains("## " + VERSION);
  }

  @Test
  void hasTheManifestsThatItsDocsName() {
    assertThat(List.of("kubernetes/component", "kubernetes/agent", "compose/prometheus"))
        .allSatisfy(name -> assertThat(home.resolve("deploy/" + name)).isNotEmptyDirectory());
  }

  @Test
  void pipInstallsThePythonAgentWithNoNetwork() {
    Path target = directory.resolve("site-packages");
    String pip = Programs.fetch("pip");
    ChildProcess.run(
        List.of(pip, "install", "--no-index", "--target", "" + target, home + "/agents/python"));

    assertThat(target.resolve("nilwatch_agent/py.typed")).exists();
    assertThat(target.resolve("nilwatch_agent-" + VERSION + ".dist-info")).isDirectory();
  }

  @Test
  void java8CanLoadTheClassThatStartsTheAgent() throws IOException {
    try (JarFile jar = new JarFile(home + "/agents/java/nilwatch-agent.jar")) {
      String name = jar.getManifest().getMainAttributes().getValue("Premain-Class");
      byte[] header =
          jar.getInputStream(jar.getEntry(name.replace('.', '/') + ".class")).readNBytes(8);
      assertThat(header[7]).as("the class file's version").isEqualTo((byte) 52);
    }
  }

  @Test
  void checkFailsAPassingJavaTestAtTheLineOfItsLeak() throws IOException {
    String source = "lab/programs/src/test/java/io/nilwatch/lab/deploy/LeakingSuite.java";
    List<String> lines = Files.readAllLines(Path.of(Programs.file(source)));
    long watch = lines.stream().takeWhile(line -> !line.contains(".watch(")).count() + 1;

    assertThat(checkLeakingSuite(90))
        .contains("passed with my own options", "check failed on lingering-watch")
        .contains("LeakingSuite.java:" + watch);
    assertThat(checkLeakingSuite(0, "--no-agents"))
        .contains("passed with my own options", "check passed")
        .doesNotContain("LeakingSuite.java");
  }

  private static String checkLeakingSuite(int status, String... flags) {
    try (RedisServer redis = RedisServer.start()) {
      List<String> command =
          new ArrayList<>(List.of(launcher, "check", "--upstream", redis.address()));
      command.addAll(List.of(flags));
      command.addAll(List.of("--", System.getProperty("java.home") + "/bin/java"));
      command.addAll(
          List.of("-cp", System.getProperty("java.class.path"), LeakingSuite.class.getName()));
      String own = "-XX:TieredStopAtLevel=1 -Dsuite.options='my own options'";
      try (ChildProcess check = ChildProcess.start(command, Map.of("JAVA_TOOL_OPTIONS", own))) {
        assertThat(check.awaitExit(Duration.ofMinutes(2))).as(check.output()).isEqualTo(status);
        return check.output();
      }
    }
  }

  @ParameterizedTest
  @EnabledOnOs(OS.LINUX)
  @CsvSource({"'', 0, é:*", "C, 2, set LC_ALL=C.UTF-8"})
  void aFlagInUtf8IsReadWithNoLocaleAndNeverSpoilt(String lang, int status, String text) {
    // The shell makes the bytes, since this JVM may have no locale either.
    String script = "exec \"$0\" validate --redact \"$(printf '\\303\\251:*')\"";
    Map<String, String> locale = Map.of("LANG", lang, "LC_ALL", "", "LC_CTYPE", "");
    try (ChildProcess run = ChildProcess.start(List.of("sh", "-c", script, launcher), locale)) {
      assertThat(run.awaitExit(Duration.ofMinutes(1))).isEqualTo(status);
      assertThat(run.output()).contains(text);
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void explainsAConflictOnEpollAndSharedClassesWithNoTemporaryDirectory() throws IOException {
    ChildProcess.run(List.of(home + "/bin/share-classes"));
    int port = Ports.free();
    try (RedisServer redis = RedisServer.start();
        ChildProcess proxy =
            ChildProcess.start(
                List.of(
                    launcher,
                    "--upstream=" + redis.address(),
                    "--listen=127.0.0.1:" + port,
                    "--admin=127.0.0.1:0"),
                Map.of(
                    "OTEL_TRACES_EXPORTER", "none", "JAVA_OPTS", "-Djava.io.tmpdir=/dev/null"))) {
      proxy.await("listening", () -> proxy.output().contains("is listening"));
      try (RawClient client = RawClient.connect(port);
          RawClient rival = redis.connect()) {
        client.call("WATCH", "stock:1");
        rival.call("SET", "stock:1", "0");
        client.call("MULTI");
        assertThat(client.call("EXEC")).isEqualTo("*-1\r\n");
      }
      proxy.await("the conflict", () -> proxy.output().contains("nil EXEC key=\"stock:1\""));
      assertThat(Files.readString(Path.of("/proc/" + proxy.pid() + "/maps")))
          .contains("lib/META-INF/native/libnetty_transport_native_epoll", "lib/nilwatch.jsa");

      proxy.terminate();
      proxy.awaitExit(Duration.ofMinutes(1));
      assertThat(proxy.output()).contains("Shutting down");
      assertThat(proxy.output().lines())
          .filteredOn(line -> !line.matches(".*(tmpdir|temporary directory).*"))
          .noneMatch(line -> line.matches("(?i).*warning.*"));
    }
  }
}
