package io.nilwatch.app;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.kit.ChildProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AgentsTest {
  @TempDir Path directory;
  private final List<String> warnings = new ArrayList<>();

  @Test
  void aJvmReadsThePathWhateverQuotesItHas() throws IOException {
    Agents agents = withEmptyJar("Al's \"new\" tools");
    List<String> java = List.of(System.getProperty("java.home") + "/bin/java", "-version");
    try (ChildProcess jvm = ChildProcess.start(java, agents.variables(Map.of(), warnings::add))) {
      jvm.awaitExit(Duration.ofMinutes(1));
      assertThat(jvm.output())
          .contains("manifest missing : " + agents.directory() + "/java/nilwatch-agent.jar");
    }
  }

  @Test
  void aJarThatNoJvmCouldOpenIsLeftOutWithOneWarning() throws IOException {
    for (Agents agents : List.of(new Agents(directory), withEmptyJar("os=linux"))) {
      assertThat(agents.variables(Map.of("JAVA_TOOL_OPTIONS", "-Xss1m"), warnings::add))
          .isEqualTo(Map.of("NILWATCH_NOTES", "all"));
    }
    assertThat(warnings)
        .filteredOn(warning -> warning.contains("Java"))
        .satisfiesExactly(
            first -> assertThat(first).endsWith("java/nilwatch-agent.jar is missing"),
            second -> assertThat(second).contains("the = in"));
  }

  @Test
  void thePythonAgentComesBeforeTheUsersPathAndAddsNoEmptyEntry() throws IOException {
    Path python = Files.createDirectory(directory.resolve("python"));
    Agents agents = new Agents(directory);

    assertThat(agents.variables(Map.of("PYTHONPATH", "src"), warnings::add))
        .containsEntry("PYTHONPATH", python + ":src");
    assertThat(agents.variables(Map.of(), warnings::add)).containsEntry("PYTHONPATH", "" + python);
  }

  @Test
  void aProxyUnderCheckAcceptsTheAgentsVariable() {
    assertThat(new Variables(Map.of("NILWATCH_NOTES", "all")).checkNames()).isEmpty();
  }

  @Test
  void nodeReadsThePathWhateverItHasAndKeepsTheUsersOptions() throws IOException {
    Agents agents = new Agents(directory.resolve("Al's \"new\" \\ tools"));
    Path source = Files.createDirectories(agents.directory().resolve("node/src"));
    Files.writeString(source.resolve("index.js"), "console.log('loaded')");
    Map<String, String> variables =
        agents.variables(Map.of("NODE_OPTIONS", "--title=mine"), warnings::add);

    assertThat(ChildProcess.run(List.of("node", "-p", "process.title"), variables).lines())
        .containsExactly("loaded", "mine");
  }

  private Agents withEmptyJar(String name) throws IOException {
    Path java = Files.createDirectories(directory.resolve(name).resolve("java"));
    Files.createFile(java.resolve("nilwatch-agent.jar"));
    return new Agents(java.getParent());
  }
}
