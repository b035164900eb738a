package io.nilwatch.app;

import static io.nilwatch.app.Sidecar.lose;
import static io.nilwatch.app.Sidecar.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.telemetry.Collector;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class RedactionTest {
  /** All letters, so that no pattern folds it as an id. Every secret below contains it. */
  private static final String MARK = "zqxjkvwzqx";

  private static final String PASSWORD = "pw" + MARK;
  private static final String VALUE = "value" + MARK;
  private static final List<String> KEYS =
      List.of(
          "session:" + MARK,
          MARK + ":token",
          "apikey" + MARK,
          "invite:" + MARK,
          "sid:" + MARK,
          "api-key:" + MARK,
          "usage:sk_live_" + MARK,
          "ratelimit:Bearer " + MARK,
          "seen:eyJ" + MARK,
          "mail:" + MARK + "@example.com",
          "otp:+15555550123:" + MARK,
          "link:" + MARK + "bdfghm");

  @Test
  void noValuePasswordOrSecretKeyIsInAnyOutput() throws IOException {
    List<String> outputs = new ArrayList<>();
    try (RedisServer redis = RedisServer.start("--requirepass", PASSWORD);
        Collector collector = new Collector()) {
      Sidecar sidecar =
          new Sidecar(
              "redis://:" + PASSWORD + "@" + redis.address(),
              collector.environment(),
              "--redact=invite:*",
              "--release-after=100ms",
              "--enforce=cross-slot");
      try (sidecar;
          RawClient client = sidecar.connect();
          RawClient rival = sidecar.connect()) {
        client.call("AUTH", "wrong" + MARK);
        client.call("AUTH", PASSWORD);
        rival.call("HELLO", "3", "AUTH", "default", PASSWORD);
        for (String key : KEYS) {
          client.call("ECHO", VALUE);
          lose(client, rival, key, VALUE);
        }
        leakAndAbort(sidecar, client, rival);
        assertThat(client.call("WATCH", KEYS.get(0), KEYS.get(1)))
            .startsWith("-CROSSSLOT")
            .doesNotContain(MARK);

        sidecar.awaitList("/api/conflicts", KEYS.size() + 1);
        patiently().until(() -> sidecar.request("/api/findings").contains("cross-slot"));
        patiently().until(() -> collector.spans("EXEC nil").size() == KEYS.size() + 1);
        for (String path : List.of("/api/conflicts", "/api/findings", "/metrics")) {
          outputs.add(sidecar.request(path));
        }
      }
      outputs.add(collector.requests().toString());
      outputs.add(String.join("\n", sidecar.log));
    }
    assertThat(outputs)
        .allSatisfy(
            output -> assertThat(output).contains("session:[redacted:").doesNotContain(MARK));
  }

  private static void leakAndAbort(Sidecar sidecar, RawClient client, RawClient rival) {
    double before = sidecar.metrics().sum("nilwatch_windows_released_total");
    client.call("WATCH", KEYS.get(0));
    patiently().until(() -> sidecar.metrics().sum("nilwatch_windows_released_total") > before);
    rival.call("SET", KEYS.get(0), VALUE);
    assertThat(Sidecar.write(client, "{" + KEYS.get(0) + "}other", VALUE)).isEqualTo("*-1\r\n");
  }
}
