package io.nilwatch.lab.agents;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.kit.ChildProcess;
import io.nilwatch.lab.agents.StandIn.Command;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What is particular to the Node.js agent and its clients. */
class NodeAgentIT extends AgentTest {
  static Stream<Client> nodeRedis() {
    return Client.all().filter(client -> client.name().equals("node-redis"));
  }

  @Test
  void aCallerIsOneChainOfAwaitsOrCallbacks() {
    new NodeProgram().with("NILWATCH_NOTES", "all").run("callers.js", standIn.url());

    Map<String, Set<String>> callers =
        Stream.concat(standIn.all("GET").stream(), standIn.all("SET").stream())
            .collect(
                groupingBy(
                    one -> one.words().get(1).split(":")[0],
                    mapping(one -> one.note().get("caller"), toSet())));
    assertThat(callers).hasSize(24);
    assertThat(callers)
        .allSatisfy((who, ids) -> assertThat(ids).as(who).singleElement().isNotNull());
    assertThat(callers.values()).doesNotHaveDuplicates();
  }

  @Test
  void aSiteTellsAnonymousFunctionsApartAndLeavesErrorsAlone() {
    assertThat(new NodeProgram().run("sites.js", standIn.url())).isEmpty();

    assertThat(standIn.all("WATCH"))
        .map(watch -> watch.note().get("site").replaceAll("(?m)^.*/", ""))
        .containsExactly(
            "sites.js:10 main\nsites.js:18 anonymous@1:1",
            "sites.js:11 anonymous@11:32\nsites.js:11 main",
            "sites.js:12 anonymous@12:32\nsites.js:12 main");
  }

  /** It throws its own WatchError, so a refusal would fall on the retry. */
  @ParameterizedTest
  @MethodSource("nodeRedis")
  void aCutThatNodeRedisHandlesIsNotTold(Client client) throws Exception {
    connect(client);
    program.run("watch c a");
    cut();
    program.run("get c a");
    assertThat(standIn.firstNoteWith(standIn.last("GET")))
        .containsEntry("reconnects", "1")
        .doesNotContainKey("cut-window");
    assertThat(program.ask("commit c a 1")).isEqualTo("aborted");

    cut();
    program.run("watch c a");
    assertThat(standIn.firstNoteWith(standIn.last("WATCH")))
        .containsAllEntriesOf(Map.of("reconnects", "2", "cut-window", "0"));
  }

  @ParameterizedTest
  @MethodSource("nodeRedis")
  void aCutThatNodeRedisKnowsNothingOfIsTold(Client client) throws Exception {
    connect(client);
    program.run("raw c WATCH a");
    cut();
    program.run("commit c a 1");

    assertThat(standIn.firstNoteWith(standIn.last("EXEC"))).containsEntry("cut-window", "1");
  }

  @Test
  void aNoteByItselfNeverComesBeforeTheProbe() {
    assertThat(new NodeProgram().run("reconnected.js", standIn.url())).isEmpty();

    assertThat(standIn.last("GET").socket()).isEqualTo(1);
    assertThat(standIn.leases).containsOnlyKeys(0);
  }

  @Test
  void installedAndLoadedTwiceItNamesNoCallerByDefaultAndStopsWhenAHookFails(@TempDir Path home) {
    NodeProgram twice = new NodeProgram().with("NILWATCH_NOTES", "");
    twice.with(
        "NODE_OPTIONS",
        "--require " + NodeProgram.install(home, NodeProgram.AGENT) + "/nilwatch-agent");
    program = closing(twice.start());
    connect("i", Client.IOREDIS, "none", standIn.url());
    connect("n", Client.NODE_REDIS, "none", standIn.url());
    String request = program.ask("begin-trace opentelemetry");
    program.run("watch i a", "watch n b", "end-trace");

    assertThat(standIn.all("pInG")).hasSize(2);
    assertThat(standIn.all("WATCH"))
        .map(Command::note)
        .hasSize(2)
        .allSatisfy(
            note -> assertThat(note).containsEntry("trace", request).doesNotContainKey("caller"));

    standIn.commands.clear();
    program.run("begin-trace broken");
    assertThat(program.ask("commit i a 1")).isEqualTo("committed");
    assertThat(program.ask("commit n b 2")).isEqualTo("committed");
    connect("later", Client.NODE_REDIS, "none", standIn.url());
    assertThat(program.ask("get later b")).isEqualTo("2");
    assertNothingAdded("a broken tracer");
  }

  @Test
  void aProgramWithNoClientLoadsOnlyTwoFiles() {
    String count = "require('node:http'), Object.keys(require.cache).length";
    assertThat(
            ChildProcess.run(List.of("node", "--require", NodeProgram.AGENT, "-p", count)).strip())
        .isEqualTo("2");
  }

  @Test
  @EnabledIfSystemProperty(named = "nilwatch.long", matches = "true")
  void olderClientsAreLeftAlone() {
    program = closing(new NodeProgram("ioredis@4.31.0", "redis@4.7.1").start());
    for (Client client : List.of(Client.IOREDIS, Client.NODE_REDIS)) {
      program.run("connect c " + client.name() + " none " + standIn.url(), "borrow c", "watch c a");
    }
    assertNothingAdded("ioredis 4.31.0");
  }

  @Test
  @EnabledIfSystemProperty(named = "nilwatch.long", matches = "true")
  void aSpanForTheCommandItselfIsNeverTheTrace() {
    NodeProgram traced =
        new NodeProgram(
            "@opentelemetry/instrumentation-redis@0.73.0",
            "@opentelemetry/instrumentation-ioredis@0.74.1",
            "ioredis@5.11.1",
            "redis@5.12.5");

    assertThat(traced.run("traced.js", standIn.url()))
        .contains("instrumentation-redis", "instrumentation-ioredis");
    assertThat(Stream.concat(standIn.all("WATCH").stream(), standIn.all("SET").stream()))
        .hasSize(260)
        .allSatisfy(
            one ->
                assertThat(one.note().getOrDefault("trace", "00-none-"))
                    .startsWith("00-" + one.words().get(1) + "-"));
  }

  /** The first command afterwards may go out with the handshake, and so have no note. */
  private void cut() throws Exception {
    standIn.cutAt("GET", () -> program.run("start get c a"));
    assertThat(program.ask("await")).startsWith("error");
    program.run("get c a");
  }

  private void assertNothingAdded(String reason) {
    assertThat(standIn.notes()).isEmpty();
    assertThat(standIn.all("pInG")).isEmpty();
    assertThat(program.warnings()).singleElement().asString().contains(reason);
  }
}
