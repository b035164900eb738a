package io.nilwatch.telemetry;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.nilwatch.event.Conflict;
import io.nilwatch.event.Event;
import io.nilwatch.event.Event.Count;
import io.nilwatch.event.EventSink;
import io.nilwatch.event.Healing;
import io.nilwatch.event.LoopEnd;
import io.nilwatch.event.Withdrawal;
import io.nilwatch.memory.Memory;
import io.nilwatch.rules.Finding;
import io.nilwatch.rules.Provoked;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Receives the proxy's events. On the event loop it only counts, or offers to a bounded queue; a
 * thread of its own does the rest, so neither a slow collector nor a stuck log can reach traffic.
 */
public final class Telemetry implements EventSink, AutoCloseable {
  private static final long QUEUE_BYTES = Memory.scaled(8 << 20);

  private static final Duration FLUSH_PATIENCE = Duration.ofSeconds(4);
  private static final Duration CATCH_UP_PATIENCE = Duration.ofSeconds(30);

  private final TelemetryStore store;
  private final Metrics metrics;
  private final Map<String, String> environment;
  private final Log log;
  private final TurnLog turnLog;
  private final TelemetryThread worker;

  /** For the telemetry thread only. */
  private @Nullable Reporter reporter;

  /**
   * Events wait in the queue until {@link #start}.
   *
   * @param environment where the {@code OTEL_*} variables are
   * @param logLines called on the telemetry thread, so it may block
   */
  public Telemetry(
      TelemetryStore store,
      Map<String, String> environment,
      LogFormat logFormat,
      LogScope logScope,
      Consumer<String> logLines) {
    this.store = store;
    this.metrics = store.metrics;
    this.environment = environment;
    this.log = new Log(logFormat, logScope, logLines, System::nanoTime);
    this.turnLog = new TurnLog(log, store.keyText(), System.nanoTime());
    this.worker = new TelemetryThread(QUEUE_BYTES, metrics.eventsDropped, this::tick, this::fault);
  }

  public void start() {
    worker.start();
  }

  public TelemetryStore store() {
    return store;
  }

  /** Waits until the store has the events so far. */
  public void catchUp() throws InterruptedException {
    CountDownLatch done = new CountDownLatch(1);
    worker.offer(0, done::countDown);
    if (!done.await(CATCH_UP_PATIENCE.toNanos(), NANOSECONDS)) {
      metrics.eventsDropped.incrementAndGet();
    }
  }

  /** Works off the queue and flushes spans, but gives up on a stuck log or collector. */
  @Override
  public void close() {
    worker.stop(this::flush, FLUSH_PATIENCE.multipliedBy(2));
  }

  @Override
  public void emit(Event event) {
    if (event == Count.FIRST_TRY_COMMIT) {
      metrics.attemptsPerCommit.record(1);
    } else if (event instanceof Conflict conflict) {
      worker.offer(EventSizes.of(conflict), () -> reporter().conflict(conflict));
    } else if (event instanceof Withdrawal withdrawal) {
      worker.offer(EventSizes.of(withdrawal.attempt()), () -> reporter().withdrawal(withdrawal));
    } else if (event instanceof LoopEnd end) {
      metrics.abandonedLoops.addAndGet(end.result() == LoopEnd.Result.ABANDONED ? 1 : 0);
      worker.offer(EventSizes.of(end.last()), () -> reporter().loopEnded(end));
    } else if (event instanceof Healing healing) {
      worker.offer(EventSizes.of(healing), () -> reporter().healed(healing));
    } else if (event instanceof Event.OrphanRefused refusal) {
      metrics.count(Count.GUARD_LOST);
      metrics.orphansRefused.incrementAndGet();
      worker.offer(EventSizes.BARE, () -> reporter().orphanRefused(refusal));
    } else if (event instanceof Event.OwnAbort abort) {
      offerLine(Log.Topic.ABORT, abort.message());
    } else if (event instanceof Finding finding) {
      metrics.countFinding(finding);
      worker.offer(EventSizes.of(finding), () -> reporter().finding(finding));
    } else if (event instanceof Finding.Withdrawn gone) {
      worker.offer(
          EventSizes.of(gone.key()), () -> store.findings.withdraw(gone.rule(), gone.key()));
    } else if (event instanceof Provoked nil) {
      worker.offer(EventSizes.of(nil), () -> store.add(ProvokedRecord.of(nil, store.keyText())));
    } else if (event instanceof Event.TurnWaited wait) {
      metrics.turnWait(wait.end()).record(wait.nanos(), NANOSECONDS);
    } else if (event instanceof Event.TurnLost lost) {
      metrics.turnsLost.incrementAndGet();
      worker.offer(EventSizes.of(lost.key()), () -> turnLog.onLost(lost.key(), lost.holder()));
    } else if (event instanceof Event.TurnsPaused pause) {
      metrics.turnsPaused.incrementAndGet();
      worker.offer(EventSizes.of(pause.key()), () -> turnLog.onPaused(pause.key(), pause.nanos()));
    } else if (event instanceof Event.TurnsShared turns) {
      metrics.turnsCutOff.set(turns.shared() ? 0 : 1);
      worker.offer(EventSizes.BARE, () -> turnLog.onShared(turns.shared(), System.nanoTime()));
    } else {
      metrics.count(event);
    }
  }

  @Override
  public void onWindowClosed(long lengthNanos) {
    metrics.windowLength.record(Math.max(0, lengthNanos), NANOSECONDS);
  }

  @Override
  public void onInfo(String message) {
    offerLine(Log.Topic.INFO, message);
  }

  @Override
  public void onWarning(String message) {
    offerLine(Log.Topic.WARNING, message);
  }

  private void offerLine(Log.Topic topic, String message) {
    if (!worker.offer(EventSizes.of(message), () -> log.write(topic, () -> message))) {
      log.leaveOut(topic);
    }
  }

  @Override
  public void onBug(Throwable cause) {
    metrics.bugs.incrementAndGet();
    if (!worker.offer(8 * EventSizes.BARE, () -> log.bug(cause))) {
      log.leaveOut(Log.Topic.BUG);
    }
  }

  /** Made at the first tick or event, because loading the SDK would hold up the start. */
  private Reporter reporter() {
    if (reporter == null) {
      LoopTraces traces = new LoopTraces(environment, metrics, store.keyText(), this);
      reporter = new Reporter(store, traces, log);
    }
    return reporter;
  }

  private void tick() {
    log.tick();
    turnLog.tick(System.nanoTime());
    reporter().tick(System.nanoTime());
  }

  private void fault(Throwable cause) {
    metrics.bugs.incrementAndGet();
    log.bug(cause);
  }

  private void flush() {
    if (reporter != null) {
      reporter.finish(FLUSH_PATIENCE);
    }
    log.endPeriod();
  }
}
