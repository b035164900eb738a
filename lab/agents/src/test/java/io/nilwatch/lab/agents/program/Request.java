package io.nilwatch.lab.agents.program;

import brave.Tracing;
import brave.propagation.CurrentTraceContext;
import brave.propagation.TraceContext;
import io.micrometer.tracing.Tracer;
import io.micrometer.tracing.brave.bridge.BraveCurrentTraceContext;
import io.micrometer.tracing.brave.bridge.BraveTracer;
import io.micrometer.tracing.otel.bridge.OtelCurrentTraceContext;
import io.micrometer.tracing.otel.bridge.OtelTracer;
import io.opentelemetry.api.GlobalOpenTelemetry;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanContext;
import io.opentelemetry.api.trace.TracerProvider;
import io.opentelemetry.context.ContextStorage;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import io.opentelemetry.sdk.trace.export.SimpleSpanProcessor;
import io.opentelemetry.sdk.trace.export.SpanExporter;
import java.util.concurrent.atomic.AtomicBoolean;

/** A request's span, current until it is ended. */
record Request(String traceparent, AutoCloseable end) {
  static Request begin(String tracer) {
    return switch (tracer) {
      case "opentelemetry-agent" -> in(GlobalOpenTelemetry.getTracerProvider());
      case "opentelemetry" -> in(sdk());
      case "opentelemetry-wrapped" -> inWrappedStorage();
      case "micrometer-opentelemetry" -> Bridges.openTelemetry();
      case "micrometer-brave" -> Bridges.brave();
      case "broken" -> Bridges.broken();
      default -> throw new IllegalArgumentException(tracer);
    };
  }

  private static TracerProvider sdk() {
    return SdkTracerProvider.builder()
        .addSpanProcessor(SimpleSpanProcessor.create(SpanExporter.composite()))
        .build();
  }

  private static Request in(TracerProvider provider) {
    Span span = provider.get("test").spanBuilder("request").startSpan();
    SpanContext ids = span.getSpanContext();
    return new Request(
        "00-" + ids.getTraceId() + "-" + ids.getSpanId() + "-" + (ids.isSampled() ? "01" : "00"),
        span.makeCurrent());
  }

  /** OpenTelemetry ignores a wrapper that comes after the first use of its context. */
  private static Request inWrappedStorage() {
    AtomicBoolean wrapped = new AtomicBoolean();
    ContextStorage.addWrapper(
        storage -> {
          wrapped.set(true);
          return storage;
        });
    Request request = in(sdk());
    if (!wrapped.get()) {
      throw new IllegalStateException("the wrapper came too late");
    }
    return request;
  }

  private static final class Bridges {
    static Request openTelemetry() {
      var tracer = sdk().get("test");
      return in(new OtelTracer(tracer, new OtelCurrentTraceContext(), event -> {}), () -> {});
    }

    static Request brave() {
      Tracing tracing =
          Tracing.newBuilder().addSpanHandler(new brave.handler.SpanHandler() {}).build();
      var context = new BraveCurrentTraceContext(tracing.currentTraceContext());
      return in(new BraveTracer(tracing.tracer(), context), tracing);
    }

    static Request broken() {
      CurrentTraceContext throwing =
          new CurrentTraceContext() {
            @Override
            public TraceContext get() {
              throw new IllegalStateException("a broken tracer");
            }

            @Override
            public Scope newScope(TraceContext context) {
              return Scope.NOOP;
            }
          };
      return new Request("none", Tracing.newBuilder().currentTraceContext(throwing).build());
    }

    private static Request in(Tracer tracer, AutoCloseable afterwards) {
      var span = tracer.nextSpan().start();
      Tracer.SpanInScope scope = tracer.withSpan(span);
      String traceId = "%32s".formatted(span.context().traceId()).replace(' ', '0');
      return new Request(
          "00-" + traceId + "-" + span.context().spanId() + "-01",
          () -> {
            scope.close();
            afterwards.close();
          });
    }
  }
}
