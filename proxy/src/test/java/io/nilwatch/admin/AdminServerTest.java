package io.nilwatch.admin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.nilwatch.kit.RawClient;
import io.nilwatch.telemetry.ConflictRecord;
import io.nilwatch.telemetry.Events;
import io.nilwatch.telemetry.FindingRecord;
import io.nilwatch.telemetry.Json;
import io.nilwatch.telemetry.Summary;
import io.nilwatch.telemetry.Telemetry;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AdminServerTest {
  private static final InetSocketAddress ANY_PORT = new InetSocketAddress("127.0.0.1", 0);

  private volatile CompletableFuture<Boolean> reachable = CompletableFuture.completedFuture(true);
  @AutoClose private final Telemetry telemetry = Events.start();

  @AutoClose
  private final AdminServer server =
      new AdminServer(
          telemetry.store(),
          new ProxyStatus(
              "1.0",
              "proxy:6380",
              "redis:6379",
              null,
              () -> reachable,
              limit -> CompletableFuture.completedFuture(List.of()),
              null),
          telemetry);

  private final int admin = server.serveAdmin(ANY_PORT, List.of("nilwatch")).getPort();
  private final int probes = server.serveProbes(ANY_PORT).getPort();

  AdminServerTest() throws IOException {}

  @ParameterizedTest
  @CsvSource({
    "GET /healthz, 200, ok",
    "GET /, 200, content-security-policy: default-src",
    "GET /page/main.js, 200, text/javascript",
    "GET /page/../io/nilwatch/app/Main.class, 404, not found",
    "GET /api/summary, 200, hotKeys",
    "GET /api/status, 200, redis:6379",
    "GET /readyz, 200, ready",
    "GET /metrics, 200, nilwatch_connections",
    "GET /api/findings?limit=0, 200, []",
    "GET /api/findings?range=5m, 400, 'unknown parameter range; use limit, scope'",
    "GET /api/connections?client=web, 400, unknown parameter client",
    "GET /api/turns?limit=1, 400, unknown parameter limit",
    "GET /api/conflicts?limit=-1, 400, whole number",
    "GET /api/conflicts?limit=ten, 400, whole number",
    "GET /api/conflicts?limit=99999999999, 400, whole number",
    "GET /api/conflicts?keys=a, 400, 'unknown parameter keys; use key, pattern'",
    "GET /api/conflicts?session:hunter2, 400, 'unknown parameter; use'",
    "GET /api/conflicts?key=a&key=b, 400, key is given more than once",
    "GET /api/conflicts?key=, 400, key is empty",
    "GET /api/conflicts?cause=bad, 400, 'own_write, local_write'",
    "GET /api/conflicts?database=-1, 400, database must be one whole number",
    "GET /api/conflicts?range=5, 400, such as 30s",
    "GET /api/conflicts?range=1m&since=2030-01-01T00:00:00Z, 400, not both",
    "GET /api/conflicts?until=noon, 400, until must have a time",
    "GET /api/conflicts?since=-999999999-01-01T00:00:00Z, 400, from 1970",
    "GET /api/conflicts?trace=0af7651, 400, whole trace id",
    "GET /api/conflicts?before=7, 400, time and id",
    "GET /api/conflicts?key=a;b&range=99999h, 200, []",
    "GET /api/conflicts?limit=%zz, 400, malformed",
    "GET /api/fleet, 200, '\"enabled\":false,\"members\":[{\"instance\":\"pod-1\"'",
    "GET /api/summary?range=all, 200, completeSince",
    "GET /api/summary?since=9999-01-01T00:00:00Z, 200, completeSince",
    "GET /api/summary?range=1y, 400, range must be",
    "GET /api/summary?rnage=1m, 400, unknown parameter rnage",
    "GET /api/summary?scope=instance, 200, hotKeys",
    "GET /api/summary?scope=fleet, 400, --fleet-secret",
    "GET /api/findings?scope=all, 400, instance or fleet",
    "GET /api/conflicts?scope=fleet&scope=instance, 400, instance or fleet",
    "GET /api/connections?scope=fleet, 400, only for /api/conflicts",
    "GET /%, 400, malformed",
    "GET /api, 404, /api/conflicts",
    "POST /api/conflicts, 405, 'allow: GET, HEAD'"
  })
  void answersEachRequestClearly(String request, int status, String text) {
    assertThat(send(admin, request, "Host: localhost"))
        .startsWith("HTTP/1.1 " + status)
        .contains(text);
  }

  @Test
  void whatIsNotHttpGets400() {
    assertThat(send(admin, "PING", "")).startsWith("HTTP/1.1 400");
  }

  @Test
  void headHasNoBody() {
    assertThat(send(admin, "HEAD /healthz", "")).startsWith("HTTP/1.1 200").endsWith("\r\n\r\n");
  }

  @Test
  void conflictsComeNewestFirstWithEveryFixedField() {
    recordConflicts("a", "b", "<\"c\">");
    String response = send(admin, "GET /api/conflicts?limit=2", "");
    JsonArray records = JsonParser.parseString(response.split("\r\n\r\n")[1]).getAsJsonArray();
    assertThat(response).contains("content-type: application/json", "nosniff");
    assertThat(records)
        .extracting(record -> record.getAsJsonObject().get("key").getAsString())
        .containsExactly("<\"c\">", "b");
    JsonObject record = records.get(0).getAsJsonObject();
    assertThat(record.keySet())
        .contains("certainty", "watched", "cause", "writer", "lingered", "attempt", "traceId");
    assertThat(record.get("writer").isJsonNull()).isTrue();
  }

  @Test
  void pagesStayTheSameWhileConflictsArrive() {
    Events.lose(telemetry, 12, i -> "k:" + i);
    ConflictRecord last = telemetry.store().conflicts(2).get(1);
    Events.lose(telemetry, 3, i -> "k:new");
    String page =
        send(
            admin,
            "GET /api/conflicts?key=k:*&limit=3&before=" + last.time() + "," + last.id(),
            "");
    assertThat(Json.GSON.fromJson(page.split("\r\n\r\n")[1], ConflictRecord[].class))
        .extracting(ConflictRecord::key)
        .containsExactly("k:9", "k:8", "k:7");
  }

  @Test
  void aViewerStartsAfreshWithTheTimeOfASummary() {
    Events.fill(telemetry, 1);
    String path = "GET /api/summary?since=" + telemetry.store().summary().time();
    Events.lose(telemetry, 2, i -> "new");
    Summary afresh = Json.GSON.fromJson(send(admin, path, "").split("\r\n\r\n")[1], Summary.class);
    assertThat(afresh.hotKeys()).extracting(Summary.HotSpot::name).containsExactly("new");
    assertThat(afresh.range().totals().conflicts()).isEqualTo(2);
    assertThat(afresh.findings()).extracting(FindingRecord::inRange).containsExactly(0L);
    assertThat(telemetry.store().summary().findings())
        .extracting(FindingRecord::inRange)
        .containsExactly(1L);
    assertThat(send(admin, "GET /api/status", ""))
        .contains("\"process\":\"" + afresh.process() + "\"");
  }

  @Test
  void exemplarsComeWithOpenMetricsOnly() {
    recordConflicts("a");
    String traceId = telemetry.store().conflicts(1).get(0).traceId();
    assertThat(send(admin, "GET /metrics", "Accept: application/openmetrics-text;version=1.0.0"))
        .contains("content-type: application/openmetrics-text")
        .containsPattern("nilwatch_conflicts_total\\{.*} 1.0 # \\{.*trace_id=\"" + traceId)
        .endsWith("# EOF\n");
    assertThat(send(admin, "GET /metrics", "Accept: */*"))
        .contains("version=0.0.4", "nilwatch_conflicts_total")
        .doesNotContain(traceId);
  }

  @ParameterizedTest
  @CsvSource({
    "localhost:9380, 200",
    "127.0.0.1:9380, 200",
    "[::1]:9380, 200",
    "NILWATCH:9380, 200",
    "site.example:9380, 403",
    "localhost.site.example, 403",
    "127.0.0.1.site.example, 403"
  })
  void keysAreServedOnlyUnderNamesThatNoOtherSiteCanUse(String host, int status) {
    for (String path :
        List.of(
            "/",
            "/api/conflicts",
            "/api/findings",
            "/api/summary",
            "/api/status",
            "/api/connections",
            "/metrics")) {
      assertThat(send(admin, "GET " + path, "Host: " + host)).startsWith("HTTP/1.1 " + status);
    }
  }

  @Test
  void theProbesAddressHasNoApiAndTakesAnyName() {
    assertThat(send(probes, "GET /", "")).startsWith("HTTP/1.1 404");
    assertThat(send(probes, "GET /api/conflicts", "")).startsWith("HTTP/1.1 404");
    assertThat(send(probes, "GET /metrics", "Host: pod.example")).startsWith("HTTP/1.1 200");
  }

  @Test
  void onlyReadinessDependsOnRedis() {
    reachable = CompletableFuture.completedFuture(false);
    assertThat(send(probes, "GET /readyz", "")).startsWith("HTTP/1.1 503");
    assertThat(send(probes, "GET /healthz", "")).startsWith("HTTP/1.1 200");
  }

  @Test
  void aFaultGets500WithoutItsMessage() {
    reachable = CompletableFuture.failedFuture(new IllegalStateException("hunter2"));
    assertThat(send(admin, "GET /readyz", "")).startsWith("HTTP/1.1 500").doesNotContain("hunter2");
  }

  @Test
  void idleConnectionsGiveWayToAProbe() {
    List<RawClient> idle = new ArrayList<>();
    try {
      for (int i = 0; i < AdminServer.MAX_CONNECTIONS; i++) {
        idle.add(RawClient.connect(probes));
      }
      assertThat(send(probes, "GET /healthz", "")).startsWith("HTTP/1.1 200");
      assertThat(idle.get(0).readToEnd()).isEmpty();
    } finally {
      idle.forEach(RawClient::close);
    }
  }

  private void recordConflicts(String... keys) {
    for (String key : keys) {
      telemetry.emit(Events.conflict(key));
    }
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> telemetry.store().conflicts(9).size() == keys.length);
  }

  private static String send(int port, String request, String header) {
    try (RawClient client = RawClient.connect(port)) {
      client.sendRaw(
          request + " HTTP/1.1\r\n" + (header.isEmpty() ? "" : header + "\r\n") + "\r\n");
      return client.readToEnd();
    }
  }
}
