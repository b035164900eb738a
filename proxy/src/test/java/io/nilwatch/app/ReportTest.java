package io.nilwatch.app;

import static io.nilwatch.app.MainTest.run;
import static io.nilwatch.app.Sidecar.lose;
import static io.nilwatch.app.Sidecar.patiently;
import static io.nilwatch.app.Sidecar.win;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.Gson;
import io.nilwatch.OrdinaryUse;
import io.nilwatch.app.MainTest.Run;
import io.nilwatch.kit.Ports;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.telemetry.Summary;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ReportTest {
  @AutoClose private static final RedisServer REDIS = RedisServer.start();

  @Test
  void tellsWhatConflictsWhoWroteAndWhatToFix() throws Exception {
    try (Sidecar sidecar = new Sidecar(REDIS.address(), Map.of(), "--report", "cross-slot");
        RawClient client = sidecar.connect();
        RawClient rival = sidecar.connect()) {
      rival.call("CLIENT", "SETNAME", "pricing");
      lose(client, rival, "cart:1\u001b[2J", "hunter2");
      win(client, "cart:1\u001b[2J");
      client.call("WATCH", "a", "b");
      patiently().until(() -> sidecar.request("/api/summary").contains("\"explained\":1"));
      patiently().until(() -> sidecar.request("/api/findings").contains("cross-slot"));

      Run text = run("report", "--admin", sidecar.admin());
      assertThat(text.status()).isZero();
      assertThat(text.out())
          .contains("2 guarded transactions, 1 got nil (50.0%)", "cart:1\\x1b[2J")
          .contains("1 after SET by pricing", "cross-slot on ", "WATCH b")
          .doesNotContain("\u001b", "hunter2");

      Run json = run(Map.of("NILWATCH_ADMIN", sidecar.admin()), "report", "--json");
      Summary summary = new Gson().fromJson(json.out(), Summary.class);
      assertThat(summary.history().stream().mapToLong(Summary.Interval::conflicts).sum()).isOne();
      assertThat(summary.hotKeys().get(0).culprits().get(0).writer()).isEqualTo("pricing");
    }
  }

  @Test
  void givesTheFixBeforeAFlagAndListsWhatHealingLetThrough() throws Exception {
    try (Sidecar sidecar =
            new Sidecar(REDIS.address(), Map.of(), "--release-after", "20ms", "--heal", "stock:*");
        RawClient pooled = sidecar.connect();
        RawClient rival = sidecar.connect()) {
      pooled.call("CLIENT", "SETNAME", "web");
      OrdinaryUse.of(pooled, "basket:");
      for (String key : List.of("basket:7", "stock:7")) {
        sidecar.leak(pooled, key);
        rival.call("SET", key, "hunter2");
        Sidecar.write(pooled, "order:501", "hunter2");
      }
      patiently().until(() -> sidecar.request("/api/summary").contains("\"explained\":1"));
      patiently().until(() -> sidecar.request("/api/summary").contains("\"healed\":[{"));

      assertThat(run("report", "--admin", sidecar.admin()).out())
          .containsSubsequence(
              "Heal advice",
              "\"web@",
              "UNWATCH after [WATCH basket:7]",
              "--heal 'basket:*'",
              "an update is lost",
              "1 time: SET order:*",
              "Let through by healing",
              "1  SET order:*",
              "stock:7")
          .doesNotContain("hunter2");
    }
  }

  @Test
  void aWrongAddressGetsOneLine() throws Exception {
    String probes = "127.0.0.1:" + Ports.free();
    assertFails(probes, "nothing listens at " + probes);
    assertFails(REDIS.address(), "no HTTP answer at " + REDIS.address());
    try (Sidecar sidecar = new Sidecar(REDIS.address(), Map.of(), "--probes", probes)) {
      assertFails(probes, "gave no summary (HTTP status 404)");
    }
  }

  private static void assertFails(String admin, String message) throws InterruptedException {
    Run run = run("report", "--json", "--admin", admin);
    assertThat(run.status()).isEqualTo(1);
    assertThat(run.out()).isEmpty();
    assertThat(run.err()).hasLineCount(1).contains(message);
  }
}
