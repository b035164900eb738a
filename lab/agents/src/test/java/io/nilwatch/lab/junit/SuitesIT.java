package io.nilwatch.lab.junit;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.nilwatch.kit.ChildProcess;
import io.nilwatch.kit.Programs;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.lab.junit.shop.Suites;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A user's JUnit tests with planted races, under {@code check} and with the extension. */
class SuitesIT {
  private static final String STOCK =
      "lab/agents/src/test/java/io/nilwatch/lab/junit/shop/Stock.java";
  private static final String JAVA = System.getProperty("java.home") + "/bin/java";
  private static final List<String> LIGHT = List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");
  private static final Pattern OUTCOME = Pattern.compile("(?s)<<(\\S+) (.*?)>>");

  @AutoClose private static final RedisServer REDIS = RedisServer.start();

  @Test
  void checkFailsThePassingTestsAtTheirLines(@TempDir Path directory) throws IOException {
    Path sarif = directory.resolve("new/nilwatch.sarif");
    String output = run(90, check("Planted", "--provoke", "--sarif", sarif.toString()));

    assertThat(outcomesIn(output).values()).containsExactly("passed", "passed", "passed");
    assertThat(output)
        .contains("check failed on lingering-watch, read-before-watch, retry-without-watch")
        .containsPattern("Stale read +GET ink:1\n +" + at("stale"))
        .containsPattern("Overwrite +SET ink:1\n +" + at("overwrite"))
        .containsPattern("SET pen:1\n +" + at("unguarded"))
        .containsPattern("WATCH cap:1\n +" + at("leaked"));

    ChildProcess.run(List.of(Programs.script("lint-sarif"), sarif.toString()));
    JsonObject run =
        JsonParser.parseString(Files.readString(sarif))
            .getAsJsonObject()
            .getAsJsonArray("runs")
            .get(0)
            .getAsJsonObject();
    assertThat(run.getAsJsonArray("results"))
        .map(JsonElement::getAsJsonObject)
        .filteredOn(it -> it.get("level").getAsString().equals("error"))
        .map(it -> it.get("locations").toString())
        .hasSize(3)
        .allMatch(it -> it.contains("shop/Stock.java\""))
        .anyMatch(it -> it.contains("\"startLine\":" + line("leaked") + "}"));
  }

  @Test
  void checkPassesThemOnceTheyAreFixed() {
    assertThat(run(0, check("Fixed", "--provoke")))
        .contains("1 provoked nil", "it watched again, and committed", "check passed");
  }

  @Test
  void theExtensionFailsTheTestThatMadeTheMistake() {
    String agent =
        "-javaagent:" + Programs.file("proxy/target/agents/java/nilwatch-agent.jar") + "=all";
    List<String> command = suites(agent, "-Dredis.port=" + REDIS.port());
    command.addAll(List.of("Provoked", "Unprovoked", "Choosy", "BadSetUp", "Parallel", "BadFlag"));
    String output = run(1, command);
    Map<String, String> outcomes = outcomesIn(output);

    assertThat(outcomes.get("Provoked.aNoNewWatch"))
        .contains("retry-without-watch", at("unguarded"));
    assertThat(outcomes.get("Provoked.bOldRead")).contains(at("stale")).doesNotContain("pen:");
    assertThat(outcomes.get("Provoked.cLeak"))
        .contains("lingering-watch on cap:* (mistake)\n", at("leaked"));
    assertThat(outcomes.get("Provoked.gFailsByItself"))
        .contains("not sold", "1 provoked nil", "it gave up");
    assertThat(outcomes.get("Choosy.aNoNewWatch")).contains("retry-without-watch");
    assertThat(outcomes.get("BadSetUp")).contains("Outside any test", "write-in-window");
    assertThat(outcomes.get("BadFlag.asks")).contains("the nearest is --ignore");
    assertThat(outcomes.get("Parallel.guilty") + outcomes.get("Parallel.innocent"))
        .contains("passed", "ran at the same time", "Parallel.guilty()", at("unguarded"));
    assertThat(
            List.of(
                "Provoked.dNextBorrower",
                "Provoked.eGivesUp",
                "Provoked.fWritesTheSame",
                "Unprovoked.aNoNewWatch",
                "Unprovoked.bOldRead",
                "Unprovoked.cLeak",
                "Choosy.bOldRead",
                "BadSetUp.innocent"))
        .allSatisfy(test -> assertThat(outcomes).containsEntry(test, "passed"));
    assertThat(output)
        .contains("nilwatch on Provoked.eGivesUp()")
        .doesNotContain("on Provoked.dNext");

    assertThat(output).containsOnlyOnce("<<child");
    Path proxy = Path.of("/proc", outcomes.get("child"), "fd", "0");
    await().atMost(Duration.ofMinutes(1)).until(() -> !Files.isSymbolicLink(proxy));
  }

  private static List<String> check(String suite, String... flags) {
    List<String> command = new ArrayList<>(List.of(JAVA));
    command.addAll(LIGHT);
    command.addAll(List.of("-jar", Programs.file("proxy/target/nilwatch.jar")));
    command.addAll(List.of("check", "--upstream", REDIS.address()));
    command.addAll(List.of(flags));
    command.add("--");
    command.addAll(suites());
    command.add(suite);
    return command;
  }

  /** With the extension as it is shipped, and without the proxy. */
  private static List<String> suites(String... options) {
    String classPath =
        Stream.concat(
                Stream.of(Programs.file("proxy/target/junit/nilwatch-junit.jar")),
                Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                    .filter(entry -> !entry.startsWith(Programs.file("proxy"))))
            .collect(joining(File.pathSeparator));
    List<String> command = new ArrayList<>(List.of(JAVA));
    command.addAll(LIGHT);
    command.addAll(List.of(options));
    command.addAll(List.of("-cp", classPath, Suites.class.getName()));
    return command;
  }

  private static String run(int status, List<String> command) {
    try (ChildProcess process = ChildProcess.start(command)) {
      assertThat(process.awaitExit(Duration.ofMinutes(4))).as(process.output()).isEqualTo(status);
      return process.output();
    }
  }

  private static Map<String, String> outcomesIn(String output) {
    return OUTCOME.matcher(output).results().collect(toMap(it -> it.group(1), it -> it.group(2)));
  }

  private static String at(String comment) {
    return "at Stock.java:" + line(comment) + " ";
  }

  private static long line(String comment) {
    try (Stream<String> lines = Files.lines(Path.of(Programs.file(STOCK)))) {
      return lines.takeWhile(line -> !line.endsWith("// " + comment)).count() + 1;
    } catch (IOException e) {
      throw new AssertionError(e);
    }
  }
}
