package io.nilwatch.app;

import static io.nilwatch.app.Sidecar.lose;
import static io.nilwatch.app.Sidecar.patiently;
import static io.nilwatch.app.Sidecar.win;
import static io.nilwatch.telemetry.Collector.attributes;
import static io.nilwatch.telemetry.Collector.traceId;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import io.nilwatch.OrdinaryUse;
import io.nilwatch.kit.Ports;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.telemetry.Collector;
import io.opentelemetry.proto.trace.v1.Span;
import java.io.IOException;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** From a nil EXEC on a real Redis to each output. */
class ConflictReportingTest {
  @AutoClose private static final RedisServer REDIS = RedisServer.start();

  @AutoClose private final Collector collector = new Collector();
  @AutoClose private final RawClient outsider = REDIS.connect();

  ConflictReportingTest() throws IOException {}

  @Test
  void everyOutputNamesTheKeyAndLeadsToTheSameTrace() throws IOException {
    try (Sidecar sidecar = new Sidecar(REDIS.address(), collector.environment());
        RawClient client = sidecar.connect();
        RawClient rival = sidecar.connect()) {
      rival.call("CLIENT", "SETNAME", "pricing");
      lose(client, rival, "cart:{42}:items", "v");

      Span nil = collector.awaitSpan("EXEC nil");
      assertThat(attributes(nil))
          .containsEntry("nilwatch.conflict.key", "cart:{42}:items")
          .containsEntry("server.port", (long) REDIS.port());
      assertThat(collector.awaitSpan("SET by another client").getStartTimeUnixNano())
          .isBetween(nil.getStartTimeUnixNano(), nil.getEndTimeUnixNano());

      JsonObject record = sidecar.awaitList("/api/conflicts", 1).get(0);
      assertThat(List.of("key", "cause", "certainty", "traceId"))
          .map(field -> record.get(field).getAsString())
          .containsExactly("cart:{42}:items", "local_write", "confirmed", traceId(nil));
      assertThat(record.getAsJsonObject("writer").get("name").getAsString()).isEqualTo("pricing");

      assertThat(sidecar.metrics().series("nilwatch_conflicts_total"))
          .singleElement()
          .asString()
          .contains("{cause=\"local_write\",key_pattern=\"cart:{*}:items\"} 1.0 # {")
          .contains("trace_id=\"" + traceId(nil));
      patiently()
          .until(
              () ->
                  sidecar.log.stream()
                      .anyMatch(
                          line -> line.contains("cart:{42}:items") && line.contains(traceId(nil))));
    }
  }

  @Test
  void aRetryLoopIsOneTraceAndACalmCommitIsNone() throws IOException {
    try (Sidecar sidecar = new Sidecar(REDIS.address(), collector.environment());
        RawClient client = sidecar.connect()) {
      win(client, "calm");
      lose(client, outsider, "stock:1", "v");
      lose(client, outsider, "stock:1", "w");
      win(client, "stock:1");

      Span loop = collector.awaitSpan("WATCH loop");
      assertThat(attributes(loop)).containsEntry("nilwatch.loop.outcome", "committed");
      assertThat(collector.spans()).extracting(Span::getTraceId).containsOnly(loop.getTraceId());
      assertThat(collector.spans())
          .extracting(span -> span.getName() + " " + attributes(span).get("nilwatch.attempt"))
          .containsExactly("EXEC nil 1", "EXEC nil 2", "EXEC 3", "WATCH loop null");
      patiently().until(() -> sidecar.metrics().sum("nilwatch_attempts_per_commit_sum") == 1 + 3);
    }
  }

  @Test
  void anEchoedTraceparentPutsTheLoopInTheApplicationsTrace() throws IOException {
    String trace = "0af7651916cd43dd8448eb211c80319c";
    String parent = "b7ad6b7169203331";
    String traceparent = "00-" + trace + "-" + parent + "-01";
    try (Sidecar sidecar = new Sidecar(REDIS.address(), collector.environment());
        RawClient client = sidecar.connect()) {
      assertThat(client.text("ECHO", traceparent)).isEqualTo(traceparent);
      lose(client, outsider, "order:1", "v");
      client.call("ECHO", traceparent);
      win(client, "order:1");

      Span loop = collector.awaitSpan("WATCH loop");
      assertThat(HexFormat.of().formatHex(loop.getParentSpanId().toByteArray())).isEqualTo(parent);
      assertThat(collector.spans()).extracting(Collector::traceId).hasSize(3).containsOnly(trace);
    }
  }

  @Test
  void aDeadCollectorGetsOneCalmLine() throws IOException {
    Map<String, String> environment = collector.environment();
    environment.put("OTEL_EXPORTER_OTLP_ENDPOINT", "http://127.0.0.1:" + Ports.free());
    environment.put("OTEL_JAVA_EXPORTER_OTLP_RETRY_DISABLED", "true");
    Sidecar sidecar = new Sidecar(REDIS.address(), environment);
    try (sidecar;
        RawClient client = sidecar.connect()) {
      for (int i = 1; i <= 3; i++) {
        int spans = i;
        lose(client, outsider, "k", "v");
        patiently().until(() -> dropped(sidecar, "export_failed") >= spans);
      }
      assertThat(sidecar.awaitList("/api/conflicts", 3).get(0).get("traceId").getAsString())
          .matches("(?!0+$)[0-9a-f]{32}");
    }
    assertThat(sidecar.log).filteredOn(line -> line.contains("collector")).hasSize(1);
    assertThat(sidecar.log).allMatch(line -> line.contains(" INFO "));
  }

  @Test
  void trafficAndRecordsGoOnWhileTheCollectorHangs() throws IOException {
    Map<String, String> environment = collector.environment();
    environment.put("OTEL_BSP_MAX_QUEUE_SIZE", "8");
    environment.put("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", "4");
    collector.stall();
    try (Sidecar sidecar = new Sidecar(REDIS.address(), environment);
        RawClient client = sidecar.connect()) {
      for (int i = 0; i < 100; i++) {
        lose(client, outsider, "k", "v");
      }
      win(client, "k");
      assertThat(sidecar.awaitList("/api/conflicts", 100)).hasSize(100);
      assertThat(dropped(sidecar, "queue_full")).isPositive();
      collector.resume();
    }
  }

  @Test
  void aLeakedWatchGivesAFindingAndTheFlagThatHealsIt() throws IOException {
    try (Sidecar sidecar = new Sidecar(REDIS.address(), Map.of(), "--release-after", "20ms");
        RawClient pooled = sidecar.connect()) {
      OrdinaryUse.of(pooled, "basket:");
      sidecar.leak(pooled, "basket:7");
      outsider.call("SET", "basket:7", "v");
      assertThat(Sidecar.write(pooled, "innocent", "v")).isEqualTo("*-1\r\n");

      JsonObject record = sidecar.awaitList("/api/conflicts", 1).get(0);
      assertThat(record.get("lingered").getAsBoolean()).isTrue();
      assertThat(record.getAsJsonObject("advice").get("flag").getAsString())
          .isEqualTo("--heal 'basket:*'");
      JsonObject finding = sidecar.awaitList("/api/findings", 1).get(0);
      assertThat(List.of("rule", "keyPattern", "certainty"))
          .map(field -> finding.get(field).getAsString())
          .containsExactly("lingering-watch", "basket:*", "possible");
    }
  }

  private static double dropped(Sidecar sidecar, String reason) {
    return sidecar.metrics().sum("nilwatch_spans_dropped_total{reason=\"" + reason + "\"}");
  }
}
