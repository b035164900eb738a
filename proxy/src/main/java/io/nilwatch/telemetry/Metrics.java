package io.nilwatch.telemetry;

import static java.util.Objects.requireNonNull;
import static java.util.function.Function.identity;
import static java.util.stream.Collectors.toMap;

import io.micrometer.core.instrument.Clock;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.DistributionSummary;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.config.MeterFilter;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.nilwatch.event.CloseCause;
import io.nilwatch.event.Event;
import io.nilwatch.event.Event.Count;
import io.nilwatch.event.Event.TransactionEnded;
import io.nilwatch.event.Event.Unobserved;
import io.nilwatch.event.Obstacle;
import io.nilwatch.event.WaitEnd;
import io.nilwatch.rules.Finding;
import io.nilwatch.rules.Rule;
import io.nilwatch.session.Outcome;
import io.nilwatch.session.UnobservedReason;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.time.Duration;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Every metric with a fixed set of labels. All exist from the start, and any thread may count. */
final class Metrics {

  /**
   * Exemplars on counters and buckets only. Micrometer would put one on a histogram's count too,
   * for which Prometheus 2.42 rejects the whole scrape.
   */
  private static final class StandardExemplars implements PrometheusConfig {
    @Override
    public @Nullable String get(String key) {
      return null;
    }

    @Override
    public Properties prometheusProperties() {
      return new Properties();
    }
  }

  final PrometheusMeterRegistry registry = strictRegistry();

  final DistributionSummary attemptsPerCommit =
      DistributionSummary.builder("nilwatch.attempts.per.commit")
          .description("Tries that a guarded transaction took to commit")
          .serviceLevelObjectives(1, 2, 3, 5, 10, 20, 50, 100)
          .register(registry);
  final AtomicLong abandonedLoops =
      counter("loops.abandoned", "Retry loops that got nil and did not try again");
  final Counter wastedSeconds =
      Counter.builder("nilwatch.retry.wasted")
          .baseUnit("seconds")
          .description("Time in attempts that failed, and in the pauses between attempts")
          .register(registry);

  final Timer windowLength =
      timer(
              "window",
              "Time from a first WATCH to whatever cleared it",
              1,
              2,
              5,
              10,
              25,
              50,
              100,
              250,
              1_000,
              5_000,
              30_000)
          .register(registry);

  private final Map<WaitEnd, Timer> turnWaits =
      Arrays.stream(WaitEnd.values()).collect(toMap(identity(), this::turnWaitTimer));
  final AtomicLong turnsLost =
      counter("turns.lost", "Turns kept past their limit while others waited");
  final AtomicLong turnsPaused =
      counter("turns.paused", "Times that turns stopped on a key for not helping");
  final AtomicLong turnsCutOff = new AtomicLong();
  final AtomicLong orphansRefused = new AtomicLong();

  final AtomicLong spansExported = counter("spans.exported", "Spans that the collector accepted");
  final AtomicLong spansOverflowed = droppedSpans("queue_full");
  final AtomicLong spansFailed = droppedSpans("export_failed");
  final AtomicLong eventsDropped =
      counter("telemetry.events.dropped", "Events dropped because telemetry fell behind");
  final AtomicLong bugs = counter("internal.errors", "Faults in nilwatch itself");

  /** For each event that is only counted. */
  private final Map<Event, AtomicLong> counts = new HashMap<>();

  private final Map<Rule, AtomicLong> findings = new EnumMap<>(Rule.class);
  private final Map<Rule, AtomicLong> refusals = new EnumMap<>(Rule.class);

  Metrics() {
    Stream.of(Count.values()).forEach(count -> counts.put(count, new AtomicLong()));
    counter(Count.WINDOW_LINGERED, "windows.lingering", "Windows that began to linger");
    counter(Count.WINDOW_RELEASED, "windows.released", "Windows taken off their connection");
    counter(Count.WINDOW_RESUMED, "windows.resumed", "Parked guards put back");
    counter(Count.WINDOW_HEALED, "windows.healed", "Windows dropped as declared leftovers");
    counter(
        Count.WINDOW_RESCUED, "windows.rescued", "Windows dropped as another request's leftovers");
    counter(
        Count.GUARD_LOST,
        "guards.lost",
        "Parked guards left unverifiable by a fault, and refusals for orphaned windows");
    counter(Count.TURN_SKIPPED, "turns.skipped", "WATCHes not held because the queues were full");
    String dropped = "Messages on the fleet's channels that were ignored";
    counter(Count.FLEET_MESSAGE_INVALID, "fleet.messages.dropped", dropped, "reason", "invalid");
    counter(Count.FLEET_MESSAGE_STALE, "fleet.messages.dropped", dropped, "reason", "stale");
    for (Outcome outcome : Outcome.values()) {
      String help = "Transactions, by how they ended and whether they ran under a watch";
      for (boolean guarded : List.of(true, false)) {
        counter(
            TransactionEnded.of(outcome, guarded),
            "transactions",
            help,
            "outcome",
            Text.of(outcome),
            "guarded",
            String.valueOf(guarded));
      }
    }
    for (Obstacle why : Obstacle.values()) {
      counter(why, "windows.left.in.place", "Releases that were not safe", "reason", Text.of(why));
    }
    for (CloseCause why : CloseCause.values()) {
      counter(why, "connections.closed", "Client connections that ended", "cause", Text.of(why));
    }
    for (UnobservedReason why : UnobservedReason.values()) {
      String help = "Connections only forwarded";
      counter(new Unobserved(why), "connections.unobserved", help, "reason", Text.of(why));
    }
    for (Rule rule : Rule.values()) {
      String id = rule.id();
      findings.put(rule, counter("findings", "Sightings of a hygiene rule's mistake", "rule", id));
      refusals.put(rule, counter("refusals", "Commands that a rule refused", "rule", id));
    }
    gauge("connections", "Open client connections", this::openConnections);
    gauge("side.connections", "Open side connections", this::openSideConnections);
    gauge("turns.cut.off", "1 while turns do not pass to and from the fleet", turnsCutOff::get);
  }

