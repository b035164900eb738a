package io.nilwatch.app;

import static io.nilwatch.Rig.lose;
import static io.nilwatch.Rig.win;
import static io.nilwatch.Rig.write;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nilwatch.Rig;
import io.nilwatch.kit.Ports;
import io.nilwatch.kit.Programs;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.note.Notes;
import io.nilwatch.telemetry.Collector;
import java.io.IOException;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;

/** The page in Chromium, over a real proxy and Redis. */
class PageTest {
  @AutoClose private static final RedisServer REDIS = RedisServer.start();
  @AutoClose private static final Browser BROWSER = new Browser();

  @RegisterExtension final Rig rig = new Rig().borrowing(REDIS);

  @Test
  void theEmptyPageTellsHowToMakeAConflictAndThatIsNoMistake() {
    open();
    BROWSER.awaitText("main", "Waiting for your application", REDIS.address());
    assertThat(BROWSER.find("#chart").isDisplayed()).isFalse();
    String sample = BROWSER.text("pre");
    assertThat(sample).startsWith("redis-cli -h 127.0.0.1 -p " + rig.port());
    ProcessBuilder shell =
        new ProcessBuilder("sh", "-c", sample.replace("redis-cli", Programs.fetch("redis-cli")));
    // A stalled machine lets the key expire before it is watched.
    Rig.patiently()
        .until(
            () ->
                new String(shell.start().getInputStream().readAllBytes(), UTF_8)
                    .contains("QUEUED\n(nil)"));
    BROWSER.awaitText("#verdict", "of guarded transactions got nil");
    BROWSER.awaitText("#conflicts", "nilwatch:try", "the key's");
    assertThat(BROWSER.text("#fixes")).isEqualTo("No rule has found a mistake.");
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
    Rig.patiently()
        .until(() -> BROWSER.evaluate("document.querySelector('#conflicts [target]')") != null);

    BROWSER.click("#conflicts summary");
    assertThat(BROWSER.text(".timeline")).containsSubsequence("WATCH", "SET by pricing", "EXEC");
    assertThat(BROWSER.text("#conflicts .facts"))
        .containsPattern("Writer\\s+pricing · 127.0.0.1:\\d+");
    assertThat(BROWSER.find("#conflicts [target]").getDomAttribute("href"))
        .isEqualTo(
            "http://jaeger.example/ui/trace/" + Collector.traceId(collector.awaitSpan("EXEC nil")));
    assertThat(BROWSER.text("body")).doesNotContain("hunter2");
  }

  @Test
  void aLeakShowsAsAWindowAFindingAndAdvice() {
    open("--release-after", "50ms");
    RawClient pooled = named("web");
    RawClient rival = rig.connect();
    pooled.call("WATCH", "cart:7", "session:9f8e7d");
    BROWSER.awaitText("#connections", "web", "released", "cart:7", "session:[redacted:");
    BROWSER.awaitText("#fixes", "lingering-watch", "possible", "UNWATCH");
    rival.call("SET", "cart:7", "v");
    write(pooled, "other", "v");
    BROWSER.awaitText("#fixes", "Add an UNWATCH", "web@", "UNWATCH after [WATCH cart:7 ...]");
    assertThat(BROWSER.text("body")).doesNotContain("--heal");
    BROWSER.click("[data-key='advice cart:*'] summary");
    BROWSER.awaitText("#fixes [open]", "[SET other]", "docs/leaks.md", "--heal-at-once");
    assertThat((String) BROWSER.evaluate("document.body.outerHTML")).doesNotContain("9f8e7d");
  }

  @Test
  @EnabledIfSystemProperty(named = "nilwatch.long", matches = "true")
  void theRowUnderThePointerStaysAndNoCardScrolls() {
    open("--report", "cross-slot");
    RawClient client = rig.connect();
    RawClient rival = rig.connect();
    lose(client, rival, "first", "v");
    BROWSER.awaitText("#conflicts", "first");
    BROWSER.pointAt("#conflicts summary");
    BROWSER.awaitCount("#conflicts-card.held", 1);
    double top = BROWSER.edge("#conflicts summary", "top");
    lose(client, rival, "second", "v");
    for (char name = 'g'; name < 'q'; name++) {
      mixSlots(client, "mixed" + name, 1);
    }
    BROWSER.awaitText("#fixes", "Show all 1");
    assertThat(BROWSER.text("#conflicts")).doesNotContain("second");
    assertThat(BROWSER.edge("#conflicts summary", "top")).isBetween(top - 1, top + 1);
    BROWSER.moveMouse(0, 0);
    BROWSER.awaitText("#conflicts summary", "second");

    assertThat(BROWSER.count("#fixes details")).isEqualTo(8);
    BROWSER.click("#fixes .pager a");
    BROWSER.awaitCount("#fixes [data-key^=cross-slot]", 10);
    String scrolls = "box => /auto|scroll/.test(getComputedStyle(box).overflowY)";
    assertThat(BROWSER.evaluate("[...document.querySelectorAll('main *')].some(" + scrolls + ")"))
        .isEqualTo(false);
  }

