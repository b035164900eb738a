package io.nilwatch.app;

import static io.nilwatch.Rig.lose;
import static io.nilwatch.Rig.patiently;
import static io.nilwatch.Rig.win;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.Rig;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.openqa.selenium.Keys;

/** The page's verdict, search, time range and links in Chromium, over a real proxy and Redis. */
class SearchPageTest {
  private static final String ROWS = "#conflicts details";

  @AutoClose private static final RedisServer REDIS = RedisServer.start();
  @AutoClose private static final Browser BROWSER = new Browser();

  @RegisterExtension final Rig rig = new Rig().borrowing(REDIS).unmonitored();

  private RawClient client;
  private RawClient rival;

  @BeforeEach
  void connect() {
    rig.start();
    client = rig.connect("CLIENT SETNAME checkout");
    rival = rig.connect("CLIENT SETNAME pricing");
  }

  @Test
  void twoConflictsAmongHundredsAreFoundAndTheLinkShowsThem() {
    loseOften("cart:42", 2);
    for (int i = 0; i < 297; i++) {
      lose(client, rival, "order:" + i, "v");
    }
    win(client, "order:1");
    open("");
    BROWSER.awaitText("#verdict", "99.7% of", "ran under a WATCH", "a lower bound", "left open");
    BROWSER.awaitText("#conflicts", "order:296");
    search("key", "cart:42");
    BROWSER.awaitCount(ROWS, 2);
    BROWSER.click(ROWS + ":last-of-type summary");
    patiently().until(() -> BROWSER.address().contains("?key=cart:42&conflict="));
    String link = BROWSER.address();

    BROWSER.back();
    BROWSER.awaitText("#conflicts", "order:296");
    assertThat(typed("key")).isEmpty();

    BROWSER.open(link);
    BROWSER.awaitText(ROWS + ":last-of-type[open]", "cart:42");
    assertThat(BROWSER.count(ROWS)).isEqualTo(2);
    assertThat(typed("key")).isEqualTo("cart:42");
  }

  @Test
  void aPageAndAnOpenRowStayTheSameWhileConflictsArrive() {
    for (int i = 0; i < 20; i++) {
      lose(client, rival, "order:" + i, "v");
    }
    open("");
    BROWSER.awaitText(ROWS, "order:19");
    BROWSER.click(ROWS + " summary");
    patiently().until(() -> BROWSER.address().contains("conflict="));
    String row = BROWSER.address();
    BROWSER.click(".pager [data-key=older]");
    BROWSER.awaitCount(ROWS, 5);
    loseOften("stock:1", 20);
    rig.awaitList("/api/conflicts", 40);

    BROWSER.open(BROWSER.address());
    BROWSER.awaitText(ROWS, "order:4");
    BROWSER.click(".pager [data-key=newest]");
    BROWSER.awaitText(ROWS, "stock:1");
    BROWSER.open(row);
    BROWSER.awaitText(ROWS + "[open]", "order:19");
    open("?conflict=0-0");
    BROWSER.awaitText("#conflicts", "no longer kept", "stock:1");
  }

  @Test
  void eachFieldNarrowsTheList() {
    RawClient worker = rig.connect("CLIENT SETNAME worker");
    lose(client, rival, "cart:1", "v");
    lose(worker, rival, "stock:1", "v");
    lose(client, worker, "stock:2", "v");
    lose(client, client, "stock:3", "v");
    open("");
    for (List<String> wanted :
        List.of(
            List.of("pattern", "c*", "cart:1"),
            List.of("client", "work*", "stock:1"),
            List.of("writer", "worker", "stock:2"),
            List.of("cause", "Own", "stock:3"))) {
      BROWSER.awaitCount(ROWS, 4);
      search(wanted.get(0), wanted.get(1));
      BROWSER.awaitCount(ROWS, 1);
      assertThat(BROWSER.text(ROWS)).contains(wanted.get(2));
      BROWSER.click("#narrowing a");
    }
  }

