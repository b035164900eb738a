package io.nilwatch.telemetry;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.nilwatch.event.Conflict;
import io.nilwatch.event.LoopAttempt;
import io.nilwatch.event.LoopEnd;
import io.nilwatch.event.OperatorLog;
import io.nilwatch.event.RetryLoop;
import io.nilwatch.event.Withdrawal;
import io.nilwatch.event.Writer;
import io.nilwatch.memory.Memory;
import io.nilwatch.note.Site;
import io.nilwatch.note.Traceparent;
import io.nilwatch.redaction.KeyText;
import io.nilwatch.session.TurnWait;
import io.nilwatch.topology.Address;
import io.opentelemetry.api.common.AttributeKey;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanBuilder;
import io.opentelemetry.api.trace.SpanContext;
import io.opentelemetry.api.trace.SpanKind;
import io.opentelemetry.api.trace.Tracer;
import io.opentelemetry.api.trace.propagation.W3CTraceContextPropagator;
import io.opentelemetry.context.Context;
import io.opentelemetry.context.propagation.TextMapGetter;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import java.time.Duration;
import java.time.Instant;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One trace for each retry loop: a span for the loop, under it one per attempt and per wait for a
 * turn, and under an attempt the write that spoiled it. For the telemetry thread only.
 */
final class LoopTraces {
  static final int MAX_OPEN = Memory.scaled(4096);

  /** A loop that never ends must not make a trace that no viewer can open. */
  static final int ATTEMPTS_PER_TRACE = 1000;

  /** By then the event that ends a loop must have been dropped. */
  private static final long STALE_NANOS = Duration.ofMinutes(5).toNanos();

  private static final String NO_COLLECTOR =
      "no collector is taking traces, so they are dropped; metrics, the log and the API still work."
          + " Point OTEL_EXPORTER_OTLP_ENDPOINT at an OTLP/HTTP port, or set"
          + " OTEL_TRACES_EXPORTER=none";

  private static final TextMapGetter<String> TRACEPARENT =
      (traceparent, header) -> header.equals("traceparent") ? traceparent : null;

  /**
   * @param epochOffset from {@link System#nanoTime} to the wall clock; one for the whole trace
   */
  private record Open(Span span, long epochOffset, int attempts, long lastEndedAt) {}

  /** Least recently active first. */
  private final Map<Long, Open> open = new LinkedHashMap<>(16, 0.75f, true);

  private final SdkTracerProvider provider;
  private final Tracer tracer;
  private final SpanAccounting accounting;
  private final KeyText keyText;

  LoopTraces(Map<String, String> environment, Metrics metrics, KeyText keyText, OperatorLog log) {
    this.accounting = new SpanAccounting(metrics, () -> log.onInfo(NO_COLLECTOR));
    this.provider = TraceExport.start(environment, accounting, log::onWarning);
    this.tracer = provider.get("nilwatch");
    this.keyText = keyText;
  }

  /** Whether its loop has a trace already, or is part of the application's. */
  boolean isTraced(LoopAttempt attempt) {
    return Traceparent.isSampled(attempt.loop().traceparent())
        || open.containsKey(attempt.loop().id());
  }

  /** Starts the attempt's trace if need be, and returns its id. */
  String traceId(LoopAttempt attempt) {
    return loopOf(attempt).span.getSpanContext().getTraceId();
  }

  SpanContext addConflict(Conflict conflict, ConflictRecord record) {
    LoopAttempt attempt = conflict.attempt();
    Open loop = loopOf(attempt);
    if (!isWorthMaking(spansOf(attempt) + (conflict.writer() == null ? 0 : 1), loop)) {
      return loop.span.getSpanContext();
    }
    Span span = startAttempt("EXEC " + record.reply(), "EXEC", loop, attempt, record.watched());
    locate(span, conflict.site());
    put(span, SpanKeys.LINES, record.lines());
    put(span, SpanKeys.LEAK_SITE, record.leakSite());
    put(span, SpanKeys.ID, record.id());
    put(span, SpanKeys.INSTANCE, record.instance());
    put(span, SpanKeys.SERVICE, record.service());
    put(span, SpanKeys.PEERS_HEARD, record.peersHeard());
    put(span, SpanKeys.KEY, record.key());
    put(span, SpanKeys.KEY_PATTERN, record.keyPattern());
    put(span, SpanKeys.CAUSE, record.cause());
    put(span, SpanKeys.CERTAINTY, record.certainty());
    span.setAttribute(SpanKeys.LINGERED, record.lingered());
    AdviceRecord advice = record.advice();
    put(span, SpanKeys.ADVICE, advice == null ? null : advice.text());
    Writer writer = conflict.writer();
    ConflictRecord.WriterRecord shown = record.writer();
    if (writer != null && shown != null) {
      // Under its bare name it would read as one of the attempt's own commands.
      String by =
          switch (conflict.cause()) {
            case OWN_WRITE -> " by this client";
            case PEER_WRITE -> " by " + shown.service();
            default -> " by " + nameOfLocal(shown);
          };
      Span write =
          command(
                  shown.command() + by + SiteText.place(" at ", shown.site()),
                  shown.command(),
                  span,
                  attempt)
              .addLink(Span.fromContext(contextOf(writer.traceparent())).getSpanContext())
              .setStartTimestamp(loop.epochOffset + writer.sentAt(), NANOSECONDS)
              .startSpan();
      describeWriter(span, shown);
      describeWriter(write, shown);
      locate(write, writer.site());
      write.end(loop.epochOffset + writer.answeredAt(), NANOSECONDS);
    }
    span.end(loop.epochOffset + attempt.endedAt(), NANOSECONDS);
    return span.getSpanContext();
  }

