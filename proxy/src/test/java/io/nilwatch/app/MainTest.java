package io.nilwatch.app;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.kit.ChildProcess;
import io.nilwatch.kit.ProxyProcess;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MainTest {
  record Run(int status, String out, String err) {}

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "--upstrem redis://a:hunter2@db | unknown flag --upstrem; the nearest is --upstream",
        "--password=hunter2 | unknown flag --password;",
        "-ahunter2 | unknown flag -a;",
        "--heal a hunter2 | argument 4 belongs to no flag",
        "-upstream hunter2 | the nearest is --upstream",
        "--redact cl\ufffd:hunter2 | argument 3 has bytes that this locale cannot read",
        "--config . | --config: cannot read .: Is a directory",
        "--listen | --listen",
        "--heal --upstream=redis://a:hunter2@db | --heal",
        "--listen 6380 | --listen: '6380' is not HOST:PORT",
        "--listen 127.0.0.1:70000 | is not HOST:PORT",
        "--listen redis://a:hunter2@db:1 | --listen: the value is not HOST:PORT",
        "--upstream rediss://a:hunter2@db --upstream-ca /no/such.pem | cannot read /no/such.pem",
        "--upstream-ca pom.xml | needs a rediss:// upstream",
        "--listen-cert pom.xml | needs --listen-key",
        "--listen-cert pom.xml --listen-key pom.xml | PKCS#8",
        "--node-ports 9-3 | FIRST-LAST",
        "--side-user upstream | needs a password",
        "--upstream a:hunter2@db:1 | --upstream: expected HOST:PORT or redis://",
        "--upstream redis://a:hunter2 | --upstream: expected HOST:PORT or redis://",
        "--upstream redis://hunter2@db | a user needs a password",
        "--upstream redis://a:hunter2%@db | as %25",
        "--upstream redis://a:hunter2@db/3 | leave the database out",
        "--upstream localhost:6380 | nilwatch's own listen address",
        "--upstream redis://:hunter2@db --upstream-password-file x | give only one",
        "--upstream-password-file absent | cannot read absent: no such file",
        "--config absent.yaml | --config: cannot read absent.yaml: no such file",
        "--release-after 9ms | '9ms' is not between 10ms and 24h",
        "--release-after 999999999h | is not between 10ms and 24h",
        "--release-with rest | the nearest is reset",
        "--side-connections 0 | is not a whole number from 1",
        "--enforce false-conflict | false-conflict only reports, and cannot be enforced",
        "--retry-storm-limit 1 | a whole number from 2",
        "--enforce crosslot | the nearest is cross-slot",
        "--enforce cross-slot --ignore cross-slot | cross-slot is given to enforce too",
        "--heal a --report lingering-watch | --heal: healing needs lingering-watch to be enforced",
        "--trace-ui javascript:alert(1) | is not an http:// or https:// address",
        "--trace-ui http://a:hunter2@jaeger | without credentials",
        "--redact check --jsn | unknown flag --jsn",
        "--json | --json is only for nilwatch check and report",
        "--enforce lost-watch:k | is not one of",
        "--fail-on all | --fail-on is only for nilwatch check",
        "-- hunter2 | a command after -- is only for nilwatch check",
        "--redact a:*,b:* | is not one glob",
        "--redact a --reveal a | given to redact too",
        "--attribution true --no-attribution | not both"
      })
  void aBadFlagGetsOneClearLine(String flags, String message) throws Exception {
    Run run = run(("validate " + flags).split(" "));
    assertThat(run.status).isEqualTo(2);
    assertThat(run.out).isEmpty();
    assertThat(run.err).hasLineCount(1).contains(message).doesNotContain("hunter2");
  }

  @Test
  void validatePrintsAFileThatReadsTheSame(@TempDir Path directory) throws Exception {
    Run first = run("validate", "--heal", "*:it's", "--release-after", "2s");
    assertThat(first.status).isZero();
    assertThat(first.out).containsPattern("release-after: '2s' +# --release-after");
    Path file = Files.writeString(directory.resolve("in-force.yaml"), first.out);
    assertThat(run("validate", "--config", file.toString()).out.replaceAll(" +#.*", ""))
        .isEqualTo(first.out.replaceAll(" +#.*", ""));
  }

  @Test
  void aCommandsNameMayBeAValueAndSettingsMayComeBeforeTheCommand() throws Exception {
    assertThat(run("--heal", "a", "--service", "report", "validate", "--heal", "b").out)
        .contains("service: 'report'", "heal: ['a', 'b']");
    assertThat(run("check", "--help").out).contains("--fail-on=RULE", "--upstream=ADDRESS");
  }

  @Test
  void aMistypedCommandGetsTheNearest() throws Exception {
    assertThat(run("repot").err).contains("unknown command; the nearest is report");
  }

  @Test
  void aVariableThatTheLocaleHasSpoiltIsRefused() throws Exception {
    Run run = run(Map.of("NILWATCH_REDACT", "cl\ufffd:*"), "validate");
    assertThat(run.status).isEqualTo(2);
    assertThat(run.err).contains("NILWATCH_REDACT has bytes", "LC_ALL=C.UTF-8");
  }

  @ParameterizedTest
  @ValueSource(strings = {"config", "upstream-password-file", "fleet-secret-file", "state-dir"})
  void aPathThatCannotExistGetsOneLine(String setting) throws Exception {
    Run run = run("validate", "--" + setting, "a\0b");
    assertThat(run.status).isEqualTo(2);
    assertThat(run.err).hasLineCount(1).contains("is not a path");
  }

  @Test
  void validateHidesThePassword() throws Exception {
    assertThat(run("validate", "--upstream", "redis://app:hunter2@x@db").out)
        .contains("redis://app:***@db")
        .doesNotContain("hunter2");
  }

  @Test
  void helpListsEveryFlagAndVersionOnlyPrints() throws Exception {
    String help = run("--help").out;
    assertThat(Setting.values()).allMatch(setting -> help.contains(setting.flag() + "="));
    assertThat(run("--version").out).startsWith("nilwatch ").isEqualTo(run("doctor", "-V").out);
  }

  @Test
  void helpPrintsAPercentSignWithNoWarning() {
    List<String> command = new ArrayList<>(ProxyProcess.command());
    command.add("--help");
    try (ChildProcess process = ChildProcess.start(command)) {
      assertThat(process.awaitExit(Duration.ofMinutes(1))).isZero();
      assertThat(process.output()).containsPattern("1%\\s").doesNotContain("WARN");
    }
  }

  static Run run(String... arguments) throws InterruptedException {
    return run(Map.of(), arguments);
  }

  static Run run(Map<String, String> environment, String... arguments) throws InterruptedException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    int status =
        Main.run(
            arguments,
            environment,
            new PrintStream(out, true, UTF_8),
            new PrintStream(err, true, UTF_8));
    return new Run(status, out.toString(UTF_8), err.toString(UTF_8));
  }
}
