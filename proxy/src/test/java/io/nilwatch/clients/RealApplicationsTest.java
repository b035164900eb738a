package io.nilwatch.clients;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.nilwatch.kit.ChildProcess;
import io.nilwatch.kit.Programs;
import io.nilwatch.kit.ProxyProcess;
import io.nilwatch.kit.RedisServer;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Runs {@code nilwatch check}, with its agents and {@code --provoke}, on concurrent programs that
 * use real libraries. Each finds its variant in {@code SCENARIO}, and ends by printing "lost" and
 * how many updates, jobs or refusals its own data show to be missing.
 */
@EnabledIfSystemProperty(named = "nilwatch.long", matches = "true")
class RealApplicationsTest {
  private static final Pattern LOST = Pattern.compile("(?m)^lost (\\d+)$");

  @Timeout(600)
  @ParameterizedTest(name = "{0}: {1}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          # program          | scenario         | nils  | loses | finds, with ? if only possible
          rq_jobs.py         | correct          | true  | false | ''
          rq_jobs.py         | watches once     | true  | true  | retry-without-watch
          celery_tasks.py    | plain            |       |       | ''
          celery_tasks.py    | prefixed         | false |       | wrong-key?
          beaker_locks.py    | plain            | true  | false | write-in-window
          taskflow_jobs.py   | plain            |       | false | ''
          redis_py_counts.py | plain            | true  | false | ''
          spring             | pooled           | true  | false | ''
          spring             | unpooled replace | true  | false | ''
          spring             | pooled replace   | true  | true  | lingering-watch
          resque_jobs.js     | separate         |       | false | ''
          resque_jobs.js     | shared           |       | true  | lost-watch
          rate_limits.js     | 2 separate       | true  | false | ''
          rate_limits.js     | 2 shared         |       | true  | lost-watch
          rate_limits.js     | 3 shared         | false | false | ''
          feature_flags.js   | own              | true  | false | ''
          feature_flags.js   | stale            | true  | false | lingering-watch?
          """)
  void theVerdictAgreesWithTheData(
      String program, String scenario, Boolean nils, Boolean loses, String finds) throws Exception {
    try (RedisServer redis = RedisServer.start();
        ChildProcess check =
            ChildProcess.start(command(redis, program), Map.of("SCENARIO", scenario))) {
      int status = check.awaitExit(Duration.ofMinutes(9));
      String output = check.output();
      Matcher lost = LOST.matcher(output);
      assertThat(lost.find()).as(output).isTrue();
      JsonObject result =
          JsonParser.parseString(output.substring(output.indexOf("{\"passed\""))).getAsJsonObject();
      long conflicts =
          result.getAsJsonObject("summary").getAsJsonObject("totals").get("conflicts").getAsLong()
              - result.getAsJsonArray("provoked").size();
      List<String> findings =
          result.getAsJsonObject("summary").getAsJsonArray("findings").asList().stream()
              .map(JsonElement::getAsJsonObject)
              .map(
                  one ->
                      one.get("rule").getAsString()
                          + " "
                          + one.get("keyPattern").getAsString()
                          + " "
                          + one.get("severity").getAsString())
              .toList();
      System.out.printf(
          "%s, %s: status %s, %s nils unprovoked, %s, %s%n",
          program, scenario, status, conflicts, lost.group(), findings);

      // With no proxy too, a Celery worker that stops may lose a task to a BRPOP that it never
      // reads.
      if (loses != null) {
        assertThat(Long.parseLong(lost.group(1)) > 0).as(output).isEqualTo(loses);
      }
      String failsOn = finds.endsWith("?") ? "" : finds;
      if (!finds.isEmpty()) {
        assertThat(findings).as(output).anyMatch(one -> one.startsWith(finds.replace("?", "")));
      }
      if (nils != null) {
        assertThat(conflicts > 0).as(output).isEqualTo(nils);
      }
      assertThat(status).as(output).isEqualTo(failsOn.isEmpty() ? 0 : 90);
      assertThat(result.getAsJsonArray("failing"))
          .as(output)
          .allMatch(one -> one.getAsJsonObject().get("rule").getAsString().equals(failsOn));
    }
  }

  private List<String> command(RedisServer redis, String program) throws URISyntaxException {
    List<String> command = new ArrayList<>(ProxyProcess.command());
    command.addAll(List.of("check", "--upstream", redis.address(), "--json", "--provoke", "--"));
    if (program.equals("spring")) {
      command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
      command.addAll(
          List.of("-XX:TieredStopAtLevel=1", "-cp", System.getProperty("java.class.path")));
      command.add(SpringShop.class.getName());
    } else {
      command.add(Programs.script("run-client"));
      command.add(Path.of(getClass().getResource("/applications/" + program).toURI()).toString());
    }
    return command;
  }
}
