package io.nilwatch.app;

import static io.nilwatch.Rig.patiently;
import static io.nilwatch.Rig.run;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import io.nilwatch.Forwarder;
import io.nilwatch.Rig;
import io.nilwatch.fleet.Pods;
import io.nilwatch.kit.RawClient;
import io.nilwatch.note.Notes;
import io.nilwatch.telemetry.Collector;
import io.opentelemetry.proto.trace.v1.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.openqa.selenium.Keys;

/** The fleet on the page and in the report, over real sidecars and Redis. */
class FleetPageTest {
  private static final String TRACE = "0af7651916cd43dd8448eb211c80319c";

  @AutoClose private static final Browser BROWSER = new Browser();

  @RegisterExtension final Pods pods = new Pods();

  @Test
  void aProxyWithNoClientsShowsWhoAbortsWhom() throws InterruptedException {
    Rig web = pods.start("web");
    RawClient writer = pods.start("worker").connect("CLIENT SETNAME rq");
    Rig dashboard = pods.start("dashboard", "--trace-ui", "http://jaeger.example");
    RawClient client = web.connect();
    Pods.eventually(
        "cart:1 peer_write worker-1 rq SET confirmed",
        () ->
            Pods.lose(
                web,
                client,
                "cart:1",
                () -> run(writer, "ECHO 00-" + TRACE + "-b7ad6b7169203331-01", "SET cart:1 v")));

    BROWSER.open("http://" + dashboard.admin() + "/");
    BROWSER.keepRefreshWhere(
        "document.querySelector('.arrows + .note') && document.querySelector('#conflicts [target]') && verdict.innerText.includes('Across 3')");
    BROWSER.awaitText("#verdict", "Across 3 sidecars", "cart:*");
    BROWSER.awaitText("#members", "web-1", "worker-1", "dashboard-1", "this one");
    assertThat(BROWSER.find("[data-key=worker] [data-key=web] button").getAccessibleName())
        .startsWith("worker aborted web ");
    assertThat(BROWSER.text(".arrows")).containsSubsequence("worker", "cart:*", "aborted", "web");
    assertThat(BROWSER.find(".arrows + .note").getCssValue("text-align")).isEqualTo("center");
    assertThat(BROWSER.text("#conflicts summary"))
        .containsSubsequence("on web-1", "SET by rq", "on worker-1");
    BROWSER.click("#conflicts summary");
    assertThat(BROWSER.find("#conflicts [open] [target]").getDomAttribute("href"))
        .isEqualTo("http://jaeger.example/trace/" + TRACE);

    BROWSER.click(".arrows a");
    BROWSER.awaitText("#narrowing", "service web");
    BROWSER.open(BROWSER.address());
    BROWSER.awaitText("#conflicts", "cart:1");
    BROWSER.find("#search-key").sendKeys("cart:2", Keys.ENTER);
    BROWSER.awaitText("#conflicts", "No conflict matches");

    BROWSER.evaluate("document.querySelector('#of-fleet').focus()");
    BROWSER.press(Keys.ARROW_LEFT);
    BROWSER.awaitText("#verdict", "No guarded transaction has gone through dashboard-1");
    BROWSER.open(BROWSER.address());
    BROWSER.awaitText("#verdict", "No guarded transaction has gone through dashboard-1");
    assertThat(BROWSER.find("#of-instance").isSelected()).isTrue();

    awaitFleetReport(
        dashboard, "3 of 3 sidecars", "worker aborts web on cart:*", "SET by worker on worker-1");
    assertThat(MainTest.run("report", "--admin", web.admin()).out())
        .contains("SET by worker on worker-1")
        .doesNotContain("--fleet-secret");
    assertThat(web.metrics().series("nilwatch_service_conflicts_total"))
        .anyMatch(line -> line.contains("loser_service=\"web\",writer_service=\"worker\""));
  }