  @Test
  void aSecretKeyIsFoundByItsRealNameWhichNoLinkHolds() {
    lose(client, rival, "session:other1", "v");
    open("");
    BROWSER.awaitCount(ROWS, 1);
    search("key", "session:9f8e7d");
    BROWSER.awaitText(
        "#conflicts", "No conflict matches", "complete since", "stays out of the link");
    BROWSER.click("#range label");
    assertThat(BROWSER.address()).contains("range=1m").doesNotContain("9f8e7d");
    assertThat((String) BROWSER.evaluate("document.body.outerHTML")).doesNotContain("9f8e7d");

    lose(client, rival, "session:9f8e7d", "v");
    BROWSER.awaitCount(ROWS, 1);
    String redacted = rig.lastConflict().get("key").getAsString();
    assertThat(typed("key")).isEqualTo(redacted);
    assertThat(BROWSER.address()).contains("redacted").doesNotContain("9f8e7d");
    BROWSER.open(BROWSER.address());
    BROWSER.awaitText(ROWS, redacted);
    assertThat(BROWSER.count(ROWS)).isOne();

    search("key", "session:*");
    BROWSER.awaitCount(ROWS, 2);
    assertThat(BROWSER.address()).endsWith("key=session:*");

    search("key", "*\\[redacted*");
    patiently().until(() -> BROWSER.address().endsWith("key=*%5C%5Bredacted*"));
    assertThat(BROWSER.count(ROWS)).isEqualTo(2);
  }

  @Test
  void hottestRowsAndFindingsLeadToTheirConflictsAndDatabasesStayApart() {
    loseOften("stock:[7]", 2);
    RawClient other = rig.connect("SELECT 3", "CLIENT SETNAME importer");
    for (int i = 0; i < 3; i++) {
      lose(other, other, "stock:[7]", "v");
    }
    lose(client, client, "cart:1", "v");
    rig.awaitList("/api/conflicts", 6);
    open("");
    BROWSER.awaitCount(ROWS, 6);
    BROWSER.awaitText("#hot li", "stock:[7]", "db 3", "importer");
    BROWSER.click("#hot li:nth-child(2) a");
    BROWSER.awaitCount(ROWS, 2);
    BROWSER.click("#narrowing [data-key=database]");
    BROWSER.awaitCount(ROWS, 5);
    BROWSER.click("#hot a");
    BROWSER.awaitText("#narrowing", "database 3");
    search("key", "cart:1");
    BROWSER.awaitText(ROWS, "cart:1");
    assertThat(BROWSER.text("#narrowing")).isEqualTo("Clear");

    BROWSER.click("#grouping label:has([value=writers])");
    BROWSER.awaitText("#hot li .name", "importer");
    BROWSER.click("#hot a");
    BROWSER.awaitCount(ROWS, 3);

    BROWSER.click("[data-key='write-in-window cart:*'] summary");
    BROWSER.click("#fixes [open] a");
    BROWSER.awaitCount(ROWS, 1);
    assertThat(BROWSER.text(ROWS)).contains("cart:1");
  }

  @Test
  void aWriterThatIsRareOnEachPatternCanTopTheWriters() {
    for (int i = 0; i < 12; i++) {
      RawClient worker = rig.connect("CLIENT SETNAME worker-" + i);
      lose(client, worker, "stock:1", "v");
      lose(client, worker, "stock:1", "v");
      lose(client, rival, (char) ('g' + i) + "x:1", "v");
    }
    lose(client, rival, "stock:1", "v");
    lose(client, rival, "cart:1", "v");
    lose(client, client, "cart:1", "v");
    open("");
    BROWSER.awaitText("#hot li:nth-child(2)", "cart:1", "and 1 other");
    BROWSER.awaitText("#hot li", "stock:1", "25", ", and others");
    BROWSER.click("#grouping label:has([value=writers])");
    BROWSER.awaitText("#hot li", "pricing", "14", ", and others");
  }

