package io.nilwatch.agent;

import org.jspecify.annotations.Nullable;

/** The current span of Brave. */
final class BraveSource implements Traces.Source {
  private final Getter currentTracing;
  private final Getter scopes;
  private final Getter currentSpan;
  private final Getter traceId;
  private final Getter spanId;
  private final Getter sampled;

  BraveSource(ClassLoader loader) throws ReflectiveOperationException {
    Class<?> tracing = loader.loadClass("brave.Tracing");
    Class<?> span = loader.loadClass("brave.propagation.TraceContext");
    currentTracing = new Getter(tracing, "current");
    scopes = new Getter(tracing, "currentTraceContext");
    currentSpan = new Getter(loader.loadClass("brave.propagation.CurrentTraceContext"), "get");
    traceId = new Getter(span, "traceIdString");
    spanId = new Getter(span, "spanIdString");
    sampled = new Getter(span, "sampled");
  }

  @Override
  public @Nullable String current() throws Throwable {
    Object tracing = currentTracing.of(this);
    Object span = tracing == null ? null : currentSpan.of(scopes.of(tracing));
    if (span == null) {
      return null;
    }
    return Traces.traceparent(
        (String) traceId.of(span), (String) spanId.of(span), Boolean.TRUE.equals(sampled.of(span)));
  }
}
