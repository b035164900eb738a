package io.nilwatch.telemetry;

import static java.util.Comparator.comparing;
import static java.util.Comparator.comparingLong;

import io.nilwatch.command.Glob;
import io.nilwatch.engine.ConnectionView;
import io.nilwatch.event.Event;
import io.nilwatch.event.SidecarName;
import io.nilwatch.redaction.KeyText;
import io.nilwatch.rules.Provoked;
import io.nilwatch.telemetry.Counters.Seen;
import io.nilwatch.telemetry.Summary.Advised;
import io.nilwatch.telemetry.Summary.HotSpot;
import io.nilwatch.telemetry.Summary.Interval;
import io.nilwatch.telemetry.Summary.Totals;
import io.nilwatch.turn.TurnView;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.BinaryOperator;
import java.util.function.IntFunction;
import java.util.function.LongSupplier;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What {@link Telemetry} has recorded, for the API and the reports. Any thread may read it. */
public final class TelemetryStore {
  static final int MAX_HEALED = 32;

  /** A key that is not among one member's first ten may be among the fleet's. */
  private static final int HOTTEST_FOR_FLEET = 50;

  final Metrics metrics = new Metrics();
  private final RecentConflicts recent = new RecentConflicts();

  final Findings findings;
  final TurnAdviser turnAdviser;
  private final SidecarName self;
  private final KeyText keyText;
  private final boolean takesTurns;

  // These are read and written under the store's lock. The maps have their latest entry last.
  private final Map<List<String>, Advised> advice = new LinkedHashMap<>();
  private final Map<List<String>, HealedRecord> healed = new LinkedHashMap<>();
  private final Map<List<String>, HealedRecord> rescued = new LinkedHashMap<>();
  private final Map<List<String>, GivenUp> givenUp = new LinkedHashMap<>();
  private final List<ProvokedRecord> provoked = new ArrayList<>();
  private final Buckets buckets;
  private final IntervalCounts history;
  private Totals sampled = Totals.NONE;
  private long explained;
  private long lingeredAtTick;

  /** Sampled at each tick, so that no reader waits for the relay. */
  private volatile List<TurnView> queues = List.of();

  private volatile LongSupplier fleetAheadMillis = () -> 0;
  private volatile List<ConnectionView> lingering = List.of();

  private volatile @Nullable IntFunction<CompletableFuture<List<TurnView>>> queueSource;
  private volatile @Nullable IntFunction<CompletableFuture<List<ConnectionView>>> connectionSource;

  /**
   * Starts empty.
   *
   * @param takingTurns the globs of {@code --take-turns}
   */
  public TelemetryStore(
      SidecarName self, KeyText keyText, List<Glob> takingTurns, boolean inFleet) {
    this(self, keyText, takingTurns, inFleet, System::currentTimeMillis);
  }

  TelemetryStore(
      SidecarName self,
      KeyText keyText,
      List<Glob> takingTurns,
      boolean inFleet,
      LongSupplier epochMillis) {
    this.self = self;
    this.keyText = keyText;
    this.findings = new Findings(keyText);
    this.takesTurns = !takingTurns.isEmpty();
    this.turnAdviser = new TurnAdviser(takingTurns, inFleet, keyText);
    this.buckets = new Buckets(epochMillis);
    this.history = new IntervalCounts(Instant.ofEpochMilli(buckets.startedAt()));
  }

  /** The source gives up to so many of the queues for turns. */
  public void sampleQueuesFrom(IntFunction<CompletableFuture<List<TurnView>>> source) {
    queueSource = takesTurns ? source : null;
  }

  public void followFleetClock(LongSupplier aheadMillis) {
    fleetAheadMillis = aheadMillis;
  }

  /** How far the fleet's clock is ahead of this host's. */
  public long fleetAheadMillis() {
    return fleetAheadMillis.getAsLong();
  }

  /** The source gives up to so many connections, the likeliest leak first. */
  public void sampleConnectionsFrom(IntFunction<CompletableFuture<List<ConnectionView>>> source) {
    connectionSource = source;
  }

