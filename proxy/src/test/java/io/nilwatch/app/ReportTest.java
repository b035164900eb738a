package io.nilwatch.app;

import static io.nilwatch.Rig.lose;
import static io.nilwatch.Rig.patiently;
import static io.nilwatch.Rig.win;
import static io.nilwatch.app.MainTest.run;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.Gson;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.nilwatch.Rig;
import io.nilwatch.app.MainTest.Run;
import io.nilwatch.kit.Ports;
import io.nilwatch.kit.ProxyProcess;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.telemetry.Summary;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ReportTest {
  @AutoClose private static final RedisServer REDIS = RedisServer.start();

  @RegisterExtension final Rig rig = new Rig().borrowing(REDIS);

  @Test
  void saysWhenASidecarsCountsBeginLate() throws Exception {
    JsonObject summary =
        JsonParser.parseString(run("report", "--json", "--admin", rig.start().admin()).out())
            .getAsJsonObject();
    assertThat(SummaryText.of(new Gson().fromJson(summary, Summary.class), null))
        .doesNotContain("counts begin");

    summary.getAsJsonObject("range").addProperty("completeSince", "2999-01-01T00:00:00.500Z");

    assertThat(SummaryText.of(new Gson().fromJson(summary, Summary.class), null))
        .contains("A sidecar's counts begin at 2999-01-01T00:00:00Z.");
  }

  @Test
  void tellsWhatConflictsWhoWroteAndWhatToFix() throws Exception {
    rig.start("--report", "cross-slot");
    RawClient client = rig.connect();
    RawClient rival = rig.connect();
    rival.call("CLIENT", "SETNAME", "pricing");
    lose(client, rival, "cart:1\u001b[2J", "hunter2");
    win(client, "cart:1\u001b[2J");
    client.call("WATCH", "a", "b");
    client.call("UNWATCH");
    patiently().until(() -> rig.get("/api/summary").contains("\"explained\":1"));
    patiently().until(() -> rig.get("/api/findings").contains("cross-slot"));

    Run text = run("report", "--admin", rig.admin());
    assertThat(text.status()).isZero();
    assertThat(text.out())
        .contains("2 guarded transactions, 1 got nil (50.0%)", "cart:1\\x1b[2J")
        .contains("1 after SET by pricing (confirmed)", "cross-slot on ", "WATCH b")
        .contains("Hottest writers\n        1  pricing (SET on ")
        .doesNotContain("\u001b", "hunter2", "--fleet for all");

    Run json = run(Map.of("NILWATCH_ADMIN", rig.admin()), "report", "--json");
    Summary summary = new Gson().fromJson(json.out(), Summary.class);
    assertThat(summary.history().stream().mapToLong(Summary.Interval::conflicts).sum()).isOne();
    assertThat(summary.hotKeys().get(0).culprits().get(0).writer()).isEqualTo("pricing");
  }

  @Test
  void givesTheFixBeforeHealingAndListsWhatHealingLetThrough() throws Exception {
    rig.start("--release-after", "20ms", "--heal", "stock:*");
    RawClient pooled = rig.connect();
    RawClient rival = rig.connect();
    pooled.call("CLIENT", "SETNAME", "web");
    for (String key : List.of("basket:7", "stock:7")) {
      rig.linger(pooled, "WATCH " + key);
      rival.call("SET", key, "hunter2");
      Rig.write(pooled, "order:501", "hunter2");
    }
    patiently().until(() -> rig.get("/api/summary").contains("\"explained\":1"));
    patiently().until(() -> rig.get("/api/summary").contains("\"healed\":[{"));

    assertThat(run("report", "--admin", rig.admin()).out())
        .containsSubsequence(
            "Possible leaks",
            "\"web@",
            "UNWATCH after [WATCH basket:7]",
            "aborted [SET order:*]",
            "docs/leaks.md",
            "Let through by healing",
            "1  SET order:*",
            "stock:7")
        .doesNotContain("hunter2");
  }

  @Test
  void coversTheWholeRunOrTheRangeAskedForAndKeepsDatabasesApart() throws Exception {
    rig.start();
    RawClient client = rig.connect("SELECT 3");
    lose(client, rig.connect("SELECT 3"), "cart:1", "1");
    Rig.run(client, "WATCH k", "SET k 1", "UNWATCH");
    patiently().until(() -> rig.get("/api/findings").contains("write-in-window"));

    patiently()
        .untilAsserted(
            () ->
                assertThat(run("report", "--admin", rig.admin(), "--range", "1s").out())
                    .contains("0 got nil", "No findings.")
                    .doesNotContain("cart:1"));
    assertThat(run("report", "--admin", rig.admin()).out())
        .contains("1 got nil", "cart:1 in database 3", "write-in-window on k");
    assertThat(run("report", "--range", "5").err()).contains("--range: '5' is not all, or a time");
  }

  @Test
  void saysWhenRedisDoesNotAnswer() throws Exception {
    String warning = "Redis does not answer";
    assertThat(run("report", "--admin", rig.start().admin()).out()).doesNotContain(warning);
    try (ProxyProcess alone = ProxyProcess.startUnready(Ports.free())) {
      assertThat(run("report", "--admin", "127.0.0.1:" + alone.adminPort()).out())
          .startsWith(warning);
    }
  }

  @Test
  void saysWhenItCoversOneSidecarOfAFleet() throws Exception {
    rig.start("--fleet-secret", "0123456789abcdef0123456789abcdef");
    assertThat(run("report", "--admin", rig.admin()).out()).contains("Add --fleet for all");
  }

  @Test
  void hintsDoNotBuryTheRest() throws Exception {
    Rig.run(rig.start().connect(), "WATCH k", "SET k 1", "UNWATCH");
    patiently().until(() -> rig.get("/api/findings").contains("write-in-window"));
    JsonObject summary =
        JsonParser.parseString(run("report", "--json", "--admin", rig.admin()).out())
            .getAsJsonObject();
    List<JsonElement> findings = summary.getAsJsonArray("findings").asList();
    for (int times = 7; times > 0; times--) {
      JsonObject hint = findings.get(0).getAsJsonObject().deepCopy();
      hint.addProperty("severity", "hint");
      hint.addProperty("inRange", times);
      findings.add(0, hint);
    }
    assertThat(SummaryText.of(new Gson().fromJson(summary, Summary.class), null))
        .containsSubsequence("(mistake)", "7  write-in", "3  write-in", "2 more hints")
        .doesNotContain("2  write-in");
  }

  @Test
  void theEmptyKeyIsNamed() throws Exception {
    lose(rig.start().connect(), rig.connect(), "", "v");
    patiently().until(() -> rig.get("/api/summary").contains("\"explained\":1"));
    assertThat(run("report", "--admin", rig.admin()).out()).contains("1  (the empty key)");
  }

  @Test
  void aSecondAddressIsRefused() throws Exception {
    Run run = run("report", "--admin", "127.0.0.1:1", "--admin=127.0.0.1:2");
    assertThat(run.status()).isEqualTo(2);
    assertThat(run.err()).contains("report takes one --admin", "--fleet");
  }

  @Test
  void aWrongAddressGetsOneLine() throws Exception {
    String probes = "127.0.0.1:" + Ports.free();
    assertFails(probes, "nothing listens at " + probes);
    assertFails(REDIS.address(), "no HTTP answer at " + REDIS.address());
    rig.start("--probes", probes);
    assertFails(probes, "gave no summary (HTTP status 404)");
  }

  private static void assertFails(String admin, String message) throws InterruptedException {
    Run run = run("report", "--json", "--admin", admin);
    assertThat(run.status()).isEqualTo(1);
    assertThat(run.out()).isEmpty();
    assertThat(run.err()).hasLineCount(1).contains(message);
  }
}