  /** A service that was not given is the instance, which says nothing about a client. */
  private static String nameOfLocal(ConflictRecord.WriterRecord writer) {
    boolean hasService = !writer.service().equals(writer.instance());
    return Objects.requireNonNullElse(
        writer.name(), hasService ? writer.service() : "another client");
  }

  void addWithdrawal(Withdrawal withdrawal) {
    String way = withdrawal.way().name();
    switch (withdrawal.way()) {
      case UNWATCH, DISCARD -> addAttempt(way, way, withdrawal.attempt());
      case EXECABORT -> addAttempt("EXEC failed", "EXEC", withdrawal.attempt());
      case DISCONNECT -> addAttempt("connection closed", "WATCH", withdrawal.attempt());
    }
  }

  SpanContext end(LoopEnd end) {
    if (end.result() == LoopEnd.Result.COMMITTED) {
      addAttempt("EXEC", "EXEC", end.last());
    }
    return endAt(end.last(), end.result().name().toLowerCase(Locale.ROOT));
  }

  /** Without a nil, only a traceparent or a wait for a turn is worth a trace. */
  private void addAttempt(String name, String operation, LoopAttempt attempt) {
    if (isTraced(attempt) || attempt.turnWait().length() > 0) {
      Open loop = loopOf(attempt);
      if (isWorthMaking(spansOf(attempt), loop)) {
        Span span =
            startAttempt(name, operation, loop, attempt, Text.ofKeys(attempt.watched(), keyText));
        locate(span, attempt.loop().site());
        span.end(loop.epochOffset + attempt.endedAt(), NANOSECONDS);
      }
    }
  }

  SpanContext endAt(LoopAttempt last, String outcome) {
    Open loop = open.remove(last.loop().id());
    if (loop == null) {
      return SpanContext.getInvalid();
    }
    end(loop, outcome);
    return loop.span.getSpanContext();
  }

  void endStale(long now) {
    endOldestWhile(loop -> now - loop.lastEndedAt > STALE_NANOS);
  }

  /** Ends every loop, and waits no longer than this for the export. */
  void flush(Duration patience) {
    endOldestWhile(loop -> true);
    provider.shutdown().join(patience.toNanos(), NANOSECONDS);
  }

  private static int spansOf(LoopAttempt attempt) {
    return attempt.turnWait().length() > 0 ? 2 : 1;
  }

  private boolean isWorthMaking(int spans, Open loop) {
    return loop.span.getSpanContext().isSampled() && accounting.offerRoomFor(spans);
  }

  private Open loopOf(LoopAttempt attempt) {
    Open loop = open.get(attempt.loop().id());
    if (loop != null
        && attempt.number() > loop.attempts
        && loop.attempts % ATTEMPTS_PER_TRACE == 0) {
      end(loop, "continued");
      loop =
          startLoop(attempt.loop(), LoopAttempt.startOf(attempt.watchedAt(), attempt.turnWait()));
    } else if (loop == null) {
      endOldestWhile(oldest -> open.size() >= MAX_OPEN);
      loop = startLoop(attempt.loop(), attempt.loop().startedAt());
    }
    loop = new Open(loop.span, loop.epochOffset, attempt.number(), attempt.endedAt());
    open.put(attempt.loop().id(), loop);
    return loop;
  }

  /** An empty one for null. */
  private static Context contextOf(@Nullable String traceparent) {
    return W3CTraceContextPropagator.getInstance()
        .extract(Context.root(), traceparent, TRACEPARENT);
  }

