package io.nilwatch.app;

import static io.nilwatch.Rig.lose;
import static io.nilwatch.Rig.win;
import static io.nilwatch.Rig.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nilwatch.OrdinaryUse;
import io.nilwatch.Rig;
import io.nilwatch.kit.Ports;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.telemetry.Collector;
import java.io.IOException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;

/** The page in Chromium, over a real proxy and Redis. */
class PageTest {
  @AutoClose private static final RedisServer REDIS = RedisServer.start();
  @AutoClose private static final Browser BROWSER = new Browser();

  @RegisterExtension final Rig rig = new Rig().borrowing(REDIS);

  @Test
  void theEmptyPageTellsHowToMakeAConflictAndThatWorks() {
    open();
    BROWSER.awaitText("main", "Waiting for your application", REDIS.address());
    assertThat(BROWSER.find("#chart").isDisplayed()).isFalse();
    RawClient client = rig.connect();
    BROWSER.text("pre").lines().forEach(line -> client.call(line.split(" ")));
    BROWSER.awaitText("#verdict", "100% of guarded transactions got nil");
    BROWSER.awaitText("#conflicts", "nilwatch:try", "itself");
  }

  @Test
  void aConflictShowsItsKeyWriterTimelineAndTrace() throws IOException {
    Collector collector = rig.closing(new Collector());
    rig.exportingTo(collector);
    open("--trace-ui", "http://jaeger.example/ui/");
    RawClient client = named("checkout");
    RawClient rival = named("pricing");
    lose(client, rival, "cart:42", "hunter2");
    win(client, "cart:42");
    BROWSER.awaitText("#verdict", "50% of", "cart:*, after SET by pricing");
    BROWSER.awaitText("#hot", "cart:42", "SET by pricing");
    assertThat(BROWSER.find(".chart").getAccessibleName()).contains("1 of 2 guarded");
    Rig.patiently().until(() -> BROWSER.evaluate("document.querySelector('#conflicts a')") != null);

    BROWSER.find("#conflicts summary").click();
    assertThat(BROWSER.text(".timeline")).containsSubsequence("WATCH", "SET by pricing", "EXEC");
    assertThat(BROWSER.find("#conflicts a").getDomAttribute("href"))
        .isEqualTo(
            "http://jaeger.example/ui/trace/" + Collector.traceId(collector.awaitSpan("EXEC nil")));
    assertThat(BROWSER.text("body")).doesNotContain("hunter2");
  }

  @Test
  void aLeakShowsAsAWindowAFindingAndAdvice() {
    open("--release-after", "50ms");
    RawClient pooled = named("web");
    RawClient rival = rig.connect();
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

  @Test
  void whatHealingLetThroughIsListed() {
    open("--heal-at-once", "cart:*");
    RawClient pooled = named("web");
    BROWSER.awaitText("#connections", "web");
    assertThat(BROWSER.find("#healed-card").isDisplayed()).isFalse();
    pooled.call("WATCH", "cart:7");
    write(pooled, "order:501", "hunter2");
    BROWSER.awaitText("#healed", "cart:*", "SET order:*", "1×");
    BROWSER.find("#healed summary").click();
    assertThat(BROWSER.text("#healed")).contains("cart:7", "web").doesNotContain("hunter2");
  }

  @Test
  void hostileTextStaysTextAndNothingIsAskedOfAnotherHost() {
    String key = "\"><img src=//site.example/x onerror=alert(1)><script>alert(2)</script>";
    String name = "<img/src=x/onerror=alert(3)>" + "W".repeat(90);
    open("--report", "cross-slot");
    RawClient client = named(name);
    RawClient rival = named(name);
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
        .allMatch(url -> url.startsWith("http://" + rig.admin() + "/"));
    for (int width : new int[] {1280, 360}) {
      BROWSER.emulate(width, "light");
      assertThat((Long) BROWSER.evaluate("document.documentElement.scrollWidth"))
          .isLessThanOrEqualTo(width);
    }
    assertThatThrownBy(() -> BROWSER.evaluate("document.body.innerHTML = '<b>'"))
        .hasMessageContaining("TrustedHTML");
  }

  @Test
  void worksByKeyboardAndARefreshDisturbsNothing() {
    open("--report", "cross-slot");
    RawClient client = rig.connect();
    RawClient rival = rig.connect();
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
    rig.awaitList("/api/conflicts", 31);
    BROWSER.awaitRefresh();
    assertThat(BROWSER.focused()).isEqualTo(conflict);
    assertThat(BROWSER.text("#conflicts [open]")).contains("stock:1");

    BROWSER.press(Keys.SPACE, Keys.TAB);
    BROWSER.awaitText("#conflicts", "stock:2");
  }

  @Test
  void pauseHoldsThePageUntilResumed() {
    open();
    RawClient client = rig.connect();
    BROWSER.awaitText("#verdict", "waiting for a WATCH");
    BROWSER.press(Keys.TAB, Keys.ENTER);
    win(client, "k");
    BROWSER.awaitRefresh();
    assertThat(BROWSER.text("body")).contains("Paused", "waiting for a WATCH");
    BROWSER.press(Keys.ENTER);
    BROWSER.awaitText("#verdict", "No conflict in 1 guarded transaction");
  }

  @Test
  void saysWhenRedisOrTheProxyStopsAnsweringAndRecovers() {
    String admin = "127.0.0.1:" + Ports.free();
    open("--admin", admin, "--upstream", "127.0.0.1:" + Ports.free());
    BROWSER.awaitText("#alert", "Redis is not answering");
    rig.stopProxy();
    BROWSER.awaitText("#alert", "nilwatch is not answering", "What you see is from");
    rig.start("--admin", admin);
    BROWSER.awaitText(".bar", "Live", REDIS.address());
    Rig.patiently().until(() -> BROWSER.text("#alert").isEmpty());
  }

  @Test
  void followsTheColourSchemeAndRefusesAnotherSitesName() {
    open();
    String light = BROWSER.find("body").getCssValue("background-color");
    BROWSER.emulate(1280, "dark");
    assertThat(BROWSER.find("body").getCssValue("background-color")).isNotEqualTo(light);
    BROWSER.open("http://" + rig.admin().replace("127.0.0.1", "site.example") + "/api/summary");
    BROWSER.awaitText("body", "unknown Host");
  }

  private void open(String... flags) {
    rig.startUnready(flags);
    BROWSER.open("http://" + rig.admin() + "/");
  }

  private RawClient named(String name) {
    RawClient client = rig.connect();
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