  @Test
  void aTraceFindsItsConflictWithTheFieldToMoveOut() {
    String markup = "<img/src=x>";
    Rig web = pods.start("web");
    Rig worker = pods.start("worker");
    RawClient client = web.connect();
    RawClient writer = worker.connect();
    Rig.lose(client, web.connect(), "other", "v");
    web.awaitList("/api/conflicts", 1);
    JsonObject record =
        Pods.eventually(
            "product:7 peer_write worker-1 worker HINCRBY confirmed",
            () ->
                Pods.lose(
                    web,
                    client,
                    "product:7",
                    () -> {
                      run(client, "HGET product:7 stock");
                      run(
                          writer,
                          "ECHO 00-" + TRACE + "-b7ad6b7169203331-01",
                          "HINCRBY product:7 " + markup + " 1");
                    }));

    BROWSER.open("http://" + worker.admin() + "/");
    BROWSER.awaitText("#conflicts", "other");
    BROWSER.awaitText("#fixes", "Split the hash", "Move \"" + markup);
    BROWSER.find("#search-trace").sendKeys(record.get("traceId").getAsString(), Keys.ENTER);
    patiently()
        .untilAsserted(
            () ->
                assertThat(BROWSER.text("#conflicts"))
                    .contains("read stock", "wrote " + markup)
                    .doesNotContain("other"));
    BROWSER.open(
        "http://" + worker.admin() + "/?trace=" + TRACE.substring(1).toUpperCase(Locale.ROOT));
    BROWSER.click("#conflicts summary");
    BROWSER.awaitText("#conflicts [open]", "Move \"" + markup + "\" to another key");
    assertThat(BROWSER.count("main img")).isZero();
    awaitFleetReport(worker, "aborted a loop that read only \"stock\"");
  }

  @Test
  void bothLinesCrossPodsAndStayText() throws Exception {
    String markup = "<img src=x onerror=alert(1)>\".java:88";
    Collector collector = pods.servers.closing(new Collector());
    Rig web = pods.startExporting("web", collector);
    RawClient client = Notes.probe(web.connect());
    RawClient writer = Notes.probe(pods.start("worker").connect());
    String note =
        RawClient.encode("NILWATCH", "site", markup + " <b>add</b>", "trace", Notes.trace(7));
    JsonObject record =
        Pods.eventually(
            "cart:1 peer_write worker-1 worker SET confirmed",
            () -> {
              client.sendRaw(Notes.encode("t1 c1 buy:42<web:9"));
              return Pods.lose(
                  web,
                  client,
                  "cart:1",
                  () -> {
                    writer.sendRaw(note);
                    run(writer, "SET cart:1 v");
                  });
            });
    Notes.call(client, "t1 c1 buy:42<web:9", "WATCH cart:1", "MULTI", "SET cart:1 v", "EXEC");
    String sentence = "Shop.java:42 lost to " + markup;
    assertThat(record.getAsJsonObject("client").get("site").getAsString())
        .isEqualTo("Shop.java:42 shop.Shop.buy\nShop.java:9 shop.Shop.web");
    web.awaitLogged("lines=\"" + sentence.replace("\"", "\\x22") + "\"");
    awaitFleetReport(web, "Hottest lines", sentence);
    assertThat(web.get("/metrics")).doesNotContain(".java");

    collector.awaitSpan("WATCH loop");
    Span write = collector.awaitSpan("SET by worker at " + markup);
    assertThat(collector.spans()).map(Collector::traceId).containsOnly("%032x".formatted(1));
    assertThat(Collector.attributes(collector.awaitSpan("EXEC nil")))
        .containsEntry("code.file.path", "Shop.java")
        .containsEntry("code.line.number", 42L)
        .containsEntry("code.function.name", "shop.Shop.buy");
    assertThat(Collector.attributes(write)).containsEntry("code.line.number", 88L);
    assertThat(write.getLinks(0).getTraceId().toByteArray()).endsWith(0, 7);

    BROWSER.open("http://" + web.admin() + "/?hottest=sites");
    BROWSER.awaitText("#hot", "Shop.java:42", "lost to " + markup);
    patiently().untilAsserted(() -> BROWSER.assertLinksListTheirCounts("#hot a", 1));
    BROWSER.click("#hot a");
    BROWSER.awaitText("#conflicts summary", "Shop.java:42", markup);
    BROWSER.find("#search-site").clear();
    BROWSER.find("#search-site").sendKeys("Shop.java:4", Keys.ENTER);
    BROWSER.awaitText("#conflicts", "No conflict matches");
    BROWSER.open("http://" + web.admin() + "/?scope=instance&site=*:88");
    BROWSER.awaitText("#connections", "agent");
    BROWSER.click("#conflicts summary");
    BROWSER.awaitText("#conflicts [open]", sentence, "from Shop.java:9", "<b>add</b>");
    assertThat(BROWSER.count("main img, .agent-hint")).isZero();

    Rig.lose(web.connect(), web.connect(), "plain", "v");
    BROWSER.open("http://" + web.admin() + "/?scope=instance");
    BROWSER.awaitText(".agent-hint", "docs/agents.md");
  }