  private Open startLoop(RetryLoop loop, long startedAt) {
    long epochOffset = Duration.between(Instant.EPOCH, Instant.now()).toNanos() - System.nanoTime();
    Span span =
        tracer
            .spanBuilder("WATCH loop")
            .setParent(contextOf(loop.traceparent()))
            .setStartTimestamp(epochOffset + startedAt, NANOSECONDS)
            .startSpan();
    locate(span, loop.site());
    return new Open(span, epochOffset, 0, startedAt);
  }

  private Span startAttempt(
      String name, String operation, Open loop, LoopAttempt attempt, List<String> watched) {
    TurnWait wait = attempt.turnWait();
    if (wait.length() > 0) {
      tracer
          .spanBuilder("wait for turn")
          .setParent(Context.root().with(loop.span))
          .setStartTimestamp(loop.epochOffset + wait.from(), NANOSECONDS)
          .setAttribute(SpanKeys.ATTEMPT, (long) attempt.number())
          .setAttribute(SpanKeys.WATCHED, watched)
          .startSpan()
          .end(loop.epochOffset + wait.until(), NANOSECONDS);
    }
    Span span =
        command(name, operation, loop.span, attempt)
            .setStartTimestamp(loop.epochOffset + attempt.watchedAt(), NANOSECONDS)
            .setAttribute(SpanKeys.ATTEMPT, (long) attempt.number())
            .setAttribute(SpanKeys.WATCHED, watched)
            .startSpan();
    ClientRecord client = ClientRecord.of(attempt.client());
    put(span, SpanKeys.CLIENT_NAME, client.name());
    put(span, SpanKeys.CLIENT_LIBRARY, client.library());
    put(span, SpanKeys.CLIENT_ADDRESS, client.address());
    return span;
  }

  private SpanBuilder command(String name, String operation, Span parent, LoopAttempt attempt) {
    Address server =
        Objects.requireNonNullElse(
            Address.parse(attempt.server()), new Address(attempt.server(), 0));
    return tracer
        .spanBuilder(name)
        .setParent(Context.root().with(parent))
        .setSpanKind(SpanKind.CLIENT)
        .setAttribute(SpanKeys.DB_SYSTEM, "redis")
        .setAttribute(SpanKeys.DB_NAMESPACE, Integer.toString(attempt.database()))
        .setAttribute(SpanKeys.DB_OPERATION, operation)
        .setAttribute(SpanKeys.SERVER_ADDRESS, server.host())
        .setAttribute(SpanKeys.SERVER_PORT, (long) server.port());
  }

  private void endOldestWhile(Predicate<Open> condition) {
    for (Iterator<Open> loops = open.values().iterator(); loops.hasNext(); ) {
      Open loop = loops.next();
      if (!condition.test(loop)) {
        return;
      }
      loops.remove();
      end(loop, "unknown");
    }
  }

  private static void end(Open loop, String outcome) {
    loop.span.setAttribute(SpanKeys.LOOP_OUTCOME, outcome);
    loop.span.setAttribute(SpanKeys.LOOP_ATTEMPTS, loop.attempts);
    loop.span.end(loop.epochOffset + loop.lastEndedAt, NANOSECONDS);
  }

  private static void describeWriter(Span span, ConflictRecord.WriterRecord writer) {
    put(span, SpanKeys.WRITER_NAME, writer.name());
    put(span, SpanKeys.WRITER_ADDRESS, writer.address());
    put(span, SpanKeys.WRITER_COMMAND, writer.command());
    put(span, SpanKeys.WRITER_INSTANCE, writer.instance());
    put(span, SpanKeys.WRITER_SERVICE, writer.service());
    put(span, SpanKeys.WRITER_CERTAINTY, writer.certainty());
    put(span, SpanKeys.WRITER_SITE, writer.site());
  }

  private static void locate(Span span, @Nullable Site site) {
    if (site != null && span.isRecording()) {
      Site.Frame frame = site.innermost();
      span.setAttribute(SpanKeys.CODE_FILE, frame.file());
      span.setAttribute(SpanKeys.CODE_LINE, frame.line());
      put(span, SpanKeys.CODE_FUNCTION, frame.function().isEmpty() ? null : frame.function());
      put(span, SpanKeys.CODE_STACK, site.frames().size() > 1 ? site.toString() : null);
    }
  }

  private static void put(Span span, AttributeKey<String> name, @Nullable String value) {
    if (value != null) {
      span.setAttribute(name, value);
    }
  }
}
