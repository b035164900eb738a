package io.nilwatch.lab.agents;

import static io.nilwatch.lab.agents.PythonProgram.DEBIAN;
import static io.nilwatch.lab.agents.PythonProgram.NEWEST;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.nilwatch.kit.ChildProcess;
import io.nilwatch.kit.Programs;
import io.nilwatch.kit.ProxyProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What only the Python agent must do. Most tests run a function of {@code scenarios.py}. */
class PythonAgentIT extends AgentTest {
  private static final String VERSIONS = "io.nilwatch.lab.agents.PythonProgram#all";
  private static final String SUITE = Programs.file(PythonProgram.SOURCES + "test_shop.py");

  @TempDir Path directory;

  @ParameterizedTest
  @MethodSource(VERSIONS)
  void aWindowIsCutOnlyIfItsPipelineWasNotTold(PythonProgram python) {
    assertThat(run(python, "cuts")).isEmpty();

    assertThat(firstNoteWith("SET told")).containsEntry("cut-window", "0");
    assertThat(List.of("SET watches-more", "SET health-check", "SET asyncio"))
        .allSatisfy(set -> assertThat(firstNoteWith(set)).containsEntry("cut-window", "1"));
    assertThat(firstNoteWith("SET borrower"))
        .containsKey("reconnects")
        .doesNotContainKey("cut-window");
    // redis-py 4 sends a transaction again only after a timeout.
    if (!python.version().matches("debian|4.*")) {
      assertThat(firstNoteWith("SET sent-again")).doesNotContainKey("cut-window");
    }
  }

  @ParameterizedTest
  @MethodSource(VERSIONS)
  void aForkedChildIsAnotherCallerAndATaskThatRunsOneCallIsNone(PythonProgram python) {
    assertThat(run(python, "callers")).isEmpty();

    assertThat(noteOf("SET child").get("caller"))
        .isNotNull()
        .isNotEqualTo(noteOf("SET parent").get("caller"));
    assertThat(noteOf("SET for-another")).containsKey("lease").doesNotContainKeys("caller", "site");
  }

  @Test
  void eachGreenletIsACaller() {
    assertThat(run(DEBIAN, "greenlets", "gevent")).isEmpty();

    assertThat(standIn.all("SET").stream().map(set -> set.note().get("caller")))
        .doesNotContainNull()
        .doesNotHaveDuplicates()
        .hasSize(2);
  }

  @ParameterizedTest
  @MethodSource(VERSIONS)
  void noNoteLandsInsideAValue(PythonProgram python) {
    assertThat(run(python, "values")).isEmpty();

    assertThat(standIn.all("SET")).isNotEmpty().allMatch(set -> set.note().containsKey("caller"));
  }

  @Test
  void theProbesReplyDoesNotWakeACallerThatPollsTheSocket() {
    assertThat(run(DEBIAN, "blocking")).isEmpty();

    assertThat(standIn.commands.get(0).words()).containsExactly("pInG");
  }

  @Test
  void anApplicationsOwnConnectionClassAndPackingAreNoFault() {
    assertThat(run(DEBIAN, "customized")).isEmpty();

    assertThat(noteOf("SET subclass")).containsKeys("caller", "lease");
  }

  @Test
  void aConnectionWithACacheHasLeases() {
    assumeTrue(PythonProgram.all().anyMatch(NEWEST::equals));
    assertThat(run(NEWEST, "cached")).isEmpty();

    assertThat(standIn.all("GET")).hasSize(1);
    assertThat(noteOf("SET b").get("lease")).isNotNull().isNotEqualTo(noteOf("SET a").get("lease"));
  }

  @Test
  void aCommandsOwnSpanIsNoRequest() {
    assumeTrue(PythonProgram.all().anyMatch(NEWEST::equals));
    assertThat(run(NEWEST, "spans")).isEmpty();

    assertThat(noteOf("SET inside").get("trace"))
        .endsWith("-01")
        .isEqualTo(noteOf("SET request").get("trace"));
    assertThat(noteOf("SET unsampled").get("trace")).endsWith("-00");
    assertThat(noteOf("SET outside")).containsKey("caller").doesNotContainKey("trace");
    assertThat(noteOf("SET in-doubt")).containsKey("caller").doesNotContainKey("trace");
  }

  @Test
  void aFailedHookIsToldOnceAndStopsTheNotes() {
    assertThat(run(DEBIAN, "broken_tracer").lines())
        .singleElement()
        .asString()
        .startsWith("nilwatch-agent has stopped");
    assertThat(standIn.notes()).isEmpty();
  }

  @Test
  void aJobsTimeoutIsNotTakenForAFailedHook() {
    assertThat(run(DEBIAN, "job_timeout")).isEmpty();

    assertThat(standIn.all("SET never")).isEmpty();
    assertThat(noteOf("SET later")).containsKey("caller");
  }

