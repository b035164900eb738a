package io.nilwatch.telemetry;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.nilwatch.attribution.Conflict;
import io.nilwatch.attribution.LoopEnd;
import io.nilwatch.attribution.SidecarName;
import io.nilwatch.attribution.Withdrawal;
import io.nilwatch.command.Glob;
import io.nilwatch.command.Key;
import io.nilwatch.command.KeyText;
import io.nilwatch.engine.CloseCause;
import io.nilwatch.engine.ConnectionView;
import io.nilwatch.fleet.FleetEvents;
import io.nilwatch.guard.Healing;
import io.nilwatch.guard.Obstacle;
import io.nilwatch.guard.Use;
import io.nilwatch.rules.Finding;
import io.nilwatch.rules.Rule;
import io.nilwatch.server.ProxyEvents;
import io.nilwatch.session.Client;
import io.nilwatch.session.Outcome;
import io.nilwatch.session.UnobservedReason;
import io.nilwatch.turn.TurnView;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Receives the proxy's events. On the event loop it only counts, or offers to a bounded queue; a
 * thread of its own does the rest, so neither a slow collector nor a stuck log can reach traffic.
 */
public final class Telemetry implements ProxyEvents, AutoCloseable {
  private static final long QUEUE_BYTES = 8 << 20;

  private static final Duration FLUSH_PATIENCE = Duration.ofSeconds(4);

  private final Metrics metrics = new Metrics();
  private final RecentConflicts recent = new RecentConflicts();
  private final Overview overview = new Overview(metrics, System::currentTimeMillis);
  private final KeyUsage usage = new KeyUsage();
  private final QueueSamples queues = new QueueSamples();
  private final AtomicLong findingsIgnored = new AtomicLong();
  private final Adviser adviser;
  private final SidecarName self;
  private final KeyText keyText;

  private final Map<String, String> environment;
  private final Findings findings;
  private final boolean takesTurns;
  private final TurnAdviser turnAdviser;
  private final Log log;
  private final TurnLog turnLog;
  private final TelemetryThread worker;

  /** For the telemetry thread only. */
  private @Nullable Reporter reporter;

  /**
   * Events wait in the queue until {@link #start}.
   *
   * @param takingTurns the globs of {@code --take-turns}
   * @param environment where the {@code OTEL_*} variables are
   * @param logLines called on the telemetry thread, so it may block
   */
  public Telemetry(
      SidecarName self,
      KeyText keyText,
      List<Glob> takingTurns,
      boolean inFleet,
      Map<String, String> environment,
      LogFormat logFormat,
      Consumer<String> logLines) {
    this.self = self;
    this.keyText = keyText;

    this.environment = environment;
    this.adviser = new Adviser(usage, keyText);
    this.findings = new Findings(keyText);
    this.log = new Log(logFormat, logLines, System::nanoTime);
    this.takesTurns = !takingTurns.isEmpty();
    this.turnAdviser = new TurnAdviser(takingTurns, inFleet, keyText);
    this.turnLog = new TurnLog(log, keyText, System.nanoTime());
    this.worker = new TelemetryThread(QUEUE_BYTES, metrics.eventsDropped, this::tick, this::fault);
  }

  public void start() {
    worker.start();
  }

  /** The source gives up to so many of the queues for turns. */
  public void sampleQueuesFrom(IntFunction<CompletableFuture<List<TurnView>>> source) {
    if (takesTurns) {
      queues.takeFrom(source);
    }
  }

  public TurnSummary turns() {
    return new TurnSummary(
        takesTurns, metrics.turns.totals(), queues.latest(keyText), turnAdviser.current());
  }

  /** The latest conflicts, newest first. */
  public List<ConflictRecord> conflicts(int limit) {
    return recent.newest(limit);
  }

  /** Findings by rule and key pattern, most frequent first. */
  public List<FindingRecord> findings(int limit) {
    List<TurnAdvice> advice = turnAdviser.current();
    return findings.mostFrequent(limit).stream().map(one -> one.advisedBy(advice)).toList();
  }