  @Test
  void aMemberThatIsCutOffIsMissingForTheOthersAndSaysWhy() throws Exception {
    Rig web = pods.start("web");
    Forwarder link = pods.servers.closing(new Forwarder(pods.servers.redis().port()));
    Rig worker = pods.start("worker", "--fleet-via", link.address());
    BROWSER.open("http://" + web.admin() + "/");
    BROWSER.awaitText("#members", "worker-1");
    link.close();
    BROWSER.awaitText("#verdict", "These figures leave out 1 sidecar: worker-1");
    BROWSER.awaitText("#members", "missing");
    awaitFleetReport(web, "1 of 2 sidecars", "Left out: worker-1 of worker (missing)");
    BROWSER.open("http://" + web.admin() + "/?key=k&conflict=0-0");
    BROWSER.awaitText("#conflicts", "This list leaves out 1 sidecar: worker-1", "was not found");

    RawClient outsider = worker.direct();
    Pods.lose(worker, worker.connect(), "k", () -> run(outsider, "SET k v"));
    BROWSER.open("http://" + worker.admin() + "/?scope=instance");
    BROWSER.awaitText("#verdict", "The fleet cannot be asked");
    BROWSER.click("#conflicts summary");
    BROWSER.awaitText("#conflicts [open]", "an unnamed write", "cut off from the fleet");
  }

  @Test
  void theTotalsSayWhoStoppedAndAMemberThatIsAloneSaysWhyItMayBe() {
    Rig web = pods.start("web");
    web.awaitLogged("No other member is in the fleet yet");
    Rig worker = pods.start("worker");
    BROWSER.open("http://" + web.admin() + "/");
    BROWSER.awaitText("#members", "worker-1");
    assertThat(BROWSER.text("#verdict")).doesNotContain("alone", "stopped");

    worker.stopProxy();

    BROWSER.awaitText(
        "#verdict",
        "seen by 1 sidecar that stopped: worker-1 of worker",
        "is alone",
        "--fleet-secret");
    awaitFleetReport(web, "seen by 1 sidecar that stopped: worker-1", "is alone");
  }

  @Test
  void aSearchThatTheFleetAnswersInPartSaysSoAndGoesOnLooking() {
    Rig web = pods.start("web");
    Rig.lose(web.connect(), web.connect(), "cart:1", "v");
    String id = web.lastConflict().get("id").getAsString();
    BROWSER.open("http://" + web.admin() + "/");
    BROWSER.awaitText("#conflicts", "1 conflict kept");
    BROWSER.editAnswers("api/conflicts", "answer.fleet.trimmed = true");
    BROWSER.awaitText(".pager", "Older");

    BROWSER.editAnswers("api/conflicts", "answer.fleet.problem = 'busy'; answer.conflicts = []");
    BROWSER.evaluate("history.pushState(null, '', '?key=other&conflict=" + id + "')");
    BROWSER.evaluate("dispatchEvent(new Event('popstate'))");
    BROWSER.awaitText("#conflicts", "The fleet cannot be asked: busy", "was not found");
    BROWSER.editAnswers("api/conflicts", "");
    BROWSER.awaitText("#conflicts [open]", "cart:1");

    BROWSER.editAnswers("api/status", "answer.process = 'another'");
    BROWSER.awaitRefresh();
    assertThat(BROWSER.address()).as("its record outlasts the restart").contains(id);
    assertThat(BROWSER.text("#conflicts [open]")).contains("cart:1");
  }

