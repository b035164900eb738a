package io.nilwatch.app;

import static io.nilwatch.app.Sidecar.lose;
import static io.nilwatch.app.Sidecar.win;
import static io.nilwatch.app.Sidecar.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nilwatch.OrdinaryUse;
import io.nilwatch.kit.Ports;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.telemetry.Collector;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;

/** The page in Chromium, over a real proxy and Redis. */
class PageTest {
  @AutoClose private static final RedisServer REDIS = RedisServer.start();
  @AutoClose private static final Browser BROWSER = new Browser();

  @Test
  void theEmptyPageTellsHowToMakeAConflictAndThatWorks() throws IOException {
    try (Sidecar sidecar = open(Map.of())) {
      BROWSER.awaitText("main", "Waiting for your application", REDIS.address());
      assertThat(BROWSER.find("#chart").isDisplayed()).isFalse();
      try (RawClient client = sidecar.connect()) {
        BROWSER.text("pre").lines().forEach(line -> client.call(line.split(" ")));
      }
      BROWSER.awaitText("#verdict", "100% of guarded transactions got nil");
      BROWSER.awaitText("#conflicts", "nilwatch:try", "itself");
    }
  }

  @Test
  void aConflictShowsItsKeyWriterTimelineAndTrace() throws IOException {
    try (Collector collector = new Collector();
        Sidecar sidecar = open(collector.environment(), "--trace-ui", "http://jaeger.example/ui/");
        RawClient client = named(sidecar, "checkout");
        RawClient rival = named(sidecar, "pricing")) {
      lose(client, rival, "cart:42", "hunter2");
      win(client, "cart:42");
      BROWSER.awaitText("#verdict", "50% of", "cart:*, after SET by pricing");
      BROWSER.awaitText("#hot", "cart:42", "SET by pricing");
      assertThat(BROWSER.find(".chart").getAccessibleName()).contains("1 of 2 guarded");
      Sidecar.patiently()
          .until(() -> BROWSER.evaluate("document.querySelector('#conflicts a')") != null);

      BROWSER.find("#conflicts summary").click();
      assertThat(BROWSER.text(".timeline")).containsSubsequence("WATCH", "SET by pricing", "EXEC");
      assertThat(BROWSER.find("#conflicts a").getDomAttribute("href"))
          .isEqualTo(
              "http://jaeger.example/ui/trace/"
                  + Collector.traceId(collector.awaitSpan("EXEC nil")));
      assertThat(BROWSER.text("body")).doesNotContain("hunter2");
    }
  }

  @Test
  void aLeakShowsAsAWindowAFindingAndAdvice() throws IOException {
    try (Sidecar sidecar = open(Map.of(), "--release-after", "50ms");
        RawClient pooled = named(sidecar, "web");
        RawClient rival = sidecar.connect()) {
      OrdinaryUse.of(pooled, "cart:");
      OrdinaryUse.of(pooled, "session:");
      pooled.call("WATCH", "cart:7", "session:9f8e7d");
      BROWSER.awaitText("#connections", "web", "released", "cart:7", "session:[redacted:");
      BROWSER.awaitText("#fixes", "lingering-watch", "possible", "UNWATCH");
      rival.call("SET", "cart:7", "v");
      write(pooled, "other", "v");
      BROWSER.awaitText("#fixes", "Heal advice", "web@", "UNWATCH after [WATCH cart:7 ...]");
      assertThat(BROWSER.text("body")).doesNotContain("--heal");
      BROWSER.find("[data-key='advice cart:*'] summary").click();
      BROWSER.awaitText("#fixes [open]", "an update is lost", "1× SET other", "--heal 'cart:*'");
      assertThat((String) BROWSER.evaluate("document.body.outerHTML")).doesNotContain("9f8e7d");
    }
  }

  @Test
  void whatHealingLetThroughIsListed() throws IOException {
    try (Sidecar sidecar = open(Map.of(), "--heal-at-once", "cart:*");
        RawClient pooled = named(sidecar, "web")) {
      BROWSER.awaitText("#connections", "web");
      assertThat(BROWSER.find("#healed-card").isDisplayed()).isFalse();
      pooled.call("WATCH", "cart:7");
      write(pooled, "order:501", "hunter2");
      BROWSER.awaitText("#healed", "cart:*", "SET order:*", "1×");
      BROWSER.find("#healed summary").click();
      assertThat(BROWSER.text("#healed")).contains("cart:7", "web").doesNotContain("hunter2");
    }
  }