  public List<ConnectionRecord> describe(List<ConnectionView> connections) {
    return connections.stream().map(view -> ConnectionRecord.of(view, keyText)).toList();
  }

  /** Of the whole run. */
  public Summary summary() {
    return summary(TimeRange.ALL);
  }

  public Summary summary(TimeRange range) {
    return summary(range, HotSpots.SHOWN);
  }

  public MemberSummary memberSummary(TimeRange range) {
    return MemberSummary.of(summary(range, HotSpots.SENT_TO_FLEET + 1), adviser.unhealable());
  }

  private Summary summary(TimeRange range, int hottest) {
    return overview.summary(
        range, hottest, adviser.current(), findings(Integer.MAX_VALUE), turns());
  }

  public KeyText keyText() {
    return keyText;
  }

  public SidecarName name() {
    return self;
  }

  /** The metrics in the Prometheus or OpenMetrics text format; only the latter has exemplars. */
  public String scrape(String contentType) {
    return metrics.registry.scrape(contentType);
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
  public void onUse(Key key, Use use) {
    usage.count(key, use);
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
    countUse(finding);
    if (finding.refused()) {
      metrics.refusals.count(rule);
    }
    worker.offer(EventSizes.of(finding), () -> reporter().finding(finding));
  }

  @Override
  public void onFindingIgnored(Finding finding) {
    findingsIgnored.incrementAndGet();
    countUse(finding);
  }

  public long findingsIgnored() {
    return findingsIgnored.get();
  }

  /** A lost watch speaks against healing, whether or not anyone wants to hear of it. */
  private void countUse(Finding finding) {
    Key key = finding.key();
    if (finding.rule() == Rule.LOST_WATCH && key != null) {
      usage.count(key, Use.LOST_WATCH);
    }
  }

  @Override
  public void onFindingWithdrawn(Rule rule, Key key) {
    worker.offer(EventSizes.of(key), () -> findings.withdraw(rule, key));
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
    metrics.turns.onWait(nanos, end);
  }

  @Override
  public void onTurnSkipped() {
    metrics.turns.skipped.incrementAndGet();
  }

  @Override
  public void onTurnLost(Key key, Client holder) {
    metrics.turns.lost.incrementAndGet();
    worker.offer(EventSizes.of(key), () -> turnLog.onLost(key, holder));
  }

  @Override
  public void onTurnsPaused(Key key, long nanos) {
    metrics.turns.pauses.incrementAndGet();
    worker.offer(EventSizes.of(key), () -> turnLog.onPaused(key, nanos));
  }

  @Override
  public void onTurnsShared(boolean shared) {
    metrics.turns.cutOff.set(shared ? 0 : 1);
    worker.offer(EventSizes.BARE, () -> turnLog.onShared(shared, System.nanoTime()));
  }

  @Override
  public void onInfo(String message) {
    worker.offer(EventSizes.of(message), () -> log.write(Log.Topic.INFO, () -> message));
  }

  @Override
  public void onWarning(String message) {
    worker.offer(EventSizes.of(message), () -> log.write(Log.Topic.WARNING, () -> message));
  }

  @Override
  public void onBug(Throwable cause) {
    metrics.bugs.incrementAndGet();
    worker.offer(8 * EventSizes.BARE, () -> log.bug(cause));
  }

  /** Made at the first tick or event, because loading the SDK would hold up the start. */
  private Reporter reporter() {
    if (reporter == null) {
      LoopTraces traces = new LoopTraces(environment, metrics, keyText, this);
      reporter =
          new Reporter(
              self,
              keyText,
              metrics,
              traces,
              recent,
              overview,
              adviser,
              findings,
              turnAdviser,
              log);
    }
    return reporter;
  }

  private void tick() {
    log.tick();
    usage.tick();
    turnLog.tick(System.nanoTime());
    queues.tick();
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
