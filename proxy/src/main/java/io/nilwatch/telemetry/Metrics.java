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
import io.nilwatch.engine.CloseCause;
import io.nilwatch.fleet.FleetEvents;
import io.nilwatch.guard.Obstacle;
import io.nilwatch.rules.Rule;
import io.nilwatch.session.Outcome;
import io.nilwatch.session.UnobservedReason;
import io.nilwatch.turn.TurnEvents.WaitEnd;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.time.Duration;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Every metric with a fixed set of labels. All exist from the start, and any thread may count. */
final class Metrics {
  /** One counter for each constant of an enum. */
  static final class ByLabel<E extends Enum<E>> {
    private final Map<E, AtomicLong> counters;

    ByLabel(E[] constants, Function<E, AtomicLong> register) {
      counters = new EnumMap<>(Arrays.stream(constants).collect(toMap(identity(), register)));
    }

    void count(E constant) {
      requireNonNull(counters.get(constant)).incrementAndGet();
    }

    long get(E constant) {
      return requireNonNull(counters.get(constant)).get();
    }

    long total() {
      return counters.values().stream().mapToLong(AtomicLong::get).sum();
    }
  }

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

  final ByLabel<Outcome> guardedTransactions = transactions("true");
  final ByLabel<Outcome> plainTransactions = transactions("false");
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

  final AtomicLong lingering = counter("windows.lingering", "Windows that began to linger");
  final AtomicLong released = counter("windows.released", "Windows taken off their connection");
  final AtomicLong resumed = counter("windows.resumed", "Parked guards put back");
  final AtomicLong healed = counter("windows.healed", "Windows dropped as declared leftovers");
  final AtomicLong guardsLost =
      counter(
          "guards.lost",
          "Parked guards left unverifiable by a fault, and refusals for orphaned windows");
  final ByLabel<Obstacle> leftInPlace =
      byLabel("windows.left.in.place", "Releases that were not safe", "reason", Obstacle.values());

  final ByLabel<Rule> findings = byRule("findings", "Sightings of a hygiene rule's mistake");
  final ByLabel<Rule> refusals = byRule("refusals", "Commands that a rule refused");

  final AtomicLong connections = gauge("connections", "Open client connections");
  final AtomicLong sideConnections = gauge("side.connections", "Open side connections");
  final ByLabel<CloseCause> closed =
      byLabel("connections.closed", "Client connections that ended", "cause", CloseCause.values());
  final ByLabel<UnobservedReason> unobserved =
      byLabel(
          "connections.unobserved",
          "Connections only forwarded",
          "reason",
          UnobservedReason.values());

  final ByLabel<FleetEvents.Drop> fleetDrops =
      byLabel(
          "fleet.messages.dropped",
          "Messages on the fleet's channels that were ignored",
          "reason",
          FleetEvents.Drop.values());

  private final Map<WaitEnd, Timer> turnWaits =
      Arrays.stream(WaitEnd.values()).collect(toMap(identity(), this::turnWaitTimer));
  final AtomicLong turnsSkipped =
      counter("turns.skipped", "WATCHes not held because the queues were full");
  final AtomicLong turnsLost =
      counter("turns.lost", "Turns kept past their limit while others waited");
  final AtomicLong turnsPaused =
      counter("turns.paused", "Times that turns stopped on a key for not helping");
  final AtomicLong turnsCutOff =
      gauge("turns.cut.off", "1 while turns do not pass to and from the fleet");

  final AtomicLong spansExported = counter("spans.exported", "Spans that the collector accepted");
  final AtomicLong spansOverflowed = droppedSpans("queue_full");
  final AtomicLong spansFailed = droppedSpans("export_failed");
  final AtomicLong eventsDropped =
      counter("telemetry.events.dropped", "Events dropped because telemetry fell behind");
  final AtomicLong bugs = counter("internal.errors", "Faults in nilwatch itself");

  Summary.Totals totals(long explained) {
    // In this order, so that the part never exceeds the whole.
    long conflicts = guardedTransactions.get(Outcome.CONFLICT);
    return new Summary.Totals(
        guardedTransactions.total(),
        conflicts,
        explained,
        abandonedLoops.get(),
        lingering.get(),
        released.get(),
        healed.get(),
        connections.get(),
        closed.total(),
        unobserved.total(),
        spansExported.get(),
        eventsDropped.get());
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

  private ByLabel<Outcome> transactions(String guarded) {
    String help = "Transactions, by how they ended and whether they ran under a watch";
    return new ByLabel<>(
        Outcome.values(),
        outcome -> counter("transactions", help, "outcome", Text.of(outcome), "guarded", guarded));
  }

  private ByLabel<Rule> byRule(String name, String help) {
    return new ByLabel<>(Rule.values(), rule -> counter(name, help, "rule", rule.id()));
  }

  private <E extends Enum<E>> ByLabel<E> byLabel(
      String name, String help, String label, E[] values) {
    return new ByLabel<>(values, value -> counter(name, help, label, Text.of(value)));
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

  private AtomicLong gauge(String name, String help) {
    AtomicLong level = new AtomicLong();
    Gauge.builder("nilwatch." + name, level, AtomicLong::doubleValue)
        .description(help)
        .register(registry);
    return level;
  }
}