  void count(Event event) {
    requireNonNull(counts.get(event)).incrementAndGet();
  }

  long get(Event event) {
    return requireNonNull(counts.get(event)).get();
  }

  void countFinding(Finding finding) {
    requireNonNull(findings.get(finding.rule())).incrementAndGet();
    requireNonNull(refusals.get(finding.rule())).addAndGet(finding.refused() ? 1 : 0);
  }

  private long sum(Stream<Event> events) {
    return events.mapToLong(this::get).sum();
  }

  // Here and below the part is read first, so that it never exceeds the whole.
  private long openConnections() {
    long closed = sum(Stream.of(CloseCause.values()));
    return get(Count.CONNECTION_OPENED) - closed;
  }

  private long openSideConnections() {
    long closed = get(Count.SIDE_CONNECTION_CLOSED);
    return get(Count.SIDE_CONNECTION_OPENED) - closed;
  }

  Summary.Totals totals(long explained) {
    long conflicts = get(TransactionEnded.of(Outcome.CONFLICT, true));
    return new Summary.Totals(
        sum(Stream.of(Outcome.values()).map(outcome -> TransactionEnded.of(outcome, true))),
        conflicts,
        explained,
        abandonedLoops.get(),
        get(Count.WINDOW_LINGERED),
        get(Count.WINDOW_RELEASED),
        get(Count.WINDOW_HEALED),
        openConnections(),
        sum(Stream.of(CloseCause.values())),
        sum(Stream.of(UnobservedReason.values()).map(Unobserved::new)),
        spansExported.get(),
        eventsDropped.get(),
        get(Count.WINDOW_RESCUED),
        orphansRefused.get());
  }

  Timer turnWait(WaitEnd end) {
    return requireNonNull(turnWaits.get(end));
  }

  TurnSummary.Counts turnTotals() {
    List<Timer> queued =
        Arrays.stream(WaitEnd.values())
            .filter(end -> end != WaitEnd.FREE)
            .map(this::turnWait)
            .toList();
    return new TurnSummary.Counts(
        queued.stream().mapToLong(Timer::count).sum(),
        Math.round(queued.stream().mapToDouble(one -> one.totalTime(TimeUnit.MILLISECONDS)).sum()),
        turnWait(WaitEnd.TIMEOUT).count(),
        turnsLost.get(),
        turnsPaused.get(),
        turnsCutOff.get());
  }

  /** Throws on a meter that clashes with an earlier one, where Micrometer would carry on. */
  private static PrometheusMeterRegistry strictRegistry() {
    PrometheusMeterRegistry registry =
        new PrometheusMeterRegistry(
            new StandardExemplars(), new PrometheusRegistry(), Clock.SYSTEM, new Exemplars());
    Map<String, List<String>> tagKeys = new ConcurrentHashMap<>();
    registry
        .config()
        .meterFilter(
            new MeterFilter() {
              @Override
              public Meter.Id map(Meter.Id id) {
                List<String> keys = id.getTags().stream().map(Tag::getKey).toList();
                if (!tagKeys.computeIfAbsent(id.getName(), name -> keys).equals(keys)) {
                  throw new IllegalArgumentException(id.getName() + " has other tag keys: " + keys);
                }
                return id;
              }
            });
    return registry.throwExceptionOnRegistrationFailure();
  }

  private AtomicLong droppedSpans(String reason) {
    return counter("spans.dropped", "Spans that never reached the collector", "reason", reason);
  }

  private Timer turnWaitTimer(WaitEnd end) {
    String help = "Time for which a WATCH was held, by why it went ahead";
    return timer("turn.wait", help, 1, 5, 10, 25, 50, 100, 250, 500, 1_000)
        .tag("end", Text.of(end))
        .register(registry);
  }

  private static Timer.Builder timer(String name, String help, long... bucketMillis) {
    Duration[] buckets =
        LongStream.of(bucketMillis).mapToObj(Duration::ofMillis).toArray(Duration[]::new);
    return Timer.builder("nilwatch." + name).description(help).serviceLevelObjectives(buckets);
  }

  private AtomicLong counter(String name, String help, String... labels) {
    AtomicLong count = new AtomicLong();
    FunctionCounter.builder("nilwatch." + name, count, AtomicLong::doubleValue)
        .description(help)
        .tags(labels)
        .register(registry);
    return count;
  }

  private void counter(Event event, String name, String help, String... labels) {
    counts.put(event, counter(name, help, labels));
  }

  private void gauge(String name, String help, Supplier<Number> level) {
    Gauge.builder("nilwatch." + name, level).description(help).register(registry);
  }
}
