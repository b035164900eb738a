package io.nilwatch.app;

import static io.nilwatch.Rig.patiently;
import static io.nilwatch.app.MainTest.run;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.Gson;
import io.nilwatch.app.MainTest.Run;
import io.nilwatch.kit.ChildProcess;
import io.nilwatch.kit.Ports;
import io.nilwatch.kit.ProxyProcess;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.rules.Severity;
import io.nilwatch.telemetry.FindingRecord;
import io.nilwatch.telemetry.Summary;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CheckTest {
  @AutoClose private static final RedisServer REDIS = RedisServer.start();

  /** A client in bash: {@code say} sends a command and reads one line of its reply. */
  private static final String CLIENT =
      """
      exec 3<>"/dev/tcp/$REDIS_HOST/$REDIS_PORT"
      say() { for command; do printf '%s\\r\\n' "$command" >&3; read -r reply <&3; done; }
      """;

  /** Adds an agent: {@code at} gives the site of the next command. */
  private static final String AGENT =
      CLIENT
          + """
          probe() { printf '*1\\r\\n$4\\r\\npInG\\r\\n' >&3; read -r <&3; }
          probe; me=a
          at() {
            printf -v site "$1"
            printf '*5\\r\\n' >&3
            for word in NILWATCH site "$site" caller $me; do printf '$%s\\r\\n%s\\r\\n' ${#word} "$word" >&3; done
          }
          """;

  private static final String CORRECT = "say 'WATCH k' MULTI 'SET k 1' EXEC";
  private static final String DROPPED =
      "say 'WATCH cart:1' 'INCR cart:1' MULTI 'SET order:7 1' EXEC";
  private static final String CROSS_SLOT = "say 'WATCH a b' UNWATCH";

  @Test
  void aCorrectProgramPasses() throws Exception {
    Run run = check(CLIENT + CORRECT);
    assertThat(run.err())
        .contains("1 guarded transaction, 0 got nil", "add --provoke", "check passed")
        .doesNotContain("no guarded");
    assertThat(run.status()).isZero();
  }

  @Test
  void aMistakeInTheLastMomentFailsTheCheckWithItsFix() throws Exception {
    Run run = check(CLIENT + CROSS_SLOT, "--report", "cross-slot");
    assertThat(run.err())
        .contains("WARN cross-slot", "WATCH b", "Fix ", "check failed on cross-slot");
    assertThat(run.status()).isEqualTo(Check.FINDINGS);
  }

  @Test
  void aMistakeFailsTheCheckThoughBusierFindingsTakeItsPlace() throws Exception {
    String busier =
        "; for k in {a..q}{a..q}; do for _ in {1..6}; do say \"WATCH y x$k\" UNWATCH; done; done";
    Run run =
        check(
            CLIENT + "say MULTI 'WATCH k' DISCARD" + busier,
            "--report=cross-slot",
            "--fail-on=watch-inside-multi");
    assertThat(run.err()).contains("(other)", "check failed on watch-inside-multi");
    assertThat(run.status()).isEqualTo(Check.FINDINGS);
  }

  @Test
  void aNilInTheLastMomentIsExplained() throws Exception {
    String outsider = "exec 4<>/dev/tcp/127.0.0.1/%s; echo 'SET k 2' >&4; read -r <&4; ";
    Run run =
        check(
            CLIENT
                + "say 'WATCH k'; "
                + outsider.formatted(REDIS.port())
                + "say MULTI 'SET k 1' EXEC",
            "--json");
    assertThat(run.err()).contains("1 got nil").doesNotContain("Hottest", "--provoke");
    assertThat(resultOf(run).summary().hotKeys()).hasSize(1);
  }

  @Test
  void aRaceIsShownWithItsThreeLinesAndThenItsFix() throws Exception {
    String race =
        """
        at 'buy.py:3 buy\\ntest.py:9 test'; say 'GET race:1'
        (exec 3<>"/dev/tcp/$REDIS_HOST/$REDIS_PORT"; probe; me=b; at 'stock.py:8 restock'; say 'SET race:1 9')
        at 'buy.py:4 buy'; say 'WATCH race:1' MULTI; at 'buy.py:5 buy'; say 'SET race:1 4' EXEC
        """;
    Run run = check(AGENT + race);
    assertThat(run.err())
        .contains(
            """
            read-before-watch on race:* (mistake)
              A key was read before its WATCH, so a write in between goes unnoticed.
              Stale read     GET race:1
                               at buy.py:3 buy
                               from test.py:9 test
              Rival's write  SET race:1
                               at stock.py:8 restock
              Overwrite      SET race:1
                               at buy.py:5 buy
              Fix\s""");
  }

  @Test
  void provokedNilsAreListedWithWhatCameNextAndNamedWhenTheTestsFail() throws Exception {
    String loops =
        """
        for _ in 1 2; do at 'a.py:1 a'; say 'WATCH a'; at 'a.py:2 a'; say 'RPUSH mail x' MULTI 'SET a 1' EXEC; done
        read -r <&3; at 'b.py:7 b'; say 'WATCH b' MULTI 'SET b 1' EXEC; exit 3
        """;
    Run run = check(AGENT + loops, "--provoke", "--json");
    assertThat(run.status()).isEqualTo(3);
    assertThat(run.err())
        .contains(
            "WATCH a at a.py:1: it watched again, and committed.\n"
                + "    The retry repeated RPUSH mail at a.py:2,",
            "WATCH b at b.py:7: it gave up",
            "the failure came after 2 provoked nils: WATCH a at a.py:1, WATCH b at b.py:7");
    assertThat(resultOf(run).provoked())
        .extracting(nil -> nil.next() + " " + nil.repeated().size())
        .containsExactly("retried 1", "gave_up 0");
  }

  @Test
  void manyNilsThatWereRetriedWellAreOnlyCounted() throws Exception {
    String loops =
        """
        for i in {1..30}; do
          for _ in 1 2; do at "a.py:$i a"; say "WATCH k:$i" MULTI "SET k:$i 1" EXEC; done; read -r <&3
        done
        at 'b.py:7 b'; say 'WATCH b' MULTI 'SET b 1' EXEC
        """;
    Run run = check(AGENT + loops, "--provoke");
    assertThat(run.err())
        .contains("31 provoked nils", "b.py:7: it gave up", "30 more watched again", "check passed")
        .doesNotContain("WATCH k:");
  }

  private static CheckResult resultOf(Run run) {
    return new Gson().fromJson(run.out(), CheckResult.class);
  }

  @Test
  void aWriteDroppedInTheLastMomentFailsTheCheckAndIsInItsJson() throws Exception {
    Run run = check(CLIENT + DROPPED + "; echo '{ test output'", "--json");
    CheckResult result = resultOf(run);
    assertThat(result.passed()).isFalse();
    assertThat(result.status()).isEqualTo(run.status()).isEqualTo(Check.FINDINGS);
    assertThat(result.failing()).extracting(FindingRecord::keyPattern).containsExactly("cart:*");
    assertThat(result.summary().totals().conflicts()).isOne();
    assertThat(run.err()).contains("{ test output", "check failed on write-in-window");
  }

  @ParameterizedTest
  @CsvSource({"write-in-window:cart:*, 0", "write-in-window:stock:*, 90", "lost-watch:*, 90"})
  void aKnownFindingIsAcceptedOnItsKeysAlone(String ignored, int status) throws Exception {
    Run run = check(CLIENT + DROPPED, "--ignore", ignored);
    assertThat(run.status()).isEqualTo(status);
    assertThat(run.err().contains("--ignore left out 1 sighting")).isEqualTo(status == 0);
  }

  @Test
  void aWatchLeftOpenIsShownAndFailsOnlyIfChosen() throws Exception {
    Run shown = check(CLIENT + "say 'WATCH k'");
    assertThat(shown.err())
        .contains("lingering-watch on k (possible)", "still open", "no guarded transaction ran")
        .doesNotContain("WARN lingering-watch");
    assertThat(shown.status()).isZero();

    // The connection outlives the command, and keeps its output open too.
    String daemon = CLIENT + "say 'WATCH k'; cat <&3 &";
    assertThat(check(daemon, "--fail-on", "lingering-watch", "--json").status())
        .isEqualTo(Check.FINDINGS);
  }

  @Test
  void aCommandThatGoesAroundTheProxyDoesNotPass() throws Exception {
    Run run = check("true");
    assertThat(run.err()).contains("nothing connected").doesNotContain("passed");
    assertThat(run.status()).isEqualTo(Check.NO_TRAFFIC);
  }

  @Test
  void theCommandKeepsItsOutputItsStatusAndAllOfItsUrlButTheAddress() {
    String script = CLIENT + CROSS_SLOT + "; echo \"$REDIS_URL\"; echo \"$1\" >&2; exit 7";
    List<String> command = new ArrayList<>(ProxyProcess.command());
    command.addAll(arguments(script, "--report", "cross-slot"));
    command.addAll(List.of("name", "--help"));
    Map<String, String> environment = Map.of("REDIS_URL", "redis://app:p$1@db:6379/3?a=b");
    try (ChildProcess process = ChildProcess.start(command, environment)) {
      assertThat(process.awaitExit(Duration.ofMinutes(1))).isEqualTo(7);
      assertThat(process.output())
          .containsPattern("(?m)^redis://app:p\\$1@127.0.0.1:\\d+/3\\?a=b$")
          .contains("\n--help\n", "check failed on cross-slot", "failed with status 7");
    }
  }

  @Test
  void endingTheCheckEndsTheCommand() {
    List<String> command = new ArrayList<>(ProxyProcess.command());
    command.addAll(
        arguments(
            "trap 'echo ended; exit' TERM; echo began; for _ in {1..900}; do sleep 0.1; done"));
    try (ChildProcess process = ChildProcess.start(command)) {
      patiently().until(() -> process.output().contains("began"));
      process.terminate();
      assertThat(process.awaitExit(Duration.ofMinutes(1))).isNotZero();
      patiently().until(() -> process.output().contains("ended"));
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "check | 125 | check needs a command after --",
        "check mvn test | 125 | check needs a command after --",
        "check --fail-on crosslot -- true | 125 | the nearest is cross-slot",
        "check --fail-on mistake -- true | 125 | the nearest is mistakes",
        "check --fail-on none --fail-on all -- true | 125 | give none on its own",
        "check --fail-on cross-slot --ignore cross-slot -- true | 125 | could never fail",
        "check --upstream REDIS --ignore lost-watch: -- true | 125 | is not RULE or RULE:GLOB",
        "check --upstream REDIS --ignore lost-wach:k -- true | 125 | the nearest is lost-watch",
        "check --upstream REDIS --listen /absent/n.sock -- true | 125 | is not HOST:PORT",
        "--redact k check --jsn -- true | 125 | unknown flag --jsn",
        "check -- true | 125 | REDIS_URL is set",
        "check --upstream NOBODY -- true | 125 | Redis does not answer",
        "check --upstream REDIS -- ./absent | 127 | ./absent"
      })
  void whatCannotStartHasAStatusOfItsOwn(String line, int status, String message) throws Exception {
    String nobody = "127.0.0.1:" + Ports.free();
    Run run =
        run(
            Map.of("REDIS_URL", "redis://:hunter2@" + nobody, "NILWATCH_LISTEN", "127.0.0.1:0"),
            line.replace("REDIS", REDIS.address()).replace("NOBODY", nobody).split(" "));
    assertThat(run.err()).contains(message).doesNotContain("hunter2");
    assertThat(run.status()).isEqualTo(status);
  }

  @ParameterizedTest
  @CsvSource({
    "'', cross-slot, false, 0, 90",
    "'', lingering-watch, true, 0, 0",
    "'', lingering-watch, false, 0, 90",
    "'', retry-storm, false, 0, 0",
    "retry-storm, retry-storm, false, 0, 90",
    "'', atomic-alternative, false, 0, 0",
    "'', atomic-alternative, false, 1, 92",
    "lingering-watch, lingering-watch, true, 0, 90",
    "lingering-watch, cross-slot, false, 0, 0",
    "lingering-watch mistakes, cross-slot, false, 0, 90",
    "all, atomic-alternative, false, 0, 90",
    "none, cross-slot, false, 1, 0"
  })
  void failsOnWhatWasChosen(String chosen, String rule, boolean possible, int dropped, int status) {
    String json =
        "{totals: {closedConnections: 1, eventsDropped: %s}, findings: [{rule: %s, severity: %s}]}";
    String severity = Severity.of(rule, possible).word();
    Summary summary = new Gson().fromJson(json.formatted(dropped, rule, severity), Summary.class);
    List<String> rules = chosen.isBlank() ? List.of() : List.of(chosen.split(" +"));
    FailOn failOn = new FailOn(rules, new RawSettings(new Flags(), Map.of()));
    assertThat(CheckResult.of(summary, null, 0, failOn, 0).status()).isEqualTo(status);
  }

  private static Run check(String script, String... flags) throws InterruptedException {
    return run(arguments(script, flags).toArray(String[]::new));
  }

  private static List<String> arguments(String script, String... flags) {
    List<String> all = new ArrayList<>(List.of("check", "--upstream", REDIS.address()));
    all.addAll(List.of("--release-after", "1h"));
    all.addAll(List.of(flags));
    all.addAll(List.of("--", "bash", "-c", script));
    return all;
  }
}
