package io.nilwatch.app;

import static io.nilwatch.Rig.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.Rig;
import io.nilwatch.fleet.Pods;
import io.nilwatch.kit.RawClient;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Turns on the page, in the API and in the report, over real sidecars and Redis. */
class TurnsPageTest {
  @AutoClose private static final Browser BROWSER = new Browser();

  @RegisterExtension final Pods pods = new Pods();

  @Test
  void turnsAreSuggestedWhereLoopsRaceAndNotWherePlainWritesOrOtherGuardsDo()
      throws InterruptedException {
    Rig rig = pods.servers.start();
    RawClient client = rig.connect();
    RawClient rival = rig.connect();
    for (int i = 0; i < 12; i++) {
      loseTo(client, "stock:1", () -> Rig.win(rival, "stock:1"));
      loseTo(
          client,
          "plain:1",
          () -> {
            Rig.win(rival, "plain:2");
            Rig.run(rival, "SET plain:1 v");
          });
      loseTo(
          client,
          "aside:1",
          () -> {
            Rig.run(rival, "WATCH lock");
            Rig.write(rival, "aside:1", "v");
          });
    }
    rig.awaitList("/api/conflicts", 36);
    assertThat(MainTest.run("report", "--admin", rig.admin()).out())
        .contains("--take-turns 'stock:*'", "--fleet-secret")
        .doesNotContain("'plain:*'", "'aside:*'");
    BROWSER.open("http://" + rig.admin() + "/");
    BROWSER.awaitText("#fixes", "--take-turns 'stock:*'");
    BROWSER.click("#fixes .copy");
    assertThat(BROWSER.pasteInto("#search-key")).isEqualTo("--take-turns 'stock:*'");

    BROWSER.click("#afresh");
    BROWSER.awaitText("#fixes", "since the fresh start");
    loseTo(client, "stock:1", () -> Rig.win(rival, "stock:1"));
    BROWSER.awaitText("#fixes", "Take turns", "1×");
  }

  @Test
  void turnsAreSuggestedWhereLoopsRaceAcrossSidecars() {
    Rig web = pods.start("web");
    RawClient rival = pods.start("worker").connect();
    RawClient client = web.connect();
    patiently()
        .untilAsserted(
            () -> {
              for (int i = 0; i < 4; i++) {
                loseTo(client, "plain:1", () -> Rig.run(rival, "SET plain:1 v"));
                loseTo(client, "stock:1", () -> Rig.win(rival, "stock:1"));
              }
              assertThat(MainTest.run("report", "--fleet", "--admin", web.admin()).out())
                  .contains("--take-turns 'stock:*'");
            });
    assertThat(web.get("/api/turns"))
        .contains("plain:*")
        .doesNotContain("'plain:*'", "--fleet-secret");
  }

  @Test
  void theMemberThatRacesWithoutTheFlagIsNamedAndAPlainWriterIsNot() {
    Rig web = pods.start("web", "--take-turns", "*");
    RawClient looping = pods.start("worker").connect();
    RawClient plain = pods.start("importer").connect();
    RawClient client = web.connect();

    BROWSER.open("http://" + web.admin() + "/");
    patiently()
        .untilAsserted(
            () -> {
              loseTo(client, "stock:1", () -> Rig.win(looping, "stock:1"));
              loseTo(client, "stock:1", () -> Rig.run(plain, "SET stock:1 v"));
              assertThat(BROWSER.text("#turns-card")).contains("is not given for it on worker-1.");
              assertThat(web.get("/api/summary?scope=fleet")).contains("importer-1\"]");
            });
    assertThat(BROWSER.text("#turns-card")).doesNotContain("importer");
  }

  private static void loseTo(RawClient client, String key, Runnable rival) {
    client.call("WATCH", key);
    rival.run();
    assertThat(Rig.write(client, key, "v")).isEqualTo(Rig.NIL);
  }

  @Test
  void aProxyWithNoClientsShowsTheFleetsHotKeyWithoutItsSecret() throws InterruptedException {
    Rig web = pods.start("web", "--take-turns", "*");
    Rig dashboard = pods.start("dashboard");
    RawClient client = web.connect();
    RawClient rival = web.connect();
    BROWSER.open("http://" + dashboard.admin() + "/");
    patiently()
        .untilAsserted(
            () -> {
              Rig.lose(client, rival, "session:9f8e7d", "v");
              Rig.lose(client, rival, "session:9f8e7d", "v");
              assertThat(BROWSER.text("#turns-card")).contains("session:[redacted:", "timed out");
              assertThat(BROWSER.find("#turns-card").isDisplayed()).isTrue();
              for (String json :
                  new String[] {web.get("/api/turns"), dashboard.get("/api/turns?scope=fleet")}) {
                assertThat(json).contains("\"key\":\"session:[redacted:").doesNotContain("9f8e7d");
              }
            });
    assertThat(MainTest.run("report", "--admin", web.admin()).out()).contains("Turns: ");
    assertThat(MainTest.run("report", "--admin", dashboard.admin()).out()).doesNotContain("Turns");

    BROWSER.open("http://" + dashboard.admin() + "/?scope=instance");
    BROWSER.awaitText("#verdict", "No guarded transaction");
    assertThat(BROWSER.find("#turns-card").isDisplayed()).isFalse();
  }
}