  @Test
  void hostileTextStaysTextAndNothingIsAskedOfAnotherHost() throws IOException {
    String key = "\"><img src=//site.example/x onerror=alert(1)><script>alert(2)</script>";
    String name = "<img/src=x/onerror=alert(3)>" + "W".repeat(90);
    try (Sidecar sidecar = open(Map.of(), "--report", "cross-slot");
        RawClient client = named(sidecar, name);
        RawClient rival = named(sidecar, name)) {
      lose(client, rival, key, "v");
      client.call("WATCH", key, "W".repeat(5000));
      for (String section : new String[] {"#hot", "#conflicts", "#connections"}) {
        BROWSER.awaitText(section, key, name);
      }
      BROWSER.awaitText("#fixes", "cross-slot");
      BROWSER.evaluate("document.querySelectorAll('details').forEach(row => row.open = true)");
      BROWSER.awaitText("#fixes", key, name);

      assertThat(BROWSER.evaluate("document.querySelectorAll('main :is(img, script)').length"))
          .isEqualTo(0L);
      assertThat(BROWSER.console()).isEmpty();
      assertThat(BROWSER.requests())
          .isNotEmpty()
          .allMatch(url -> url.startsWith("http://" + sidecar.admin() + "/"));
      for (int width : new int[] {1280, 360}) {
        BROWSER.emulate(width, "light");
        assertThat((Long) BROWSER.evaluate("document.documentElement.scrollWidth"))
            .isLessThanOrEqualTo(width);
      }
      assertThatThrownBy(() -> BROWSER.evaluate("document.body.innerHTML = '<b>'"))
          .hasMessageContaining("TrustedHTML");
    }
  }

  @Test
  void worksByKeyboardAndARefreshDisturbsNothing() throws IOException {
    try (Sidecar sidecar = open(Map.of(), "--report", "cross-slot");
        RawClient client = sidecar.connect();
        RawClient rival = sidecar.connect()) {
      mixSlots(client, "first", 2);
      mixSlots(client, "second", 1);
      lose(client, rival, "stock:1", "v");
      BROWSER.awaitText("#conflicts", "stock:1");
      BROWSER.awaitText("#fixes", "first", "second");

      BROWSER.press(Keys.TAB, Keys.TAB, Keys.ARROW_RIGHT);
      BROWSER.awaitText("#hot", "stock:*");
      BROWSER.press(Keys.TAB, Keys.TAB, Keys.ENTER);
      WebElement finding = BROWSER.focused();
      assertThat(finding.getText()).contains("second");
      mixSlots(client, "second", 2);
      BROWSER.awaitText("#fixes details:first-child[open]", "second", "3×");
      assertThat(BROWSER.focused()).isEqualTo(finding);

      BROWSER.press(Keys.TAB, Keys.TAB, Keys.SPACE);
      WebElement conflict = BROWSER.focused();
      for (int i = 0; i < 30; i++) {
        lose(client, rival, "stock:2", "v");
      }
      sidecar.awaitList("/api/conflicts", 31);
      BROWSER.awaitRefresh();
      assertThat(BROWSER.focused()).isEqualTo(conflict);
      assertThat(BROWSER.text("#conflicts [open]")).contains("stock:1");

      BROWSER.press(Keys.SPACE, Keys.TAB);
      BROWSER.awaitText("#conflicts", "stock:2");
    }
  }

  @Test
  void pauseHoldsThePageUntilResumed() throws IOException {
    try (Sidecar sidecar = open(Map.of());
        RawClient client = sidecar.connect()) {
      BROWSER.awaitText("#verdict", "waiting for a WATCH");
      BROWSER.press(Keys.TAB, Keys.ENTER);
      win(client, "k");
      BROWSER.awaitRefresh();
      assertThat(BROWSER.text("body")).contains("Paused", "waiting for a WATCH");
      BROWSER.press(Keys.ENTER);
      BROWSER.awaitText("#verdict", "No conflict in 1 guarded transaction");
    }
  }

  @Test
  void saysWhenRedisOrTheProxyStopsAnsweringAndRecovers() throws IOException {
    String admin = "127.0.0.1:" + Ports.free();
    try (Sidecar sidecar =
        open(Map.of(), "--admin", admin, "--upstream", "127.0.0.1:" + Ports.free())) {
      BROWSER.awaitText("#alert", "Redis is not answering");
    }
    BROWSER.awaitText("#alert", "nilwatch is not answering", "What you see is from");
    try (Sidecar sidecar = new Sidecar(REDIS.address(), Map.of(), "--admin", admin)) {
      BROWSER.awaitText(".bar", "Live", REDIS.address());
      Sidecar.patiently().until(() -> BROWSER.text("#alert").isEmpty());
    }
  }

  @Test
  void followsTheColourSchemeAndRefusesAnotherSitesName() throws IOException {
    try (Sidecar sidecar = open(Map.of())) {
      String light = BROWSER.find("body").getCssValue("background-color");
      BROWSER.emulate(1280, "dark");
      assertThat(BROWSER.find("body").getCssValue("background-color")).isNotEqualTo(light);
      BROWSER.open(
          "http://" + sidecar.admin().replace("127.0.0.1", "site.example") + "/api/summary");
      BROWSER.awaitText("body", "unknown Host");
    }
  }

  private static Sidecar open(Map<String, String> environment, String... flags) throws IOException {
    Sidecar sidecar = new Sidecar(REDIS.address(), environment, flags);
    BROWSER.open("http://" + sidecar.admin() + "/");
    return sidecar;
  }

  private static RawClient named(Sidecar sidecar, String name) {
    RawClient client = sidecar.connect();
    assertThat(client.text("CLIENT", "SETNAME", name)).isEqualTo("OK");
    return client;
  }

  private static void mixSlots(RawClient client, String prefix, int times) {
    for (int i = 0; i < times; i++) {
      client.call("WATCH", prefix + ":1", prefix + ":2");
      client.call("UNWATCH");
    }
  }
}
