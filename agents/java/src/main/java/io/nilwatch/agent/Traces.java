package io.nilwatch.agent;

import java.lang.reflect.UndeclaredThrowableException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads the current trace from the tracers that a client's class loader can see. Micrometer Tracing
 * keeps its spans in OpenTelemetry or in Brave.
 */
public final class Traces {
  /** One tracer. */
  interface Source {
    /** The W3C traceparent of the current request, or null. */
    @Nullable String current() throws Throwable;
  }

  private final Source[] sources;

  public Traces(ClassLoader loader) {
    List<Source> found = new ArrayList<>();
    try {
      // Under OpenTelemetry's agent, the application's own copy of the API only mirrors it.
      if (has(null, OpenTelemetrySource.AGENT + "api.trace.Span")) {
        found.add(OpenTelemetrySource.ofAgent(ClassLoader.getPlatformClassLoader()));
      } else if (has(loader, OpenTelemetrySource.SDK + "api.trace.Span")) {
        found.add(OpenTelemetrySource.ofSdk(loader));
      }
      if (has(loader, "brave.Tracing")) {
        found.add(new BraveSource(loader));
      }
    } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
      Faults.warn("cannot read traces from this version of the tracer", e);
    }
    sources = found.toArray(new Source[0]);
  }

  @Nullable String current() {
    try {
      for (Source source : sources) {
        String trace = source.current();
        if (trace != null) {
          return trace;
        }
      }
      return null;
    } catch (RuntimeException | Error e) {
      throw e;
    } catch (Throwable e) {
      throw new UndeclaredThrowableException(e);
    }
  }

  static String traceparent(String traceId, String spanId, boolean sampled) {
    String padding = traceId.length() == 16 ? "0000000000000000" : "";
    return "00-" + padding + traceId + "-" + spanId + (sampled ? "-01" : "-00");
  }

  private static boolean has(@Nullable ClassLoader loader, String className) {
    try {
      Class.forName(className, false, loader);
      return true;
    } catch (ClassNotFoundException e) {
      return false;
    }
  }
}
