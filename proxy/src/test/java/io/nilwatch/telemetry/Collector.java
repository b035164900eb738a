package io.nilwatch.telemetry;

import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.opentelemetry.proto.collector.trace.v1.ExportTraceServiceRequest;
import io.opentelemetry.proto.common.v1.AnyValue;
import io.opentelemetry.proto.common.v1.KeyValue;
import io.opentelemetry.proto.trace.v1.Span;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;

/** An OTLP/HTTP receiver that decodes what it gets with OpenTelemetry's own protobuf classes. */
public final class Collector implements AutoCloseable {
  private final List<ExportTraceServiceRequest> requests = new CopyOnWriteArrayList<>();
  private final HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
  private volatile CompletableFuture<Void> gate = CompletableFuture.completedFuture(null);

  public Collector() throws IOException {
    server.createContext("/v1/traces", this::receive);
    server.start();
  }

  /** The variables that send traces here, promptly. */
  public Map<String, String> environment() {
    return new HashMap<>(
        Map.of(
            "OTEL_EXPORTER_OTLP_ENDPOINT",
            "http://127.0.0.1:" + server.getAddress().getPort(),
            "OTEL_BSP_SCHEDULE_DELAY",
            "20"));
  }

  /** Leaves requests unanswered until {@link #resume}. */
  public void stall() {
    gate = new CompletableFuture<>();
  }

  public void resume() {
    gate.complete(null);
  }

  public List<ExportTraceServiceRequest> requests() {
    return requests;
  }

  public List<Span> spans() {
    return requests.stream()
        .flatMap(request -> request.getResourceSpansList().stream())
        .flatMap(resource -> resource.getScopeSpansList().stream())
        .flatMap(scope -> scope.getSpansList().stream())
        .toList();
  }

  public List<Span> spans(String name) {
    return spans().stream().filter(span -> span.getName().equals(name)).toList();
  }

  public Span awaitSpan(String name) {
    return await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> spans(name), spans -> !spans.isEmpty())
        .get(0);
  }

  public static String traceId(Span span) {
    return HexFormat.of().formatHex(span.getTraceId().toByteArray());
  }

  public static Map<String, Object> attributes(List<KeyValue> pairs) {
    Map<String, Object> attributes = new HashMap<>();
    pairs.forEach(pair -> attributes.put(pair.getKey(), plain(pair.getValue())));
    return attributes;
  }

  public static Map<String, Object> attributes(Span span) {
    return attributes(span.getAttributesList());
  }

  @Override
  public void close() {
    resume();
    server.stop(0);
  }

  private void receive(HttpExchange exchange) throws IOException {
    requests.add(ExportTraceServiceRequest.parseFrom(exchange.getRequestBody()));
    gate.join();
    exchange.sendResponseHeaders(200, -1);
    exchange.close();
  }

  private static Object plain(AnyValue value) {
    return switch (value.getValueCase()) {
      case INT_VALUE -> value.getIntValue();
      case BOOL_VALUE -> value.getBoolValue();
      case ARRAY_VALUE ->
          value.getArrayValue().getValuesList().stream().map(Collector::plain).toList();
      default -> value.getStringValue();
    };
  }
}