  @Test
  void eachCountLeadsToJustTheConflictsThatItCounted() {
    loseOften("k[ab]", 1);
    rig.awaitList("/api/conflicts", 1);
    open("");
    Object since = BROWSER.evaluate("import('./page/api.js').then(api => api.proxyTime())");
    RawClient unnamed = rig.connect();
    loseOften("k[ab]", 2);
    lose(client, unnamed, "ka", "v");
    lose(client, unnamed, "cart:1", "v");
    lose(client, rig.direct(), "cart:1:items", "v");
    rig.awaitList("/api/conflicts", 6);
    for (String grouping : List.of("keys", "patterns", "writers")) {
      open("?since=" + since + "&hottest=" + grouping);
      BROWSER.awaitCount(ROWS, 5);
      BROWSER.assertLinksListTheirCounts("#hot a", grouping.equals("writers") ? 3 : 4);
    }
    BROWSER.click("#hot a");
    BROWSER.awaitCount(ROWS, 2);
    loseOften("k[ab]", 1);
    lose(client, unnamed, "ka", "v");
    BROWSER.awaitText("#hot li:nth-child(2) .figure", "3");
    assertThat(BROWSER.count(ROWS)).as("what came after the count").isEqualTo(2);
  }

  @Test
  void aPauseRightAfterAChoiceShowsWhatWasChosen() {
    loseOften("cart:1", 2);
    loseOften("stock:1", 1);
    open("");
    BROWSER.awaitCount(ROWS, 3);
    BROWSER.awaitText("#hot a", "cart:1");
    BROWSER.evaluate("['#hot a', '#pause'].forEach(one => document.querySelector(one).click())");
    BROWSER.awaitCount(ROWS, 2);
    assertThat(BROWSER.text("#state")).isEqualTo("Paused");
  }

  @Test
  void whatHasStoppedLeavesTheRankingAndIsMarked() {
    for (int i = 0; i < 50; i++) {
      lose(client, client, "old:" + i % 5, "v");
    }
    rig.awaitList("/api/conflicts", 50);
    open("?range=1s");
    RawClient restock = rig.connect("CLIENT SETNAME restock");
    patiently()
        .untilAsserted(
            () -> {
              lose(client, restock, "stock:7", "v");
              assertThat(BROWSER.text("#hot")).contains("stock:7").doesNotContain("old:");
              assertThat(BROWSER.text("#verdict")).contains("In the last 1 s", "SET by restock");
              assertThat(BROWSER.text("#fixes"))
                  .containsSubsequence("Not seen in the last 1 s", "write-in-window", "last seen");
            });
    BROWSER.click("#range label:last-child");
    BROWSER.awaitText("#verdict", "since nilwatch started");
    assertThat(BROWSER.text("#hot")).contains("old:");
    assertThat(BROWSER.count("#fixes .stopped")).isZero();
  }

  @Test
  void aFreshStartLeavesOutWhatCameBeforeAndDeletesNothing() {
    lose(client, client, "old:1", "v");
    rig.awaitList("/api/conflicts", 1);
    open("");
    BROWSER.awaitText("#fixes", "write-in-window", "last seen");
    BROWSER.awaitCount(ROWS, 1);
    BROWSER.click("#afresh");
    BROWSER.awaitText("#fixes", "No rule has found a mistake since the fresh start");
    patiently()
        .untilAsserted(
            () -> {
              lose(client, rival, "new:1", "v");
              assertThat(BROWSER.text("#hot")).contains("new:1");
            });
    BROWSER.awaitText("#conflicts", "new:1");
    assertThat(BROWSER.text("main")).doesNotContain("old:");
    BROWSER.back();
    BROWSER.awaitText("#fixes", "write-in-window");
  }

  @Test
  void conflictsWhoseRetriesCommitNeedNoFixing() {
    for (int i = 0; i < 3; i++) {
      Rig.run(client, "WATCH stock:1");
      Rig.run(rival, "SET stock:1 " + i);
      assertThat(Rig.write(client, "stock:1", "v")).isEqualTo(Rig.NIL);
    }
    win(client, "stock:1");
    open("");
    BROWSER.awaitText("#verdict", "75% of", "SET by pricing");
    assertThat(BROWSER.text(".verdict")).isEqualTo("Nothing needs fixing");

    lose(client, rival, "cart:1", "v");
    client.close();
    BROWSER.awaitText(".verdict", "Worth a look: 1 loop that gave up", "1 on cart:*");
    BROWSER.click(".verdict a");
    BROWSER.awaitText("#conflicts-card", "cart:1", "1 conflict kept");
  }