  @Test
  void aLeaksTimelineStartsAtTheLeakedWatch() {
    open("--release-after", "50ms");
    RawClient pooled = named("web");
    rig.linger(pooled, "WATCH cart:7");
    named("billing").call("SET", "cart:7", "v");
    pooled.call("WATCH", "order:1");
    write(pooled, "order:1", "v");
    BROWSER.click("#conflicts summary");
    assertThat(BROWSER.text(".timeline"))
        .containsSubsequence(
            "0 ms", "WATCH cart:7, left open", "SET by billing", "WATCH of this attempt", "EXEC")
        .doesNotContain("−", "-");
  }

  @Test
  void aLeakIsOnTopOfThirtyBusyConnections() {
    open("--release-after", "50ms");
    for (int i = 0; i < 30; i++) {
      win(rig.connect(), "k");
    }
    rig.connect("WATCH cart:7");
    BROWSER.awaitText("#connections tbody tr", "unnamed 127.0.0.1:", "released", "cart:7");
    BROWSER.awaitText("#connection-count", "31 open; the 25 with the oldest watches");
  }

  @Test
  void aConnectionThatClosesBetweenTwoAnswersIsNotSaidToBeLeftOut() {
    open();
    named("web");
    BROWSER.awaitText("#connections", "web");
    BROWSER.editAnswers("api/summary", "answer.totals.openConnections++");
    BROWSER.awaitRefresh();
    assertThat(BROWSER.text("#connection-count")).isEqualTo("1 open");
  }

  @Test
  void aWatchThatHealingCoversIsNotSaidToAbort() {
    open("--release-after", "50ms", "--heal", "cart:*");
    rig.connect("CLIENT SETNAME healed", "WATCH cart:7");
    BROWSER.awaitText("#connections", "released", "Healing drops it");
    assertThat(BROWSER.text("#connections")).doesNotContain("next EXEC");
    rig.connect("WATCH order:7");
    BROWSER.awaitText("#connections", "still guards the next EXEC");
  }

  @Test
  void longKeysAndNamesAreWholeAtEachWidthAndTagsAreLegible() {
    String key = "tenant:acme-industries:order:3f2b8c1e-7a4d-4e9b-b1c2-5d6e7f8a9b0c:line-items:v2";
    open("--release-after", "50ms");
    RawClient client = named("checkout-api-canary-7d9f8b6c5d-x2k4q.production.svc");
    lose(client, client, key, "v");
    client.call("MULTI");
    client.call("WATCH", key);
    client.call("DISCARD");
    Rig.run(client, "WATCH " + key + " " + key + "1 " + key + "2 " + key + "3");
    BROWSER.awaitText("#connections", key, "released", "and 1 more", "for ");
    BROWSER.awaitText("#fixes", "mistake", "possible");
    BROWSER.awaitText("#hot", key);
    BROWSER.click("#conflicts summary");
    BROWSER.click("#fixes summary");
    for (int width : new int[] {1280, 800, 360}) {
      BROWSER.emulate(width, width == 800 ? "dark" : "light");
      assertThat(BROWSER.cutText()).as("cut at %s", width).isEmpty();
      assertThat(BROWSER.lowestContrast(".tag, .note, h3, a")).isGreaterThan(4.5);
    }
  }

  @Test
  void timesHaveTheirDateAndTheReadersZone() {
    BROWSER.emulateZone("Asia/Kolkata");
    open();
    lose(rig.connect(), rig.connect(), "k", "v");
    Instant time = Instant.parse(rig.lastConflict().get("time").getAsString());
    BROWSER.click("#conflicts summary");
    String local =
        DateTimeFormatter.ofPattern("yyyy, HH:mm:ss", Locale.ROOT)
            .format(time.atOffset(ZoneOffset.of("+05:30")));
    assertThat(BROWSER.text(".facts")).containsPattern("\\d+ \\w+ " + local + " UTC\\+5:30");
    assertThat(BROWSER.text(".titles")).contains("UTC+5:30");
  }

  @Test
  void whatHealingLetThroughIsListed() {
    open("--heal-at-once", "cart:*");
    RawClient pooled = named("web");
    BROWSER.awaitText("#connections", "web");
    assertThat(BROWSER.find("#healed-card").isDisplayed()).isFalse();
    pooled.call("WATCH", "cart:7");
    write(pooled, "order:501", "hunter2");
    BROWSER.awaitText("#healed", "cart:*", "SET order:*", "1 transaction");
    BROWSER.click("#healed summary");
    assertThat(BROWSER.text("#healed")).contains("cart:7", "web").doesNotContain("hunter2");
  }

