package io.nilwatch.lab.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.nilwatch.kit.ChildProcess;
import io.nilwatch.kit.Ports;
import io.nilwatch.kit.Programs;
import io.nilwatch.kit.ProxyProcess;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.lab.demo.Shop;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The files of deploy/compose, on a real Prometheus that scrapes the proxy under the shop. */
class MonitoringIT {
  private static final Path COMPOSE =
      Path.of(System.getProperty("nilwatch.root"), "deploy", "compose");
  private static final int PROMETHEUS_PORT = Ports.free();

  private static RedisServer redis;
  private static ProxyProcess proxy;
  private static ChildProcess shop;
  private static ChildProcess prometheus;

  @BeforeAll
  static void start(@TempDir Path directory) throws IOException {
    redis = RedisServer.start();
    proxy = ProxyProcess.start(redis.port());
    shop =
        ChildProcess.start(
            List.of(
                System.getProperty("java.home") + "/bin/java",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                Shop.class.getName(),
                "--port=" + proxy.port()));
    Files.copy(COMPOSE.resolve("prometheus/alerts.yaml"), directory.resolve("alerts.yaml"));
    String settings = Files.readString(COMPOSE.resolve("prometheus/prometheus.yaml"));
    assertThat(settings).contains("nilwatch:9381");
    Path config =
        Files.writeString(
            directory.resolve("prometheus.yaml"),
            settings
                .replace("nilwatch:9381", "127.0.0.1:" + proxy.adminPort())
                .replace("scrape_interval: 5s", "scrape_interval: 1s"));
    prometheus =
        ChildProcess.start(
            List.of(
                Programs.fetch("prometheus"),
                "--config.file=" + config,
                "--storage.tsdb.path=" + directory.resolve("data"),
                "--web.listen-address=127.0.0.1:" + PROMETHEUS_PORT,
                "--enable-feature=exemplar-storage"));
    prometheus.await("ready", () -> prometheus.output().contains("Server is ready"));
  }

  @AfterAll
  static void stop() throws Exception {
    for (AutoCloseable program : new AutoCloseable[] {prometheus, shop, proxy, redis}) {
      if (program != null) {
        program.close();
      }
    }
  }

  @Test
  void theAlertRulesPassTheirTests() {
    String tests = COMPOSE.resolve("prometheus/alerts-test.yaml").toString();
    assertThat(ChildProcess.run(List.of(Programs.fetch("promtool"), "test", "rules", tests)))
        .contains("SUCCESS");
  }

  /** The rules' own tests make their series up, so they would not notice a renamed metric. */
  @Test
  void everySeriesThatAnAlertNamesExists() throws IOException {
    List<String> selectors =
        Pattern.compile("(nilwatch_\\w+|\\bup\\b)(\\{[^}]*})?")
            .matcher(Files.readString(COMPOSE.resolve("prometheus/alerts.yaml")))
            .results()
            .map(MatchResult::group)
            .toList();
    assertThat(selectors).isNotEmpty().allSatisfy(MonitoringIT::awaitNumbers);
  }

  @Test
  void everyQueryOfTheDashboardHasNumbers() throws IOException {
    List<String> queries =
        dashboardTargets().map(target -> expand(target.get("expr").getAsString())).toList();
    assertThat(queries).isNotEmpty().allSatisfy(MonitoringIT::awaitNumbers);
  }

  @Test
  void panelsThatLinkToTracesHaveExemplars() throws IOException {
    assertThat(dashboardTargets().filter(target -> target.has("exemplar")))
        .isNotEmpty()
        .allSatisfy(
            target -> {
              String query = expand(target.get("expr").getAsString());
              soon(() -> assertThat(ask("query_exemplars", query).toString()).contains("trace_id"));
            });
  }

  private static Stream<JsonObject> dashboardTargets() throws IOException {
    String dashboard = Files.readString(COMPOSE.resolve("grafana/dashboard.json"));
    return objects(JsonParser.parseString(dashboard).getAsJsonObject().getAsJsonArray("panels"))
        .flatMap(panel -> objects(panel.getAsJsonArray("targets")));
  }

  /** As Grafana would. */
  private static String expand(String query) {
    return query.replace("$__rate_interval", "5m").replace("$instance", ".*");
  }

  private static void awaitNumbers(String query) {
    soon(
        () ->
            assertThat(objects(ask("query", query).getAsJsonObject().getAsJsonArray("result")))
                .as(query)
                .isNotEmpty()
                .allSatisfy(
                    series ->
                        assertThat(series.getAsJsonArray("value").get(1).getAsString())
                            .matches("\\d.*")));
  }

  private static void soon(ThrowingRunnable assertion) {
    await().atMost(Duration.ofMinutes(1)).pollDelay(Duration.ZERO).untilAsserted(assertion);
  }

  private static JsonElement ask(String api, String query) throws IOException {
    String address = "http://127.0.0.1:%d/api/v1/%s?query=%s";
    URI uri = URI.create(address.formatted(PROMETHEUS_PORT, api, URLEncoder.encode(query, UTF_8)));
    try (InputStream body = uri.toURL().openStream()) {
      String json = new String(body.readAllBytes(), UTF_8);
      return JsonParser.parseString(json).getAsJsonObject().get("data");
    }
  }

  private static Stream<JsonObject> objects(JsonArray array) {
    return array.asList().stream().map(JsonElement::getAsJsonObject);
  }
}