  @Test
  void aFakeServerGetsNoProbe() {
    assertThat(run(DEBIAN, "faked", "fakeredis")).isEmpty();
  }

  @Test
  void sitesTakeTwoPercentOfACoreAndARareCommandStillGetsOne() {
    assertThat(run(DEBIAN, "budget")).isEmpty();
  }

  @Test
  void anUnknownVersionIsLeftAlone() throws IOException {
    Path redis = Files.createDirectory(directory.resolve("redis"));
    Files.writeString(redis.resolve("connection.py"), "");
    Files.writeString(
        redis.resolve("__init__.py"), "from . import connection\n__version__ = '3.5.3'");

    assertThat(withAgentBefore(directory, "import redis").lines())
        .singleElement()
        .asString()
        .startsWith("nilwatch-agent leaves this version of redis-py alone (3.5.3)");
  }

  @Test
  void aMethodWithMoreParametersThanItsHookIsLeftAlone() throws IOException {
    Path redis = Files.createDirectory(directory.resolve("redis"));
    Files.writeString(
        redis.resolve("connection.py"),
        "class Connection:\n  def send_packed_command(self, command, check, more): print(more)");
    Files.writeString(
        redis.resolve("__init__.py"),
        "from .connection import *\n__version__ = '8.9'\nResponseError = Exception");

    assertThat(
            withAgentBefore(
                    directory, "import redis; redis.Connection().send_packed_command(1,2,3)")
                .lines())
        .contains("3")
        .anyMatch(line -> line.contains("send_packed_command has more parameters"));
  }

  @Test
  void aProgramWithNoRedisLoadsOneModuleAndKeepsItsOwnSitecustomize() throws IOException {
    Files.writeString(directory.resolve("sitecustomize.py"), "print('its own')");
    String loaded = "import sys; print([m for m in sys.modules if 'nilw' in m or 'redis' in m])";

    assertThat(withAgentBefore(directory, loaded)).isEqualTo("its own\n['nilwatch_agent']\n");
  }

  @Test
  void checkFindsALeakThatNobodyBorrowsOnANewConnection() throws IOException {
    String source = Programs.file(PythonProgram.SOURCES + "scenarios.py");

    assertThat(check(90, Map.of(), PythonProgram.command(source, "leak")))
        .contains("check failed on lingering-watch")
        .contains(place(source, "\"WATCH\", \"sync\""), place(source, "\"WATCH\", \"asyncio\""));
  }

  @Test
  void checkFailsAPassingSuiteAtTheLinesOfItsRaceAndPassesTheFix() throws IOException {
    List<String> pytest = List.of(Programs.fetch("pytest"), "-p", "no:cacheprovider", SUITE);

    assertThat(check(90, Map.of(), pytest))
        .contains("1 passed", place(SUITE, "pipe.get("), place(SUITE, "pipe.execute("));
    assertThat(check(0, Map.of("FIXED", "1"), pytest)).contains("1 passed", "check passed");
  }

  private String check(int status, Map<String, String> variables, List<String> tests) {
    List<String> command = new ArrayList<>(ProxyProcess.command());
    command.addAll(List.of("check", "--upstream", REDIS.address(), "--provoke", "--"));
    command.addAll(tests);
    Map<String, String> environment = new HashMap<>(variables);
    environment.put("PYTHONPATH", Programs.pythonLibrary("redis"));
    environment.put("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1");
    try (ChildProcess check = ChildProcess.start(command, environment)) {
      assertThat(check.awaitExit(Duration.ofMinutes(2))).as(check.output()).isEqualTo(status);
      return check.output();
    }
  }

  private static String place(String file, String code) throws IOException {
    Path path = Path.of(file);
    long before = Files.readAllLines(path).stream().takeWhile(one -> !one.contains(code)).count();
    return path.getFileName() + ":" + (before + 1);
  }

  private static String withAgentBefore(Path directory, String code) {
    return ChildProcess.run(
        PythonProgram.command("-c", code),
        Map.of("PYTHONPATH", PythonProgram.AGENT + ":" + directory));
  }

  /** Its output, unless it fails. */
  private String run(PythonProgram python, String scenario, String... libraries) {
    Map<String, String> environment = new HashMap<>(python.environment(libraries));
    environment.put("REDIS_URL", standIn.url());
    return ChildProcess.run(
        PythonProgram.command(Programs.file(PythonProgram.SOURCES + "scenarios.py"), scenario),
        environment);
  }

  private Map<String, String> noteOf(String command) {
    return standIn.last(command).note();
  }

  private Map<String, String> firstNoteWith(String command) {
    return standIn.firstNoteWith(standIn.last(command));
  }
}