  @Test
  void aRescueAndItsFindingNameTheLeaksLine() throws InterruptedException {
    open();
    RawClient pooled = Notes.probe(rig.connect());
    Notes.call(pooled, "t1 c1 l1 add:42", "WATCH cart:1", "MULTI", "SET cart:1 v", "EXEC");
    Notes.call(pooled, "t2 c2 l2 add:42", "WATCH cart:2");
    Rig.run(rig.connect(), "SET cart:2 v");
    assertThat(Notes.call(pooled, "t3 c3 l3 buy:7", "MULTI", "SET order:1 v", "EXEC"))
        .isEqualTo(Rig.COMMITTED);
    Notes.call(pooled, "t4 c4 l4 remove:60", "WATCH cart:3");
    Rig.run(rig.connect(), "SET cart:3 v");
    assertThat(Notes.call(pooled, "t5 c5 l5 buy:7", "MULTI", "SET order:2 v", "EXEC"))
        .isEqualTo(Rig.NIL);

    String rescue = "watch left behind at Shop.java:42 was dropped for SET order:*";
    BROWSER.awaitText("#rescued", rescue, "1 transaction");
    BROWSER.awaitText(".verdict", "1 transaction rescued from a leak", "Shop.java:42");
    assertThat(BROWSER.find("#healed-card").isDisplayed()).isFalse();
    BROWSER.awaitText("[data-key^='lingering-watch cart:* Shop.java:42']", "Shop.java:42");
    BROWSER.awaitText("[data-key^='lingering-watch cart:* Shop.java:60']", "Shop.java:60");
    BROWSER.awaitText("#conflicts", "left behind at Shop.java:60", "Shop.java:7");
    rig.awaitLogged("a watch left behind at \"Shop.java:42\" was dropped for");
    rig.awaitLogged("Shop.java:7 lost through a watch left behind at Shop.java:60");
    assertThat(MainTest.run("report", "--admin", rig.admin()).out())
        .contains("rescued: 1", "Rescued from a leak", rescue, "Shop.java:60 shop.Shop.remove")
        .doesNotContain("Let through by healing");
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
    client.call("UNWATCH");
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

    tabTo("#grouping input");
    BROWSER.press(Keys.ARROW_RIGHT);
    BROWSER.awaitText("#hot", "stock:*");
    tabTo("#fixes details:nth-child(2) summary");
    BROWSER.press(Keys.ENTER);
    WebElement finding = BROWSER.focused();
    assertThat(finding.getText()).contains("second");
    mixSlots(client, "second", 2);
    BROWSER.awaitText("#fixes details:first-child[open]", "second", "3×");
    assertThat(BROWSER.focused()).isEqualTo(finding);

    tabTo("#conflicts summary");
    BROWSER.press(Keys.SPACE);
    WebElement conflict = BROWSER.focused();
    for (int i = 0; i < 30; i++) {
      lose(client, rival, "stock:2", "v");
    }
    rig.awaitList("/api/conflicts", 31);
    BROWSER.awaitRefresh();
    assertThat(BROWSER.focused()).isEqualTo(conflict);
    assertThat(BROWSER.text("#conflicts [open]")).contains("stock:1");

    BROWSER.press(Keys.SPACE);
    BROWSER.click("#search-key");
    BROWSER.press("half typ");
    BROWSER.awaitText("#conflicts", "stock:2");
    BROWSER.press("ed");
    assertThat(BROWSER.focused().getDomProperty("value")).isEqualTo("half typed");

    BROWSER.evaluate("getSelection().selectAllChildren(document.querySelector('.key code'))");
    for (int i = 0; i < 20; i++) {
      lose(client, rival, "stock:3", "v");
    }
    BROWSER.awaitText("#hot", "51");
    assertThat(BROWSER.evaluate("String(getSelection())")).isEqualTo("stock:2");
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
    BROWSER.evaluate("Date.now = ((now) => () => now + 20 * 60_000)(Date.now())");
    BROWSER.awaitText("#as-of", "20 min ago");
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
  void aRestartReplacesTheConflictsEvenWithARowOpen() {
    String admin = "127.0.0.1:" + Ports.free();
    open("--admin", admin);
    lose(rig.connect(), rig.connect(), "before", "v");
    BROWSER.click("#conflicts summary");
    BROWSER.awaitCount("#conflicts-card.held", 1);
    rig.stopProxy();
    rig.start("--admin", admin);
    lose(rig.connect(), rig.connect(), "after", "v");
    BROWSER.awaitText("#conflicts", "after");
    assertThat(BROWSER.text("#conflicts")).doesNotContain("before", "no longer kept");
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

  private static void tabTo(String selector) {
    for (int i = 0; i < 30 && BROWSER.count(selector + ":focus") == 0; i++) {
      BROWSER.press(Keys.TAB);
    }
    assertThat(BROWSER.count(selector + ":focus")).as(selector).isOne();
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
