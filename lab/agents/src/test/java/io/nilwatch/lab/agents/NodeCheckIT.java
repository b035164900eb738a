package io.nilwatch.lab.agents;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.kit.ChildProcess;
import io.nilwatch.kit.Programs;
import io.nilwatch.kit.ProxyProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A suite that passes with a race in it fails under {@code check --provoke}, with no set-up. */
class NodeCheckIT extends AgentTest {
  private static final Path SHOP = Path.of(Programs.file("agents/node/test/programs/shop"));

  @Test
  void underNodesOwnRunner() throws IOException {
    NodeProgram node = new NodeProgram().with("RUNNER", "node:test");
    node.with("BUY", "buy").with("REDIS_URL", "redis://" + REDIS.address());
    ChildProcess.run(inShop("node --test"), node.environment);

    assertFindsTheRace(node, "node --test");
    check(node.with("BUY", "buyFixed"), "node --test", 0);
  }

  @ParameterizedTest
  @EnabledIfSystemProperty(named = "nilwatch.long", matches = "true")
  @CsvSource({
    "mocha@12.0.3, mocha stock.test.js",
    "jest@29.7.0, jest --config={}",
    "jest@30.5.2, jest --config={}",
    "vitest@3.2.7, vitest run --globals --no-cache"
  })
  void underOtherRunners(String runner, String command) throws IOException {
    String line = NodeProgram.fetch(runner) + "/.bin/" + command;
    assertFindsTheRace(new NodeProgram(runner).with("BUY", "buy"), line);
  }

  private static void assertFindsTheRace(NodeProgram node, String command) throws IOException {
    List<String> source = Files.readAllLines(SHOP.resolve("stock.js"));
    assertThat(source.get(3)).contains("redis.get");
    assertThat(source.get(4)).contains(".exec()");
    assertThat(check(node, command, 90))
        .containsPattern("Stale read +GET stock:7\\s+at stock.js:4 buy\\s+from stock.test.js:12 ")
        .containsPattern("Overwrite +SET stock:7\\s+at stock.js:5 buy");
  }

  private static String check(NodeProgram node, String line, int status) {
    List<String> command = new ArrayList<>(ProxyProcess.command());
    command.addAll(List.of("check", "--upstream", REDIS.address(), "--provoke", "--"));
    command.addAll(inShop(line));
    Map<String, String> environment = node.environment;
    try (ChildProcess check = ChildProcess.start(command, environment)) {
      assertThat(check.awaitExit(Duration.ofMinutes(3))).as(check::output).isEqualTo(status);
      return check.output();
    }
  }

  private static List<String> inShop(String line) {
    return List.of("sh", "-c", "cd \"$0\" && exec $1", SHOP.toString(), line);
  }
}
