package io.nilwatch.telemetry;

import io.opentelemetry.api.common.AttributeKey;
import io.opentelemetry.sdk.autoconfigure.AutoConfiguredOpenTelemetrySdk;
import io.opentelemetry.sdk.resources.Resource;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import io.opentelemetry.sdk.trace.export.SimpleSpanProcessor;
import io.opentelemetry.sdk.trace.export.SpanExporter;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.logging.Level;
import java.util.logging.Logger;

/** Sets up the OpenTelemetry SDK from the standard {@code OTEL_*} variables, for traces only. */
final class TraceExport {
  private static final int QUEUE_SIZE = 2048;
  private static final Map<String, String> DEFAULTS =
      Map.of("otel.exporter.otlp.protocol", "http/protobuf", "otel.bsp.schedule.delay", "1s");

  /** Held here because the JDK forgets the level of a logger that nobody refers to. */
  private static final Logger SDK_LOG = Logger.getLogger("io.opentelemetry");

  private TraceExport() {}

  /** Unusable variables must not stop traffic: they give a warning, and ids without export. */
  static SdkTracerProvider start(
      Map<String, String> environment, SpanAccounting accounting, Consumer<String> warn) {
    // The SDK prints a stack trace for each failed export; the accounting reports those calmly.
    SDK_LOG.setLevel(Level.OFF);
    try {
      SdkTracerProvider provider = configure(environment, accounting);
      if (accounting.hasEntrance()) {
        return provider;
      }
    } catch (RuntimeException e) {
      warn.accept("traces are not exported, because an OTEL_* variable is unusable: " + reason(e));
    }
    // With no processor at all the SDK makes no ids, and records need one to tie a loop together.
    return SdkTracerProvider.builder()
        .addSpanProcessor(SimpleSpanProcessor.create(SpanExporter.composite()))
        .build();
  }

  private static SdkTracerProvider configure(
      Map<String, String> environment, SpanAccounting accounting) {
    return AutoConfiguredOpenTelemetrySdk.builder()
        .disableShutdownHook()
        .addPropertiesSupplier(() -> DEFAULTS)
        .addPropertiesCustomizer(config -> properties(environment))
        .addResourceCustomizer((resource, config) -> named(resource))
        .addSpanExporterCustomizer((exporter, config) -> accounting.exit(exporter))
        .addSpanProcessorCustomizer(
            (batcher, config) ->
                accounting.entrance(batcher, config.getInt("otel.bsp.max.queue.size", QUEUE_SIZE)))
        .build()
        .getOpenTelemetrySdk()
        .getSdkTracerProvider();
  }

  private static Map<String, String> properties(Map<String, String> environment) {
    Map<String, String> properties = new HashMap<>();
    environment.forEach(
        (name, value) -> {
          if (name.startsWith("OTEL_") && !value.isEmpty()) {
            properties.put(name.toLowerCase(Locale.ROOT).replace('_', '.'), value);
          }
        });
    properties.put("otel.metrics.exporter", "none");
    properties.put("otel.logs.exporter", "none");
    // The spans' parents come from notes and ECHO, so a propagator that a platform names is never
    // needed.
    properties.put("otel.propagators", "none");
    return properties;
  }

  private static Resource named(Resource resource) {
    Resource unnamed = Resource.getDefault();
    AttributeKey<String> name = AttributeKey.stringKey("service.name");
    return Objects.equals(resource.getAttribute(name), unnamed.getAttribute(name))
        ? resource.toBuilder().put(name, "nilwatch").build()
        : resource;
  }

  /** The SDK's message up to the value that it quotes, which may be a header with a credential. */
  private static String reason(RuntimeException e) {
    Throwable root = e;
    while (root.getCause() != null && String.valueOf(root.getMessage()).startsWith("Unexpected")) {
      root = root.getCause();
    }
    String message = String.valueOf(root.getMessage());
    if (message.contains("otel.traces.exporter")) {
      return "the only exporters are otlp and none";
    }
    return message.contains("GrpcSender")
        ? "gRPC is not supported; use OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf and port 4318"
        : message.replaceFirst("(?s)(=|: (?!otel\\.)|\\S*://).*", "");
  }
}
