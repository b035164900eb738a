package io.nilwatch.app;

import static io.nilwatch.Rig.lose;
import static io.nilwatch.Rig.patiently;
import static io.nilwatch.Rig.win;
import static io.nilwatch.telemetry.Collector.attributes;
import static io.nilwatch.telemetry.Collector.traceId;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import io.nilwatch.Rig;
import io.nilwatch.kit.Ports;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.telemetry.Collector;
import io.opentelemetry.proto.trace.v1.Span;
import java.io.IOException;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** From a nil EXEC on a real Redis to each output. */
class ConflictReportingTest {
  @AutoClose private static final RedisServer REDIS = RedisServer.start();

  @AutoClose private final Collector collector = new Collector();
  @AutoClose private final RawClient outsider = REDIS.connect();

  @RegisterExtension final Rig rig = new Rig().borrowing(REDIS);

  ConflictReportingTest() throws IOException {}

  @Test
  void everyOutputNamesTheKeyAndLeadsToTheSameTrace() {
    rig.exportingTo(collector).start();
    RawClient client = rig.connect();
    RawClient rival = rig.connect();
    rival.call("CLIENT", "SETNAME", "pricing");
    lose(client, rival, "cart:{42}:items", "v");

    Span nil = collector.awaitSpan("EXEC nil");
    assertThat(attributes(nil))
        .containsEntry("nilwatch.conflict.key", "cart:{42}:items")
        .containsEntry("server.port", (long) REDIS.port());
    assertThat(collector.awaitSpan("SET by pricing").getStartTimeUnixNano())
        .isBetween(nil.getStartTimeUnixNano(), nil.getEndTimeUnixNano());

    JsonObject record = rig.awaitList("/api/conflicts", 1).get(0);
    assertThat(List.of("key", "cause", "certainty", "traceId"))
        .map(field -> record.get(field).getAsString())
        .containsExactly("cart:{42}:items", "local_write", "confirmed", traceId(nil));
    assertThat(record.getAsJsonObject("writer").get("name").getAsString()).isEqualTo("pricing");

    assertThat(rig.metrics().series("nilwatch_conflicts_total"))
        .singleElement()
        .asString()
        .contains("{cause=\"local_write\",key_pattern=\"cart:{*}:items\"} 1.0 # {")
        .contains("trace_id=\"" + traceId(nil));
    patiently()
        .until(
            () ->
                rig.log.stream()
                    .anyMatch(
                        line -> line.contains("cart:{42}:items") && line.contains(traceId(nil))));
  }

  @Test
  void aRetryLoopIsOneTraceAndACalmCommitIsNone() {
    rig.exportingTo(collector).start();
    RawClient client = rig.connect();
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
    patiently().until(() -> rig.metrics().sum("nilwatch_attempts_per_commit_sum") == 1 + 3);
  }

  @Test
  void anEchoedTraceparentPutsTheLoopInTheApplicationsTrace() {
    String trace = "0af7651916cd43dd8448eb211c80319c";
    String parent = "b7ad6b7169203331";
    String traceparent = "00-" + trace + "-" + parent + "-01";
    rig.exportingTo(collector).start();
    RawClient client = rig.connect();
    assertThat(client.text("ECHO", traceparent)).isEqualTo(traceparent);
    lose(client, outsider, "order:1", "v");
    client.call("ECHO", traceparent);
    win(client, "order:1");

    Span loop = collector.awaitSpan("WATCH loop");
    assertThat(HexFormat.of().formatHex(loop.getParentSpanId().toByteArray())).isEqualTo(parent);
    assertThat(collector.spans()).extracting(Collector::traceId).hasSize(3).containsOnly(trace);
  }

  @Test
  void aDeadCollectorGetsOneCalmLine() {
    rig.exportingTo(collector);
    rig.environment.put("OTEL_EXPORTER_OTLP_ENDPOINT", "http://127.0.0.1:" + Ports.free());
    rig.environment.put("OTEL_JAVA_EXPORTER_OTLP_RETRY_DISABLED", "true");
    rig.start();
    RawClient client = rig.connect();
    for (int i = 1; i <= 3; i++) {
      int spans = i;
      lose(client, outsider, "k", "v" + i);
      patiently().until(() -> dropped("export_failed") >= spans);
    }
    assertThat(rig.awaitList("/api/conflicts", 3).get(0).get("traceId").getAsString())
        .matches("(?!0+$)[0-9a-f]{32}");
    client.close();
    patiently().until(() -> rig.count("connections_closed_total") == 1);
    rig.stopProxy();
    assertThat(rig.log).filteredOn(line -> line.contains("collector")).hasSize(1);
    assertThat(rig.log).allMatch(line -> line.contains(" INFO "));
  }

  @Test
  void trafficAndRecordsGoOnWhileTheCollectorHangs() {
    rig.exportingTo(collector);
    rig.environment.put("OTEL_BSP_MAX_QUEUE_SIZE", "8");
    rig.environment.put("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", "4");
    collector.stall();
    rig.start();
    RawClient client = rig.connect();
    for (int i = 0; i < 100; i++) {
      lose(client, outsider, "k", "v");
    }
    win(client, "k");
    assertThat(rig.awaitList("/api/conflicts", 100)).hasSize(100);
    assertThat(dropped("queue_full")).isPositive();
    collector.resume();
  }

  @Test
  void aLeakedWatchGivesAFindingAndAdvice() {
    rig.start("--release-after", "20ms");
    RawClient pooled = rig.connect();
    rig.linger(pooled, "WATCH basket:7");
    outsider.call("SET", "basket:7", "v");
    assertThat(Rig.write(pooled, "innocent", "v")).isEqualTo("*-1\r\n");

    JsonObject record = rig.awaitList("/api/conflicts", 1).get(0);
    assertThat(record.get("lingered").getAsBoolean()).isTrue();
    assertThat(record.getAsJsonObject("advice").get("fix").getAsString())
        .contains("UNWATCH after [WATCH basket:7]");
    JsonObject finding = rig.awaitList("/api/findings", 1).get(0);
    assertThat(List.of("rule", "keyPattern", "certainty"))
        .map(field -> finding.get(field).getAsString())
        .containsExactly("lingering-watch", "basket:*", "possible");
  }

  private double dropped(String reason) {
    return rig.metrics().sum("nilwatch_spans_dropped_total{reason=\"" + reason + "\"}");
  }
}