  /** A nil that repeats another in a storm has no record. */
  synchronized void count(ConflictKind kind, @Nullable ConflictRecord record) {
    long time = buckets.count(kind);
    if (record == null) {
      explained++;
      recent.noteMissing(time);
      return;
    }
    explained += record.reply().equals(ConflictRecord.NIL) ? 1 : 0;
    recent.add(record, time);
    AdviceRecord given = record.advice();
    if (given != null) {
      Advised one = new Advised(given, 1, 1, Text.ofMillis(time));
      addLatest(advice, one.name(), one, Advised::plus, Advised.MAX);
    }
  }

  synchronized void add(ProvokedRecord nil) {
    if (provoked.size() < Provoked.MOST) {
      provoked.add(nil);
    }
  }

  /** In the order that they were given. */
  public synchronized List<ProvokedRecord> provoked() {
    return provoked.stream().sorted(comparing(ProvokedRecord::time, Text.BY_TIME)).toList();
  }

  /** And the provoked nils, so that the next test has only its own. */
  public synchronized void forgetFindings() {
    findings.clear();
    provoked.clear();
  }

  /** Gives the record's group. */
  synchronized HealedRecord count(HealedRecord one) {
    return addLatest(
        one.leakSite() == null ? healed : rescued, one.name(), one, HealedRecord::plus, MAX_HEALED);
  }

  synchronized void count(GivenUp one) {
    addLatest(givenUp, one.name(), one, GivenUp::plus, GivenUp.MAX);
  }

  /** Caffeine would keep old and frequent groups, and so hide a new one from a recent range. */
  private static <T> T addLatest(
      Map<List<String>, T> groups, List<String> name, T one, BinaryOperator<T> sum, int most) {
    T before = groups.remove(name);
    if (groups.size() == most) {
      groups.remove(groups.keySet().iterator().next());
    }
    T group = before == null ? one : sum.apply(before, one);
    groups.put(name, group);
    return group;
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  synchronized void tick() {
    closeBucket(counters(findings.mostFrequent(Integer.MAX_VALUE)));
    IntFunction<CompletableFuture<List<TurnView>>> source = queueSource;
    try {
      if (source != null) {
        source.apply(TurnSummary.MAX_QUEUES).thenAccept(views -> queues = views);
      }
      sampleLingering();
    } catch (RejectedExecutionException relayHasStopped) {
      queues = List.of();
    }
  }

  /** The relay goes through all its connections for this, so only if one may be lingering. */
  @SuppressWarnings("FutureReturnValueIgnored")
  private void sampleLingering() {
    IntFunction<CompletableFuture<List<ConnectionView>>> source = connectionSource;
    if (source != null && (sampled.lingering() > lingeredAtTick || !lingering.isEmpty())) {
      lingeredAtTick = sampled.lingering();
      source
          .apply(OpenWatch.MAX)
          .thenAccept(views -> lingering = views.stream().filter(OpenWatch::isIn).toList());
    }
  }

  private Counters counters(List<FindingRecord> found) {
    Map<List<String>, Seen> rows = new HashMap<>();
    found.forEach(one -> rows.put(one.name(), new Seen(one.count(), one.lastSeen())));
    advice.forEach((name, one) -> rows.put(name, new Seen(one.conflicts(), one.lastSeen())));
    healed.forEach((name, one) -> rows.put(name, new Seen(one.count(), one.lastSeen())));
    rescued.forEach((name, one) -> rows.put(name, new Seen(one.count(), one.lastSeen())));
    givenUp.forEach((name, one) -> rows.put(name, new Seen(one.count(), one.lastSeen())));
    return new Counters(metrics.totals(explained), rows);
  }

  private Instant closeBucket(Counters counters) {
    Instant now = Instant.ofEpochMilli(buckets.close(counters));
    Totals gain = counters.totals().minus(sampled);
    history.add(now, gain.guarded(), gain.conflicts());
    if (gain.eventsDropped() > 0) {
      recent.noteMissing(now.toEpochMilli());
    }
    sampled = counters.totals();
    return now;
  }

  public TurnSummary turns() {
    return new TurnSummary(
        takesTurns,
        metrics.turnTotals(),
        queues.stream().map(view -> QueueRecord.of(view, keyText)).toList(),
        turnAdviser.current());
  }

  /** The latest conflicts, newest first. */
  public List<ConflictRecord> conflicts(int limit) {
    return recent.newest(limit);
  }

  /**
   * The records of what a summary of that time has counted, newest first. A conflict is counted
   * once its writer is known, a little after its own time.
   *
   * @param forFleet whether {@code since} is the fleet's, after which this member's counts begin
   *     where its own summary would begin them
   */
  public synchronized List<ConflictRecord> counted(Instant since, Instant until, boolean forFleet) {
    long start = since.toEpochMilli();
    return recent.counted(forFleet ? buckets.startAfter(start) : start, until.toEpochMilli());
  }

  /** Findings by rule, key pattern and line, most frequent first. */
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
    return summary(range, false);
  }

