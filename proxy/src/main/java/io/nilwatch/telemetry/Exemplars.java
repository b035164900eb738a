package io.nilwatch.telemetry;

import io.opentelemetry.api.trace.SpanContext;

/** Tells Micrometer which span a measurement belongs to. */
final class Exemplars implements io.prometheus.metrics.tracer.common.SpanContext {
  // Not OpenTelemetry's own context, whose first use would scan the class path on the event loop.
  private static final ThreadLocal<SpanContext> CURRENT =
      ThreadLocal.withInitial(SpanContext::getInvalid);

  static void within(SpanContext span, Runnable measurements) {
    CURRENT.set(span);
    try {
      measurements.run();
    } finally {
      CURRENT.set(SpanContext.getInvalid());
    }
  }

  @Override
  public String getCurrentTraceId() {
    return CURRENT.get().getTraceId();
  }

  @Override
  public String getCurrentSpanId() {
    return CURRENT.get().getSpanId();
  }

  @Override
  public boolean isCurrentSpanSampled() {
    return CURRENT.get().isSampled();
  }

  @Override
  public void markCurrentSpanAsExemplar() {
    // The span has ended by the time it is measured.
  }
}
