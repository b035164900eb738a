package io.nilwatch.app;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.nilwatch.kit.RawClient;
import io.nilwatch.telemetry.Scrape;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.awaitility.core.ConditionFactory;

/** The whole product in this process, seen as an operator sees it. */
final class Sidecar implements AutoCloseable {
  final List<String> log = new CopyOnWriteArrayList<>();
  private final Nilwatch nilwatch;

  /** A slow machine releases no watch unless the flags ask for it. */
  Sidecar(String upstream, Map<String, String> environment, String... flags) throws IOException {
    List<String> all = new ArrayList<>(List.of("--upstream", upstream, "--release-after", "1h"));
    all.addAll(List.of("--listen", "127.0.0.1:0", "--admin", "127.0.0.1:0"));
    all.addAll(List.of(flags));
    nilwatch = Nilwatch.start(environment, log::add, all.toArray(String[]::new));
  }

  static ConditionFactory patiently() {
    return await().atMost(Duration.ofMinutes(1)).pollInterval(Duration.ofMillis(20));
  }

  /** One attempt that the rival spoils. */
  static void lose(RawClient client, RawClient rival, String key, String value) {
    client.call("WATCH", key);
    client.call("GET", key);
    rival.call("SET", key, value);
    assertThat(write(client, key, value)).isEqualTo("*-1\r\n");
  }

  static void win(RawClient client, String key) {
    client.call("WATCH", key);
    assertThat(write(client, key, "won")).isEqualTo("*1\r\n+OK\r\n");
  }

  static String write(RawClient client, String key, String value) {
    client.call("MULTI");
    client.call("SET", key, value);
    return client.call("EXEC");
  }

  /** Returns once the watch has been released. */
  void leak(RawClient client, String key) {
    double before = metrics().sum("nilwatch_windows_released_total");
    client.call("WATCH", key);
    patiently().until(() -> metrics().sum("nilwatch_windows_released_total") > before);
  }

  RawClient connect() {
    return RawClient.connect(nilwatch.address().getPort());
  }

  String admin() {
    return "127.0.0.1:" + nilwatch.adminAddress().getPort();
  }

  /** The whole response, in OpenMetrics where that applies. */
  String request(String path) {
    try (RawClient http = RawClient.connect(nilwatch.adminAddress().getPort())) {
      http.sendRaw("GET " + path + " HTTP/1.1\r\nAccept: application/openmetrics-text\r\n\r\n");
      return http.readToEnd();
    }
  }

  Scrape metrics() {
    return new Scrape(request("/metrics"));
  }

  List<JsonObject> awaitList(String path, int size) {
    return patiently().until(() -> list(path), list -> list.size() >= size);
  }

  @Override
  public void close() {
    nilwatch.close();
  }

  private List<JsonObject> list(String path) {
    return JsonParser.parseString(request(path).split("\r\n\r\n", 2)[1])
        .getAsJsonArray()
        .asList()
        .stream()
        .map(JsonElement::getAsJsonObject)
        .toList();
  }
}
