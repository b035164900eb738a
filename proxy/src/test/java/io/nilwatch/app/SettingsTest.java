package io.nilwatch.app;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nilwatch.command.Glob;
import io.nilwatch.command.Key;
import io.nilwatch.guard.GuardPolicy;
import io.nilwatch.rules.Action;
import io.nilwatch.rules.Rule;
import io.nilwatch.rules.RulePolicy;
import io.nilwatch.server.ProxySettings;
import io.nilwatch.session.Credentials;
import io.nilwatch.tracking.AttributionPolicy;
import io.nilwatch.transport.Network;
import io.nilwatch.turn.TurnPolicy;
import io.nilwatch.upstream.Node;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingsTest {
  private static final Path ROOT = Path.of(System.getProperty("nilwatch.root"));

  private final Map<String, String> environment = new HashMap<>();
  @TempDir private Path directory;

  @Test
  void theDefaultsStayOnLoopbackReleaseAndHealNothing() {
    Settings settings = read();
    assertThat(settings.proxy())
        .isEqualTo(
            new ProxySettings(
                new Network(
                    new InetSocketAddress("127.0.0.1", 6380),
                    InetSocketAddress.createUnresolved("127.0.0.1", 6379),
                    List.of(),
                    Credentials.NONE,
                    null,
                    false,
                    20_000,
                    20_999,
                    null,
                    null,
                    null),
                20_000,
                new GuardPolicy(
                    GuardPolicy.Lingering.RELEASE,
                    Duration.ofSeconds(1),
                    GuardPolicy.ReleaseWith.UNWATCH,
                    List.of(),
                    List.of()),
                new RulePolicy(Map.of(), Map.of(), Duration.ofSeconds(1), 10, 50, false, false),
                new TurnPolicy(List.of(), Duration.ofMillis(500)),
                new Node.Policy(128, new AttributionPolicy(true, null)),
                Duration.ofSeconds(40),
                null,
                null));
    assertThat(settings.admin()).isEqualTo(new InetSocketAddress("127.0.0.1", 9380));
    assertThat(settings.probes()).isNull();
  }

  @Test
  void aFlagBeatsAVariableWhichBeatsTheFile() throws IOException {
    environment.put(
        "NILWATCH_CONFIG",
        file(
            "release-after: 3s\nside-connections: 3\nrelease-with: reset\nheal: a\nenforce: cross-slot"));
    environment.put("NILWATCH_RELEASE_AFTER", "2s");
    environment.put("NILWATCH_SIDE_CONNECTIONS", "2");
    environment.put("NILWATCH_RELEASE_WITH", "");
    environment.put("NILWATCH_HEAL", "b:*, c\\,d");
    ProxySettings proxy =
        read("--release-after=0.5s", "--report", "cross-slot", "--no-attribution").proxy();

    assertThat(proxy.guards().releaseAfter()).isEqualTo(Duration.ofMillis(500));
    assertThat(proxy.upstream().maxSideConnections()).isEqualTo(2);
    assertThat(proxy.guards().releaseWith()).isEqualTo(GuardPolicy.ReleaseWith.RESET);
    assertThat(proxy.guards().heal()).extracting(Glob::toString).containsExactly("b:*", "c\\,d");
    assertThat(proxy.rules().action(Rule.CROSS_SLOT)).isEqualTo(Action.REPORT);
    assertThat(proxy.upstream().attribution().mayAskServer()).isFalse();
  }

  @Test
  void globFlagsRepeat() {
    Settings settings = read("--redact", "a,b:*", "--redact", "c:*", "--reveal", "c:1");
    assertThat(List.of("a,b:1", "c:2", "c:1", "b:1"))
        .map(name -> settings.keyText().isSecret(Key.utf8(name)))
        .containsExactly(true, true, false, false);
  }

  @ParameterizedTest
  @CsvSource({
    "redis://my_redis, my_redis, 6379, '', ''",
    "[::1]:7000, ::1, 7000, '', ''",
    "redis://[::1], ::1, 6379, '', ''",
    "REDIS://:pw@db:1/0, db, 1, default, pw",
    "redis://app:p%40s+s:w/@rd@db:7000, db, 7000, app, p@s+s:w/@rd"
  })
  void readsUpstreamAddresses(String text, String host, int port, String user, String password) {
    ProxySettings proxy = read("--upstream", text).proxy();
    assertThat(proxy.network().upstream())
        .isEqualTo(InetSocketAddress.createUnresolved(host, port));
    assertThat(proxy.network().credentials()).isEqualTo(new Credentials(user, password));
  }

  @Test
  void aFleetsSecretIsTheSameFromAFileAndTheServiceFollowsTheInstance() throws IOException {
    String secret = "0123456789abcdef";
    Settings inline = read("--fleet-secret", secret, "--instance", "pod-1");
    Settings saved = read("--fleet-secret-file", file(secret + "\r\n"), "--service", "shop");
    assertThat(saved.proxy().fleet().secret().redactionSalt())
        .isEqualTo(inline.proxy().fleet().secret().redactionSalt());
    assertThat(List.of(inline.name().service(), saved.name().service()))
        .containsExactly("pod-1", "shop");
  }

  @ParameterizedTest
  @CsvSource({
    "--fleet-secret hunter2, 16 characters or more",
    "--fleet-secret hunter2hunter2hunter2 --fleet-secret-file secret, give only one",
    "--fleet-secret-file /no/such/file, fleet-secret-file",
    "--fleet-via redis://:hunter2@other, needs --fleet-secret",
    "--take-turns * --heal cart:* --turn-wait 1s, shorter than release-after",
    "--turn-wait 5ms, between 20ms and 10s",
    "--turn-wait 1m, between 20ms and 10s"
  })
  void badSettingsForTheFleetAndTurnsAreRefusedWithoutQuotingASecret(String flags, String why) {
    assertThatThrownBy(() -> read(flags.split(" ")))
        .isInstanceOf(SettingsException.class)
        .hasMessageContaining(why)
        .hasMessageNotContaining("hunter2");
  }

  @Test
  void aPasswordCanComeFromAFile() throws IOException {
    Settings settings =
        read("--upstream", "redis://app@db", "--upstream-password-file", file("pass word\r\n"));
    assertThat(settings.proxy().network().credentials())
        .isEqualTo(new Credentials("app", "pass word"));
  }

  @Test
  void filesReadTheSameHoweverTheyWereSaved() throws IOException {
    String text = "release-after: 2000 MS\r\nrelease-with: RESET\r\nattribution: Off\r\n";
    ProxySettings expected =
        read("--release-after", "2s", "--release-with", "reset", "--no-attribution").proxy();
    for (byte[] bytes : List.of(((char) 0xfeff + text).getBytes(UTF_8), text.getBytes(UTF_16))) {
      Path file = Files.write(directory.resolve("saved.yaml"), bytes);
      assertThat(read("--config", file.toString()).proxy()).isEqualTo(expected);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "#~relase-after: 1s | :2: unknown setting 'relase-after'; the nearest is release-after",
        "#~#~release-after: 5 | :3: release-after: '5' is not a duration with a unit",
        "report:~- cross-slot~- crossslot | :3: report: 'crossslot' is not one of",
        "heal: a~heal: b | :2: heal is set twice",
        "heal: * | in quotes",
        "heal: *:cart | in quotes",
        "heal: {a} | in quotes",
        "listen: [a, b] | :1: listen: expected one value",
        "upstream: redis://a:hunter2@b: c | :1: not valid YAML",
        "upstream=redis://a:hunter2@b | :1: expected lines of the form"
      })
  void aBadFileIsRefusedWithItsLine(String lines, String message) throws IOException {
    String file = file(lines.replace('~', '\n'));
    assertThatThrownBy(() -> read("--config", file))
        .isInstanceOf(SettingsException.class)
        .hasMessageStartingWith(file)
        .hasMessageContaining(message)
        .hasMessageNotContaining("hunter2");
  }

  @Test
  void aMistypedVariableIsRefusedAndAStrangersIsNot() {
    environment.put("NILWATCH_SERVICE_HOST", "10.0.0.1");
    environment.put("NILWATCH_ADMIN_PORT", "tcp://10.0.0.1:9380");
    environment.put("NILWATCH_SOMETHING", "x");
    assertThat(new RawSettings(new Flags(), environment).warnings())
        .singleElement()
        .asString()
        .contains("NILWATCH_SOMETHING");
    environment.put("NILWATCH_UPSTRAEM", "db:1");
    assertThatThrownBy(this::read)
        .hasMessage("unknown variable NILWATCH_UPSTRAEM; the nearest is NILWATCH_UPSTREAM");
  }

  @Test
  void theAnnotatedFileAndTheManualHaveEverySettingAtItsDefault() throws IOException {
    Path file = ROOT.resolve("config/nilwatch.yaml");
    Map<Setting, List<Value>> values =
        new SettingsFile(new Value(file.toString(), Value.Source.FLAG, "")).values();
    List<String> manual = Files.readAllLines(ROOT.resolve("docs/settings.md"));
    assertThat(values).containsOnlyKeys(Setting.values());
    for (Setting setting : Setting.values()) {
      String standard = setting.defaultText;
      assertThat(values.get(setting))
          .extracting(Value::text)
          .isEqualTo(standard.isEmpty() ? List.of() : List.of(standard));
      assertThat(manual)
          .filteredOn(line -> line.startsWith("| `" + setting.key() + "` |"))
          .singleElement()
          .asString()
          .contains(standard.isEmpty() ? "| none |" : "| `" + standard + "` |");
    }
  }

  @Test
  void theProfilesDoWhatTheyAreCalled() {
    assertThat(read("--config", ROOT + "/config/cluster.yaml").proxy().network().seeds())
        .hasSize(2);
    ProxySettings observe = read("--config", ROOT + "/config/observe-only.yaml").proxy();
    assertThat(observe.guards().lingering()).isEqualTo(GuardPolicy.Lingering.REPORT);
    assertThat(observe.rules().action(Rule.CROSS_SLOT)).isEqualTo(Action.REPORT);
    RulePolicy strict = read("--config", ROOT + "/config/strict.yaml").proxy().rules();
    for (Rule rule : Rule.values()) {
      assertThat(strict.action(rule))
          .isEqualTo(
              rule.isEnforceable() && rule != Rule.CROSS_SLOT ? Action.ENFORCE : Action.DEFAULT);
    }
  }

  private Settings read(String... flags) {
    return Settings.of(new RawSettings(new Flags(flags), environment), null);
  }

  private String file(String text) throws IOException {
    return Files.writeString(directory.resolve("file"), text).toString();
  }
}