  @Test
  void whatIsNoServiceKeepsItsOwnFiguresAndConflicts() {
    Rig web = pods.start("web");
    RawClient client = web.connect();
    RawClient outsider = web.direct();
    Rig.lose(client, web.connect(), "cart:1", "v");
    web.awaitList("/api/conflicts", 1);
    Pods.eventually(
        "cart:2 external_write all",
        () -> Pods.lose(web, client, "cart:2", () -> run(outsider, "SET cart:2 v")));
    BROWSER.open("http://" + web.admin() + "/?scope=instance&hottest=writers");
    BROWSER.click(".arrows [data-key*='(outside)'] a");
    patiently()
        .untilAsserted(
            () ->
                assertThat(BROWSER.text("#conflicts")).contains("cart:2").doesNotContain("cart:1"));

    BROWSER.awaitText("#hot", "a write from outside the fleet");

    Rig.run(client, "SET cart:3 v", "WATCH cart:3");
    run(outsider, "FLUSHDB");
    assertThat(Rig.write(client, "cart:3", "v")).isEqualTo(Rig.NIL);
    BROWSER.open("http://" + web.admin() + "/?hottest=writers");
    BROWSER.awaitText(".arrows", "not known");
    patiently().untilAsserted(() -> BROWSER.assertLinksListTheirCounts(".arrows a", 3));
    patiently()
        .untilAsserted(
            () -> BROWSER.assertLinksListTheirCounts("#hot a", (int) BROWSER.count("#hot li")));
  }

  @Test
  void manyServicesWithHostileNamesStayTextAndFitAPhone() {
    String hostile = "<img/src=x/onerror=alert(1)>" + "W".repeat(90);
    List<Rig> all = new ArrayList<>(List.of(pods.start(hostile)));
    for (int i = 1; i < 8; i++) {
      all.add(pods.start("service-" + i));
    }
    for (int i = 0; i < all.size(); i++) {
      Rig.lose(all.get(i).connect(), all.get(i).connect(), "key:" + i, "v");
    }
    BROWSER.open("http://" + all.get(1).admin() + "/");
    BROWSER.keepRefreshWhere(
        "['.arrows li', '#conflicts details'].every(rows => document.querySelectorAll(rows).length === 8)");
    for (String section : List.of(".arrows", "#members", "#conflicts")) {
      BROWSER.awaitText(section, hostile);
    }
    assertThat(BROWSER.evaluate("document.querySelectorAll('main img').length")).isEqualTo(0L);
    for (int width : new int[] {1280, 360}) {
      BROWSER.emulate(width, "dark");
      assertThat(
              BROWSER.evaluate(
                  "[...document.querySelectorAll('html, .card')].every(box => box.scrollWidth <= box.clientWidth)"))
          .as("fits %s", width)
          .isEqualTo(true);
      assertThat(BROWSER.cutText()).as("cut at %s", width).isEmpty();
    }
    assertThat(BROWSER.text(".grid thead"))
        .containsPattern("1\\s+2\\s+3")
        .doesNotContain("service");
    assertThat(BROWSER.text("tr[data-key=service-3]")).containsPattern("4\\s+service-3\\s+1");
    BROWSER.evaluate("document.querySelector('tr[data-key=service-3]').scrollIntoView(false)");
    BROWSER.tap("tr[data-key=service-3] button");
    BROWSER.awaitText(".answer", "service-3");
    BROWSER.assertOnScreen(".answer");
    BROWSER.assertOnScreen("tr[data-key=service-3]");
    assertThat(BROWSER.text(".answer")).doesNotContain("service-4");
    assertThat(BROWSER.console()).isEmpty();
  }

  @Test
  void withoutAFleetOnlyAWriteFromOutsideTellsOfOne() throws InterruptedException {
    Rig alone = pods.servers.start();
    BROWSER.open("http://" + alone.admin() + "/?scope=fleet");
    Rig.lose(alone.connect(), alone.direct(), "k", "v");
    BROWSER.awaitText("#conflicts", "a write from outside this proxy");
    BROWSER.awaitText("#hot", "a write from outside this proxy");
    assertThat(BROWSER.text("body")).doesNotContainIgnoringCase("fleet", "instance", "whom");
    BROWSER.click("#conflicts summary");
    BROWSER.awaitText("#conflicts [open]", "--fleet-secret");

    assertThat(MainTest.run("report", "--admin", alone.admin()).out()).contains("--fleet-secret");
    MainTest.Run refused = MainTest.run("report", "--fleet", "--admin", alone.admin());
    assertThat(refused.status()).isOne();
    assertThat(refused.err()).hasLineCount(1).contains("is in no fleet", "--fleet-secret");
  }

  /** On a loaded machine, a member may miss one round. */
  private static void awaitFleetReport(Rig sidecar, String... texts) {
    patiently()
        .untilAsserted(
            () ->
                assertThat(MainTest.run("report", "--fleet", "--admin", sidecar.admin()).out())
                    .contains(texts));
  }
}
