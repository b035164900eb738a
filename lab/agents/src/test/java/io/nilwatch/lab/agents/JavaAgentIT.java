package io.nilwatch.lab.agents;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.nilwatch.lab.agents.program.Isolated;
import io.nilwatch.lab.agents.program.Jedis3;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The Java agent in JVMs that are set up in other ways. */
class JavaAgentIT extends AgentTest {
  private static final List<Client> BOTH = List.of(Client.JEDIS, Client.LETTUCE);

  @Test
  void theJarHasNoClassThatAnApplicationCouldAlsoHave() throws IOException {
    try (JarFile jar = new JarFile(JavaProgram.AGENT)) {
      assertThat(jar.stream().map(JarEntry::getName).filter(name -> name.endsWith(".class")))
          .isNotEmpty()
          .allMatch(name -> name.startsWith("io/nilwatch/agent/"));
    }
  }

  @Test
  void theJarHasTheLicenceOfAsm() throws IOException {
    try (JarFile jar = new JarFile(JavaProgram.AGENT)) {
      assertThat(jar.getInputStream(jar.getEntry("META-INF/LICENSE-ASM.txt")))
          .asString(StandardCharsets.UTF_8)
          .contains("INRIA, France Telecom", "in binary form", "POSSIBILITY OF SUCH DAMAGE");
    }
  }

  @Test
  void loadedTwiceUnderAnotherNameAndClassLoaderItNotesEverythingOnce(@TempDir Path directory)
      throws IOException {
    Path copy = Files.copy(Path.of(JavaProgram.AGENT), directory.resolve("another name.jar"));
    JavaProgram java = new JavaProgram();
    java.agents = List.of(copy.toString(), JavaProgram.AGENT);
    java.main = Isolated.class;
    java.environment.put("NILWATCH_NOTES", "all");
    program = closing(java.start());

    for (Client client : BOTH) {
      standIn.commands.clear();
      connect(client.name(), client, client.pools().get(0), standIn.url());
      program.run("pipeline " + client.name() + " k".repeat(500), "get " + client.name() + " page");

      assertThat(standIn.commands).filteredOn(one -> one.words().contains("pInG")).hasSize(1);
      assertThat(standIn.all("SET")).hasSize(500).allMatch(set -> set.note().containsKey("site"));
      assertThat(lineOf(client, standIn.last("GET"))).contains("get");
      assertThat(standIn.last("GET").note()).containsEntry("lease", "1");
    }
    assertThat(program.errors()).doesNotContain("nilwatch", "Sharing is only supported");
  }

  @Test
  void itLeavesOpenTelemetryToBeSetUpLaterAndStopsWhenAHookFails() {
    program = closing(new JavaProgram().start());
    connect("j", Client.JEDIS, "none", standIn.url());
    connect("l", Client.LETTUCE, "none", standIn.url());
    program.run("watch j a", "watch l b", "begin-trace opentelemetry-wrapped", "watch j a");
    assertThat(standIn.last("WATCH").note()).containsKey("trace");

    program.run("end-trace", "begin-trace broken");
    standIn.commands.clear();
    assertThat(program.ask("commit l b 1")).isEqualTo("committed");
    assertThat(program.ask("commit j a 2")).isEqualTo("committed");
    connect("later", Client.LETTUCE, "none", standIn.url());

    assertThat(program.ask("get later a")).isEqualTo("2");
    assertNothingAdded("a broken tracer");
  }

  @Test
  void jedis3IsLeftAlone() {
    JavaProgram java = JavaProgram.with("redis.clients:jedis:3.10.0");
    java.main = Jedis3.class;
    program = closing(java.start());

    assertThat(program.ask("" + standIn.port())).isEqualTo("OK OK");
    assertThat(program.ask("" + standIn.port())).isEqualTo("OK OK");
    assertNothingAdded("redis.clients.jedis.Connection");
  }

  /** Its classes take the hooks, but it lacks another that the agent needs. */
  @Test
  void lettuce5IsLeftAlone() {
    program = closing(Client.withLettuce("5.3.7").start());
    connect("c", Client.LETTUCE, "GenericObjectPool", standIn.url());
    program.run("watch c a");

    assertThat(program.ask("commit c a 1")).isEqualTo("committed");
    assertNothingAdded("io.lettuce");
  }

  @Test
  void eachVirtualThreadIsACaller() throws IOException {
    Optional<Path> jdk = jdk25();
    assumeTrue(jdk.isPresent(), "JDK 25 is neither this one nor beside it");
    JavaProgram java = new JavaProgram();
    java.home = jdk.get();
    program = closing(java.start());
    program.run("start is-virtual");
    assertThat(program.ask("await")).isEqualTo("true");

    for (Client client : BOTH) {
      String name = client.name();
      connect(name, client, client.pools().get(0), standIn.url());
      program.run("start watch " + name + " a", "await", "start commit " + name + " a 1");

      assertThat(program.ask("await")).isEqualTo("committed");
      assertThat(lineOf(client, standIn.last("WATCH"))).contains("watch");
      assertThat(standIn.last("EXEC").note().get("caller"))
          .isNotNull()
          .isNotEqualTo(standIn.last("WATCH").note().get("caller"));
    }
    assertThat(program.errors()).doesNotContain("nilwatch");
  }

  private void assertNothingAdded(String reason) {
    assertThat(standIn.commands).isNotEmpty().noneMatch(one -> one.words().contains("pInG"));
    assertThat(standIn.notes()).isEmpty();
    assertThat(program.warnings()).singleElement().asString().contains(reason);
  }

  private static Optional<Path> jdk25() throws IOException {
    try (Stream<Path> homes = Files.list(Path.of(System.getProperty("java.home")).getParent())) {
      for (Path home : homes.toList()) {
        Path release = home.resolve("release");
        if (Files.exists(release) && Files.readString(release).contains("JAVA_VERSION=\"25")) {
          return Optional.of(home);
        }
      }
    }
    return Optional.empty();
  }
}