  public synchronized MemberSummary memberSummary(TimeRange range) {
    Summary summary = summary(range, true);
    List<Interval> intervals = history.intervals();
    return new MemberSummary(
        summary,
        intervals.stream().map(Interval::guarded).toList(),
        intervals.stream().map(Interval::conflicts).toList());
  }

  /** It ends a bucket, which makes its {@code time} an exact start for a later range. */
  private synchronized Summary summary(TimeRange range, boolean forFleet) {
    List<FindingRecord> found = findings(Integer.MAX_VALUE);
    Counters counters = counters(found);
    Instant now = closeBucket(counters);
    Buckets.Sum sum = buckets.after(range.start(now).toEpochMilli(), range.since() != null);
    ToLongFunction<List<String>> inRange = row -> counters.timesSince(sum.before(), row);

    int most = forFleet ? HOTTEST_FOR_FLEET : HotSpot.SHOWN;
    List<HotSpot> keys = sum.conflicts().hotKeys(most);
    List<HotSpot> patterns = sum.conflicts().hotPatterns(most);
    List<HotSpot> sites = sum.conflicts().hotSites(most);
    Stream<HotWriter> writes = sum.conflicts().writers();
    List<HotWriter> writers =
        HotWriter.hottest(forFleet ? writes.map(HotWriter::asOfService) : writes, most);
    // What a member leaves off its lists is missing from the fleet's sums.
    boolean cut =
        forFleet && Stream.of(keys, patterns, sites, writers).anyMatch(all -> all.size() == most);
    String since = Text.ofMillis(sum.since());
    Totals gain = counters.totals().minus(sum.before().totals());
    List<Interval> intervals = history.intervals();

    return new Summary(
        Text.ofMillis(buckets.startedAt()),
        now.toString(),
        ConflictRecord.PROCESS,
        counters.totals(),
        new Summary.Range(since, since, gain, sum.conflicts().isExact() && !cut),
        IntervalCounts.INTERVAL_SECONDS,
        forFleet ? intervals.subList(intervals.size() - 1, intervals.size()) : intervals,
        keys,
        patterns,
        sum.conflicts().contention(self.service()),
        advice.values().stream()
            .map(one -> one.within(inRange.applyAsLong(one.name())))
            .sorted(comparingLong(Advised::conflicts).reversed())
            .toList(),
        latestFirst(healed, inRange),
        found.stream().map(one -> one.within(inRange.applyAsLong(one.name()))).toList(),
        turns(),
        sites,
        latestFirst(rescued, inRange),
        writers,
        OpenWatch.oldest(lingering.stream().flatMap(view -> OpenWatch.of(view, keyText))),
        givenUp.values().stream().map(one -> one.within(inRange.applyAsLong(one.name()))).toList(),
        recent.completeness(buckets.startedAt()));
  }

  private static List<HealedRecord> latestFirst(
      Map<List<String>, HealedRecord> groups, ToLongFunction<List<String>> inRange) {
    List<HealedRecord> all = new ArrayList<>();
    groups.forEach((name, one) -> all.add(one.within(inRange.applyAsLong(name))));
    Collections.reverse(all);
    return all;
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
    return metrics.get(Event.Count.FINDING_IGNORED);
  }
}
