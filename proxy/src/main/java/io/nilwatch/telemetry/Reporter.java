package io.nilwatch.telemetry;

import io.nilwatch.command.Fields;
import io.nilwatch.event.Cause;
import io.nilwatch.event.Certainty;
import io.nilwatch.event.Conflict;
import io.nilwatch.event.Event;
import io.nilwatch.event.Healing;
import io.nilwatch.event.LoopAttempt;
import io.nilwatch.event.LoopEnd;
import io.nilwatch.event.RetryLoop;
import io.nilwatch.event.Withdrawal;
import io.nilwatch.rules.Finding;
import io.nilwatch.session.TurnWait;
import io.opentelemetry.api.trace.SpanContext;
import java.time.Duration;
import java.util.List;

/** Turns events into records, spans, metrics and log lines. For the telemetry thread only. */
final class Reporter {
  private static final long HALF_LIFE_NANOS = Duration.ofMinutes(1).toNanos();
  private static final Duration REPEAT_AFTER = Duration.ofMinutes(1);

  private final RepeatedConflicts repeated = new RepeatedConflicts();
  private final TelemetryStore store;
  private final ConflictMetrics conflictMetrics;
  private final LoopTraces traces;
  private final Log log;
  private long fadedAt = System.nanoTime();

  Reporter(TelemetryStore store, LoopTraces traces, Log log) {
    this.store = store;
    this.conflictMetrics = new ConflictMetrics(store.metrics.registry, store.name().service());
    this.traces = traces;
    this.log = log;
  }

  void orphanRefused(Event.OrphanRefused refusal) {
    long now = refusal.time();
    RetryLoop loop = RetryLoop.start(null, now, null);
    LoopAttempt attempt =
        new LoopAttempt(
            loop,
            1,
            refusal.client(),
            refusal.server(),
            refusal.database(),
            List.of(),
            now,
            now,
            TurnWait.NONE);
    Conflict conflict =
        new Conflict(
            attempt,
            null,
            Certainty.UNKNOWN,
            Cause.GUARD_LOST,
            null,
            false,
            null,
            null,
            now,
            null,
            null,
            Fields.NONE,
            Fields.NONE);
    record(
        conflict, ConflictKind.of(store.name(), conflict, store.keyText()), ConflictRecord.REFUSED);
    traces.endAt(attempt, "refused");
  }

  void conflict(Conflict conflict) {
    store.turnAdviser.count(conflict);
    ConflictKind kind = ConflictKind.of(store.name(), conflict, store.keyText());
    if (repeated.isRepeat(conflict, kind, traces.isTraced(conflict.attempt()))) {
      conflictMetrics.count(kind);
      store.count(kind, null);
    } else {
      record(conflict, kind, ConflictRecord.NIL);
    }
  }

  private void record(Conflict conflict, ConflictKind kind, String reply) {
    ConflictRecord record =
        ConflictRecord.of(
            store.name(),
            conflict,
            reply,
            traces.traceId(conflict.attempt()),
            store.keyText(),
            store.fleetAheadMillis());
    Exemplars.within(traces.addConflict(conflict, record), () -> conflictMetrics.count(kind));
    store.count(kind.with(record.fix()), record);
    log.write(Log.Topic.CONFLICT, record::logLine, record);
    AdviceRecord advice = record.advice();
    if (advice != null) {
      log.writeOnce(REPEAT_AFTER, advice.name(), Log.Topic.ADVICE, advice::text, advice);
    }
  }

  void healed(Healing healing) {
    HealedRecord group = store.count(HealedRecord.of(healing, store.keyText()));
    List<Object> gist = List.of(group.name(), healing.changed());
    Log.Topic topic = group.leakSite() == null ? Log.Topic.HEALED : Log.Topic.RESCUED;
    log.writeOnce(REPEAT_AFTER, gist, topic, group::logLine, group);
  }

  void withdrawal(Withdrawal withdrawal) {
    store.turnAdviser.count(withdrawal);
    traces.addWithdrawal(withdrawal);
  }

  void loopEnded(LoopEnd end) {
    SpanContext trace = traces.end(end);
    if (end.result() == LoopEnd.Result.ABANDONED) {
      String traceId = trace.isValid() ? trace.getTraceId() : null;
      store.count(GivenUp.of(end.last(), traceId, store.keyText()));
    }
    Exemplars.within(
        trace,
        () -> {
          if (end.result() == LoopEnd.Result.COMMITTED) {
            store.metrics.attemptsPerCommit.record(end.attempts());
          }
          store.metrics.wastedSeconds.increment(end.wastedNanos() / 1e9);
        });
  }

  /** Logs a group's 1st, 10th, 100th sighting and so on. */
  void finding(Finding finding) {
    FindingRecord record = store.findings.add(finding);
    long count = record.count();
    while (count % 10 == 0) {
      count /= 10;
    }
    if (count == 1) {
      FindingRecord advised = record.advisedBy(store.turnAdviser.current());
      log.write(Log.Topic.FINDING, advised::logLine, advised);
    }
  }

  void tick(long now) {
    traces.endStale(now);
    store.tick();
    if (now - fadedAt >= HALF_LIFE_NANOS) {
      fadedAt = now;
      conflictMetrics.fade();
      store.findings.fade();
      store.turnAdviser.fade();
    }
  }

  void finish(Duration patience) {
    traces.flush(patience);
  }
}
