package io.nilwatch.agent;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The current span of OpenTelemetry's agent or SDK.
 *
 * <p>Their instrumentation can make a span for the Redis command itself current. Outside a request,
 * that span has a new trace for each command, and the proxy would take one caller for several. So a
 * client span never counts: its parent does, if it has one.
 */
final class OpenTelemetrySource implements Traces.Source {
  static final String SDK = "io.opentelemetry.";
  static final String AGENT = "io.opentelemetry.javaagent.shaded.io.opentelemetry.";
  private static final String INSTRUMENTATION =
      "io.opentelemetry.javaagent.shaded.instrumentation.api.";

  /** What a span that is recorded can tell. The agent's SDK is in a class loader of its own. */
  private record Recorded(Getter kind, Getter parent) {}

  private final ClassValue<Optional<Recorded>> recorded =
      new ClassValue<>() {
        @Override
        protected Optional<Recorded> computeValue(Class<?> span) {
          try {
            Class<?> readable = Fields.classBeside(span, SDK + "sdk.trace.ReadableSpan");
            return readable.isAssignableFrom(span)
                ? Optional.of(
                    new Recorded(
                        new Getter(readable, "getKind"),
                        new Getter(readable, "getParentSpanContext")))
                : Optional.empty();
          } catch (ReflectiveOperationException | IllegalStateException e) {
            return Optional.empty();
          }
        }
      };

  private final Getter currentContext;
  private final MethodHandle spanIn;
  private final Getter idsOf;
  private final Getter isValid;
  private final Getter traceId;
  private final Getter spanId;
  private final Getter isSampled;

  // A span that is not sampled has no kind or parent, but the agent marks these in the context.
  private final List<MethodHandle> clientSpansIn = new ArrayList<>();
  private @Nullable MethodHandle rootSpanIn;

  private @Nullable VarHandle storageIsInitialized;

  private OpenTelemetrySource(ClassLoader loader, String prefix)
      throws ReflectiveOperationException {
    Class<?> context = loader.loadClass(prefix + "context.Context");
    Class<?> span = loader.loadClass(prefix + "api.trace.Span");
    Class<?> ids = loader.loadClass(prefix + "api.trace.SpanContext");
    currentContext = new Getter(context, "current");
    spanIn = generic(fromContext(span, context));
    idsOf = new Getter(span, "getSpanContext");
    isValid = new Getter(ids, "isValid");
    traceId = new Getter(ids, "getTraceId");
    spanId = new Getter(ids, "getSpanId");
    isSampled = new Getter(ids, "isSampled");
  }

  static OpenTelemetrySource ofSdk(ClassLoader loader) throws ReflectiveOperationException {
    OpenTelemetrySource source = new OpenTelemetrySource(loader, SDK);
    source.storageIsInitialized =
        Fields.of(loader.loadClass(SDK + "context.ContextStorageWrappers"), "storageInitialized");
    return source;
  }

  static OpenTelemetrySource ofAgent(ClassLoader loader) throws ReflectiveOperationException {
    OpenTelemetrySource source = new OpenTelemetrySource(loader, AGENT);
    Class<?> context = loader.loadClass(AGENT + "context.Context");
    Class<?> keys = loader.loadClass(INSTRUMENTATION + "internal.SpanKey");
    for (String key : List.of("DB_CLIENT", "KIND_CLIENT")) {
      source.clientSpansIn.add(
          generic(fromContext(keys, context).bindTo(keys.getField(key).get(null))));
    }
    Class<?> root = loader.loadClass(INSTRUMENTATION + "instrumenter.LocalRootSpan");
    source.rootSpanIn = generic(fromContext(root, context));
    return source;
  }

  @Override
  public @Nullable String current() throws Throwable {
    // The first look at the context fixes its storage, and the application could then no longer
    // wrap it, as Spring Boot does.
    if (storageIsInitialized != null && !(boolean) storageIsInitialized.get()) {
      return null;
    }
    Object context = currentContext.of(this);
    Object span = (Object) spanIn.invokeExact(context);
    Object ids = span == null ? null : idsOfRequest(context, span);
    if (ids == null || !(Boolean) isValid.of(ids)) {
      return null;
    }
    return Traces.traceparent(
        (String) traceId.of(ids), (String) spanId.of(ids), (Boolean) isSampled.of(ids));
  }

  private @Nullable Object idsOfRequest(Object context, Object span) throws Throwable {
    Recorded known = recorded.get(span.getClass()).orElse(null);
    if (known != null) {
      boolean client = ((Enum<?>) known.kind().of(span)).name().equals("CLIENT");
      return client ? known.parent().of(span) : idsOf.of(span);
    }
    for (MethodHandle clientSpanIn : clientSpansIn) {
      if (rootSpanIn != null && span.equals((Object) clientSpanIn.invokeExact(context))) {
        Object root = (Object) rootSpanIn.invokeExact(context);
        // With no root marked, the request's span was made by hand, and this one is its child.
        return span.equals(root) ? null : idsOf.of(root == null ? span : root);
      }
    }
    return idsOf.of(span);
  }

  private static MethodHandle fromContext(Class<?> owner, Class<?> context)
      throws ReflectiveOperationException {
    return MethodHandles.lookup().unreflect(owner.getMethod("fromContextOrNull", context));
  }

  private static MethodHandle generic(MethodHandle handle) {
    return handle.asType(MethodType.genericMethodType(1));
  }
}