  @Test
  void theVerdictTellsOfRefusalsAndMistakesWhateverTheRange() throws InterruptedException {
    restart("--enforce", "write-in-window");
    RawClient cut = rig.connect();
    long id = Long.parseLong(cut.call("CLIENT", "ID").substring(1).strip());
    Rig.run(cut, "WATCH stock:7", "GET stock:7");
    rig.direct("CLIENT KILL ID " + id);
    rig.awaitCount("connections_closed_total", 1);
    RawClient client = rig.connect();
    assertThat(Rig.write(client, "stock:7", "v")).startsWith("-EXECABORT");
    BROWSER.awaitText(".verdict", "Needs action: 1 refused transaction", "Nothing was written");
    BROWSER.click(".verdict a");
    BROWSER.awaitText("#conflicts summary", "refused", "after a lost connection");

    client.call("WATCH", "cart:1");
    assertThat(client.call("SET", "cart:1", "v")).startsWith("-REFUSED");
    client.call("UNWATCH");
    client.call("MULTI");
    client.call("WATCH", "order:1");
    client.call("SET", "order:1", "v");
    client.call("EXEC");
    BROWSER.awaitText(".verdict h2", "1 refused transaction, 1 refusal by a rule, 1 mistake");
    BROWSER.click(".verdict [data-key=enforced] a");
    BROWSER.awaitText("#fixes [open]", "write-in-window", "A write was refused");
    assertThat(BROWSER.text("#fixes")).doesNotContain("lost-watch");
    assertThat(MainTest.run("report", "--admin", rig.admin()).out())
        .startsWith(BROWSER.text(".verdict h2"));

    open("?range=1s");
    BROWSER.awaitText(
        ".verdict",
        "Worth a look: 1 refused transaction, 1 refusal by a rule, 1 mistake",
        "before this time range");
    BROWSER.click("#afresh");
    BROWSER.awaitText(".verdict", "Nothing needs fixing");
  }

  @Test
  void aLeakIsInTheVerdictForAsLongAsItIsOpenAndItsWordsAreExplained() {
    restart("--release-after", "50ms");
    RawClient pooled = rig.connect("CLIENT SETNAME web");
    rig.linger(pooled, "WATCH session:9f8e7d");
    BROWSER.awaitText("#fixes", "lingering-watch");
    BROWSER.click("#afresh");
    BROWSER.awaitText("#fixes", "since the fresh start");
    BROWSER.awaitText(".verdict", "1 connection with a watch left open", "web has watched");

    BROWSER.emulate(360, "light");
    BROWSER.evaluate("document.querySelector('#connections').scrollIntoView()");
    BROWSER.tap("#connections .tag .term");
    BROWSER.awaitText(":popover-open", "Released", "It still guards");
    BROWSER.assertOnScreen(":popover-open");
    BROWSER.press(Keys.ESCAPE, Keys.TAB, Keys.ENTER);
    BROWSER.awaitText(":popover-open", "Redacted");

    pooled.call("UNWATCH");
    BROWSER.awaitText(".verdict", "Nothing needs fixing");
  }

  @Test
  void aBadAddressIsExplained() {
    loseOften("k", 1);
    open("?cause=gremlins");
    BROWSER.awaitText("#conflicts", "This search cannot run", "cause");
    open("?since=9999-12-30T23:59:60Z");
    BROWSER.awaitText("#conflicts", "No EXEC has returned nil since the fresh start");
    open("?range=soon");
    BROWSER.awaitText("#alert", "This view cannot be shown", "range");
    BROWSER.click("#alert a");
    BROWSER.awaitCount(ROWS, 1);
  }

  private void restart(String... flags) {
    rig.stopProxy();
    rig.start(flags);
    open("");
  }

  private void open(String query) {
    BROWSER.open("http://" + rig.admin() + "/" + query);
  }

  private void loseOften(String key, int times) {
    for (int i = 0; i < times; i++) {
      lose(client, rival, key, "v");
    }
  }

  private static void search(String field, String text) {
    BROWSER.evaluate("document.querySelector('#search-" + field + "').value = ''");
    BROWSER.find("#search-" + field).sendKeys(text);
    BROWSER.click("#search button");
  }

  private static String typed(String field) {
    return BROWSER.find("#search-" + field).getDomProperty("value");
  }
}
