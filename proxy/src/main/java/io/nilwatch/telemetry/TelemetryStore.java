package io.nilwatch.telemetry;

import io.nilwatch.attribution.SidecarName;
import io.nilwatch.command.Glob;
import io.nilwatch.command.KeyText;
import io.nilwatch.engine.ConnectionView;
import io.nilwatch.turn.TurnView;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntFunction;

/** What {@link Telemetry} has recorded, for the API and the reports. Any thread may read it. */
public final class TelemetryStore {
  final Metrics metrics = new Metrics();
  final RecentConflicts recent = new RecentConflicts();
  final Overview overview = new Overview(metrics, System::currentTimeMillis);
  final QueueSamples queues = new QueueSamples();
  final AtomicLong findingsIgnored = new AtomicLong();
  final Findings findings;
  final TurnAdviser turnAdviser;
  private final SidecarName self;
  private final KeyText keyText;
  private final boolean takesTurns;

  /**
   * Starts empty.
   *
   * @param takingTurns the globs of {@code --take-turns}
   */
  public TelemetryStore(
      SidecarName self, KeyText keyText, List<Glob> takingTurns, boolean inFleet) {
    this.self = self;
    this.keyText = keyText;
    this.findings = new Findings(keyText);
    this.takesTurns = !takingTurns.isEmpty();
    this.turnAdviser = new TurnAdviser(takingTurns, inFleet, keyText);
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
    return MemberSummary.of(summary(range, HotSpots.SENT_TO_FLEET + 1));
  }

  private Summary summary(TimeRange range, int hottest) {
    return overview.summary(range, hottest, findings(Integer.MAX_VALUE), turns());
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

  public long findingsIgnored() {
    return findingsIgnored.get();
  }
}
