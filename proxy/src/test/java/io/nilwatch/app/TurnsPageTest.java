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
