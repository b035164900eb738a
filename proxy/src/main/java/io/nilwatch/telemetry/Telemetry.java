package io.nilwatch.telemetry;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.nilwatch.attribution.Conflict;
import io.nilwatch.attribution.LoopEnd;
import io.nilwatch.attribution.Withdrawal;
import io.nilwatch.command.Key;
import io.nilwatch.engine.CloseCause;
import io.nilwatch.fleet.FleetEvents;
import io.nilwatch.guard.Healing;
import io.nilwatch.guard.Obstacle;
import io.nilwatch.rules.Finding;
import io.nilwatch.rules.Rule;
import io.nilwatch.server.ProxyEvents;
import io.nilwatch.session.Client;
import io.nilwatch.session.Outcome;
import io.nilwatch.session.UnobservedReason;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Receives the proxy's events. On the event loop it only counts, or offers to a bounded queue; a
 * thread of its own does the rest, so neither a slow collector nor a stuck log can reach traffic.
 */
public final class Telemetry implements ProxyEvents, AutoCloseable {
  private static final long QUEUE_BYTES = 8 << 20;

  private static final Duration FLUSH_PATIENCE = Duration.ofSeconds(4);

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
      Consumer<String> logLines) {
    this.store = store;
    this.metrics = store.metrics;
    this.environment = environment;
    this.log = new Log(logFormat, logLines, System::nanoTime);
    this.turnLog = new TurnLog(log, store.keyText(), System.nanoTime());
    this.worker = new TelemetryThread(QUEUE_BYTES, metrics.eventsDropped, this::tick, this::fault);
  }

  public void start() {
    worker.start();
  }

  public TelemetryStore store() {
    return store;
  }

  /** Works off the queue and flushes spans, but gives up on a stuck log or collector. */
  @Override
  public void close() {
    worker.stop(this::flush, FLUSH_PATIENCE.multipliedBy(2));
  }

  @Override
  public void onTransaction(Outcome outcome, boolean guarded) {
    (guarded ? metrics.guardedTransactions : metrics.plainTransactions).count(outcome);
  }

  @Override
  public void onWindowClosed(long lengthNanos) {
    metrics.windowLength.record(Math.max(0, lengthNanos), NANOSECONDS);
  }

  @Override
  public void onFirstTryCommit() {
    metrics.attemptsPerCommit.record(1);
  }

  @Override
  public void onConflict(Conflict conflict) {
    worker.offer(EventSizes.of(conflict), () -> reporter().conflict(conflict));
  }

  @Override
  public void onWithdrawal(Withdrawal withdrawal) {
    worker.offer(EventSizes.of(withdrawal.attempt()), () -> reporter().withdrawal(withdrawal));
  }

  @Override
  public void onLoopEnded(LoopEnd end) {
    if (end.result() == LoopEnd.Result.ABANDONED) {
      metrics.abandonedLoops.incrementAndGet();
    }
    worker.offer(EventSizes.of(end.last()), () -> reporter().loopEnded(end));
  }

  @Override
  public void onLingering(Client client, List<Key> keys) {
    metrics.lingering.incrementAndGet();
  }

  @Override
  public void onReleased() {
    metrics.released.incrementAndGet();
  }

  @Override
  public void onLeftInPlace(Obstacle obstacle) {
    metrics.leftInPlace.count(obstacle);
  }

  @Override
  public void onResumed() {
    metrics.resumed.incrementAndGet();
  }

  @Override
  public void onHealed() {
    metrics.healed.incrementAndGet();
  }

  @Override
  public void onLetThrough(Healing healing) {
    worker.offer(EventSizes.of(healing), () -> reporter().healed(healing));
  }

  @Override
  public void onOrphanRefused(Client client, String server, int database, long now) {
    metrics.guardsLost.incrementAndGet();
    worker.offer(EventSizes.BARE, () -> reporter().orphanRefused(client, server, database, now));
  }

  @Override
  public void onGuardLost() {
    metrics.guardsLost.incrementAndGet();
  }

  @Override
  public void onFinding(Finding finding) {
    Rule rule = finding.rule();
    metrics.findings.count(rule);
    if (finding.refused()) {
      metrics.refusals.count(rule);
    }
    worker.offer(EventSizes.of(finding), () -> reporter().finding(finding));
  }

  @Override
  public void onFindingIgnored(Finding finding) {
    store.findingsIgnored.incrementAndGet();
  }

  @Override
  public void onFindingWithdrawn(Rule rule, Key key) {
    worker.offer(EventSizes.of(key), () -> store.findings.withdraw(rule, key));
  }

  @Override
  public void onConnectionOpened() {
    metrics.connections.incrementAndGet();
  }

  @Override
  public void onConnectionClosed(CloseCause cause) {
    metrics.connections.decrementAndGet();
    metrics.closed.count(cause);
  }

  @Override
  public void onConnectionUnobserved(UnobservedReason reason) {
    metrics.unobserved.count(reason);
  }

  @Override
  public void onSideConnectionOpened() {
    metrics.sideConnections.incrementAndGet();
  }

  @Override
  public void onSideConnectionClosed() {
    metrics.sideConnections.decrementAndGet();
  }

  @Override
  public void onFleetMessageDropped(FleetEvents.Drop reason) {
    metrics.fleetDrops.count(reason);
  }

  @Override
  public void onTurnWaited(long nanos, WaitEnd end) {
    metrics.turnWait(end).record(nanos, NANOSECONDS);
  }

  @Override
  public void onTurnSkipped() {
    metrics.turnsSkipped.incrementAndGet();
  }

  @Override
  public void onTurnLost(Key key, Client holder) {
    metrics.turnsLost.incrementAndGet();
    worker.offer(EventSizes.of(key), () -> turnLog.onLost(key, holder));
  }

  @Override
  public void onTurnsPaused(Key key, long nanos) {
    metrics.turnsPaused.incrementAndGet();
    worker.offer(EventSizes.of(key), () -> turnLog.onPaused(key, nanos));
  }

  @Override
  public void onTurnsShared(boolean shared) {
    metrics.turnsCutOff.set(shared ? 0 : 1);
    worker.offer(EventSizes.BARE, () -> turnLog.onShared(shared, System.nanoTime()));
  }

  @Override
  public void onInfo(String message) {
    offerLine(Log.Topic.INFO, message);
  }

  @Override
  public void onWarning(String message) {
    offerLine(Log.Topic.WARNING, message);
  }

  @Override
  public void onOwnAbort(String message) {
    offerLine(Log.Topic.ABORT, message);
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
