package io.nilwatch.app;

import static io.nilwatch.Rig.lose;
import static io.nilwatch.Rig.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.Rig;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.telemetry.Collector;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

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

  @RegisterExtension final Rig rig = new Rig();

  @Test
  void noValuePasswordOrSecretKeyIsInAnyOutput() throws IOException {
    List<String> outputs = new ArrayList<>();
    Collector collector = rig.closing(new Collector());
    rig.on(RedisServer.start("--requirepass", PASSWORD)).exportingTo(collector);
    String upstream = "redis://:" + PASSWORD + "@" + rig.redis().address();
    rig.start(
        "--upstream",
        upstream,
        "--redact=invite:*",
        "--release-after",
        "100ms",
        "--enforce=cross-slot");
    RawClient client = rig.connect();
    RawClient rival = rig.connect();
    client.call("AUTH", "wrong" + MARK);
    client.call("AUTH", PASSWORD);
    rival.call("HELLO", "3", "AUTH", "default", PASSWORD);
    for (String key : KEYS) {
      client.call("ECHO", VALUE);
      lose(client, rival, key, VALUE);
    }
    rig.linger(client, "WATCH " + KEYS.get(0));
    rival.call("SET", KEYS.get(0), VALUE);
    assertThat(Rig.write(client, "{" + KEYS.get(0) + "}other", VALUE)).isEqualTo(Rig.NIL);
    assertThat(client.call("WATCH", KEYS.get(0), KEYS.get(1)))
        .startsWith("-CROSSSLOT")
        .doesNotContain(MARK);

    rig.awaitList("/api/conflicts", KEYS.size() + 1);
    patiently().until(() -> rig.get("/api/findings").contains("cross-slot"));
    patiently().until(() -> collector.spans("EXEC nil").size() == KEYS.size() + 1);
    for (String path : List.of("/api/conflicts", "/api/findings")) {
      outputs.add(rig.get(path));
    }
    outputs.add(rig.metrics().text());
    rig.stopProxy();
    outputs.add(collector.requests().toString());
    outputs.add(String.join("\n", rig.log));
    assertThat(outputs)
        .allSatisfy(
            output -> assertThat(output).contains("session:[redacted:").doesNotContain(MARK));
  }
}
