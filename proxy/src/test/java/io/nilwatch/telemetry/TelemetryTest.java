package io.nilwatch.telemetry;

import static io.nilwatch.telemetry.Events.CLIENT;
import static io.nilwatch.telemetry.Events.MILLI;
import static io.nilwatch.telemetry.Events.attempt;
import static io.nilwatch.telemetry.Events.conflict;
import static io.nilwatch.telemetry.Events.loop;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.MeterRegistry;
import io.nilwatch.command.Fields;
import io.nilwatch.command.Key;
import io.nilwatch.event.Advice;
import io.nilwatch.event.Cause;
import io.nilwatch.event.Certainty;
import io.nilwatch.event.CloseCause;
import io.nilwatch.event.Conflict;
import io.nilwatch.event.Event;
import io.nilwatch.event.Event.Count;
import io.nilwatch.event.LoopAttempt;
import io.nilwatch.event.Obstacle;
import io.nilwatch.event.RetryLoop;
import io.nilwatch.event.Writer;
import io.nilwatch.rules.Finding;
import io.nilwatch.rules.Rule;
import io.nilwatch.session.Client;
import io.nilwatch.session.Outcome;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class TelemetryTest {
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  private final List<String> log = new CopyOnWriteArrayList<>();
  @AutoClose private final Telemetry telemetry = Events.start(Events.NO_EXPORT, log::add);

  @Test
  void eventsLandInTheirMetrics() {
    telemetry.emit(Event.TransactionEnded.of(Outcome.CONFLICT, true));
    telemetry.onWindowClosed(3 * MILLI);
    telemetry.emit(Count.FIRST_TRY_COMMIT);
    telemetry.emit(Obstacle.REFUSED);
    telemetry.emit(Count.CONNECTION_OPENED);
    telemetry.emit(Count.CONNECTION_OPENED);
    telemetry.emit(CloseCause.CLIENT_CLOSED);
    RetryLoop loop = loop(null);
    telemetry.emit(conflict(attempt(loop, 1, "cart:{7}:items")));
    telemetry.emit(Events.committed(attempt(loop, 2, "cart:{7}:items")));
    LoopAttempt givenUp = attempt(loop(null), 1, "x");
    telemetry.emit(
        new Conflict(
            givenUp,
            null,
            Certainty.UNKNOWN,
            Cause.UNKNOWN,
            null,
            false,
            null,
            null,
            givenUp.watchedAt(),
            null,
            null,
            Fields.NONE,
            Fields.NONE));
    telemetry.emit(Events.abandoned(givenUp));
    drain();

    assertThat(scrape().text().lines())
        .contains(
            "nilwatch_transactions_total{guarded=\"true\",outcome=\"conflict\"} 1.0",
            "nilwatch_conflicts_total{cause=\"external_write\",key_pattern=\"cart:{*}:items\"} 1.0",
            "nilwatch_conflicts_total{cause=\"unknown\",key_pattern=\"(unknown)\"} 1.0",
            "nilwatch_hot_key_conflicts_total{key=\"cart:{7}:items\"} 1.0",
            "nilwatch_attempts_per_commit_bucket{le=\"1.0\"} 1",
            "nilwatch_attempts_per_commit_bucket{le=\"2.0\"} 2",
            "nilwatch_window_seconds_bucket{le=\"0.002\"} 0",
            "nilwatch_window_seconds_bucket{le=\"0.005\"} 1",
            "nilwatch_windows_left_in_place_total{reason=\"refused\"} 1.0",
            "nilwatch_loops_abandoned_total 1.0",
            "nilwatch_connections 1.0");
    assertThat(scrape().sum("nilwatch_retry_wasted_seconds_total")).isCloseTo(0.014, within(1e-9));
  }

  /** The queue is not read until the start, so it overflows too. */
  @Test
  void everyOwnAbortIsLoggedOrCountedAndHidesNoWarning() {
    int aborts = 50_000;
    List<String> lines = new CopyOnWriteArrayList<>();
    try (Telemetry late = Events.unstarted(Events.NO_EXPORT, lines::add)) {
      for (int i = 0; i < aborts; i++) {
        late.emit(new Event.OwnAbort("aborted"));
        if (i == 100) {
          late.onWarning("Redis is away");
        }
      }
      assertThat(late.store().metrics.eventsDropped).hasPositiveValue();
      late.start();
    }
    long logged = lines.stream().filter(line -> line.endsWith("WARN aborted")).count();
    long counted =
        lines.stream()
            .filter(line -> line.matches(".* WARN suppressed \\d+ abort lines"))
            .mapToLong(line -> Long.parseLong(line.split(" ")[3]))
            .sum();
    assertThat(logged).isBetween(20L, 200L);
    assertThat(logged + counted).isEqualTo(aborts);
    assertThat(lines).anyMatch(line -> line.endsWith("WARN Redis is away"));
  }

  @Test
  void pastARateRepeatsAreCountedWithTheirKeyAndShareARecord() {
    int nils = RepeatedConflicts.RECORDS_AT_ONCE + 500;
    long start = System.nanoTime();
    telemetry.emit(conflict(attempt(RetryLoop.start(null, start, null), 1, "hot")));
    drain();
    long before = serialOf(telemetry.store().conflicts(1).get(0)) - 1;
    for (int i = 1; i < nils; i++) {
      telemetry.emit(conflict(attempt(RetryLoop.start(null, start, null), 1, "hot")));
    }
    String trace = "00-" + "a".repeat(32) + "-" + "b".repeat(16) + "-01";
    telemetry.emit(conflict(attempt(RetryLoop.start(trace, start, null), 1, "hot")));
    telemetry.emit(conflict(attempt(RetryLoop.start(null, start, null), 1, "rare")));
    drain();

    assertThat(scrape().sum("nilwatch_hot_key_conflicts_total{key=\"hot\"")).isEqualTo(nils + 1);
    assertThat(telemetry.store().summary().hotKeys().get(0).conflicts()).isEqualTo(nils + 1);
    List<ConflictRecord> records = telemetry.store().conflicts(1000);
    assertThat(records.get(0).key()).isEqualTo("rare");
    assertThat(records.get(1).traceId()).isEqualTo("a".repeat(32));

    assertThat(serialOf(records.get(0)) - before).isEqualTo(RepeatedConflicts.RECORDS_AT_ONCE + 3);
  }

  @Test
  void aRepeatThatIsLessCertainDoesNotCountAsConfirmed() {
    int nils = RepeatedConflicts.RECORDS_AT_ONCE + 10;
    long start = System.nanoTime();
    for (int i = 0; i <= nils; i++) {
      Certainty certainty = i < nils ? Certainty.CONFIRMED : Certainty.PROBABLE;
      LoopAttempt attempt = attempt(RetryLoop.start(null, start, null), 1, "hot");
      telemetry.emit(
          new Conflict(
              attempt,
              Key.utf8("hot"),
              certainty,
              Cause.EXTERNAL_WRITE,
              null,
              false,
              null,
              null,
              start,
              null,
              null,
              Fields.NONE,
              Fields.NONE));
    }
    drain();
    Summary.Culprit culprit = telemetry.store().summary().hotKeys().get(0).culprits().get(0);
    assertThat(culprit.conflicts()).isEqualTo(nils + 1);
    assertThat(culprit.confirmed()).isEqualTo(nils);
  }

  @Test
  void anotherClientOfTheSamePeerIsNoRepeat() {
    long start = System.nanoTime();
    for (int i = 0; i <= RepeatedConflicts.RECORDS_AT_ONCE + 10; i++) {
      String name = i < RepeatedConflicts.RECORDS_AT_ONCE + 10 ? "usual" : "rare";
      Client client = new Client(0, "127.0.0.1:1", name, null);
      Writer writer =
          new Writer(
              client,
              "SET",
              0,
              0,
              Certainty.CONFIRMED,
              Events.SELF,
              null,
              false,
              null,
              Fields.UNKNOWN);
      telemetry.emit(conflict(attempt(RetryLoop.start(null, start, null), 1, "hot"), writer, null));
    }
    drain();

    assertThat(telemetry.store().conflicts(1).get(0).writer().name()).isEqualTo("rare");
  }

  private static long serialOf(ConflictRecord record) {
    return Long.parseLong(record.id().replaceAll(".*-", ""));
  }

  @Test
  void aFirstTryThatWaitedIsNeitherAConflictNorWaste() {
    telemetry.emit(Events.committed(Events.waited(loop(null), 1, 0, 50, 51, 55)));
    drain();
    assertThat(scrape().sum("nilwatch_retry_wasted_seconds_total")).isZero();
    assertThat(scrape().text().lines())
        .contains("nilwatch_attempts_per_commit_bucket{le=\"1.0\"} 1");
    assertThat(telemetry.store().conflicts(1)).isEmpty();
  }

  @Test
  void waitsAreLeftOutOfWindows() {
    RetryLoop loop = loop(null);
    telemetry.emit(conflict(Events.waited(loop, 1, 0, 50, 50, 54)));
    telemetry.emit(conflict(Events.waited(loop, 2, 57, 97, 56, 100)));
    telemetry.emit(conflict(Events.waited(loop(null), 1, 0, 500, 500, 504)));
    drain();
    assertThat(telemetry.store().conflicts(9))
        .map(ConflictRecord::windowMillis)
        .containsExactly(4.0, 4.0, 4.0);
  }

  @Test
  void everyMetricIsDocumented() throws Exception {
    telemetry.emit(conflict("a"));
    drain();
    String docs =
        Files.readString(Path.of(System.getProperty("nilwatch.root"), "docs/telemetry.md"));
    assertThat(scrape().series("# TYPE "))
        .isNotEmpty()
        .allSatisfy(
            line -> assertThat(docs).contains("`" + line.split(" ")[2].replace("_max", "")));
  }

  @Test
  void aMeterWithOtherTagKeysIsAnError() {
    MeterRegistry registry = new Metrics().registry;
    assertThatThrownBy(() -> registry.counter("nilwatch.refusals", "key", "a"))
        .isInstanceOf(IllegalArgumentException.class);
  }

  @Test
  void findingsAreGroupedByRuleAndPattern() {
    for (int i = 0; i < 12; i++) {
      telemetry.emit(lingering("cart:" + i, "Only slow."));
    }
    List<Key> keys = List.of(Key.utf8("cart:1"), Key.utf8("session:abcdef"));
    telemetry.emit(
        new Finding(
            Rule.CROSS_SLOT,
            keys.get(0),
            CLIENT,
            List.of(new Finding.Step("WATCH", keys, null)),
            "Tag.",
            null,
            true));
    drain();

    List<FindingRecord> findings = telemetry.store().findings(10);
    assertThat(findings)
        .extracting("rule", "keyPattern", "count", "refused", "certainty")
        .containsExactly(
            tuple("lingering-watch", "cart:*", 12L, 0L, "possible"),
            tuple("cross-slot", "cart:*", 1L, 1L, "observed"));
    assertThat(findings.get(0).innocentReading()).contains("slow");
    assertThat(findings.get(1).example().get(0)).startsWith("WATCH cart:1 session:[redacted:");
    assertThat(log).filteredOn(line -> line.contains("lingering-watch")).hasSize(2);
    assertThat(scrape().sum("nilwatch_refusals_total{rule=\"cross-slot\"}")).isEqualTo(1);
  }

  @Test
  void aCertainSightingOutlastsPossibleOnesAndCannotBeWithdrawn() {
    telemetry.emit(lingering("cart:1", null));
    telemetry.emit(lingering("cart:2", "Only slow."));
    telemetry.emit(lingering("stock:1", "Only slow."));
    telemetry.emit(new Finding.Withdrawn(Rule.LINGERING_WATCH, Key.utf8("cart:3")));
    telemetry.emit(new Finding.Withdrawn(Rule.LINGERING_WATCH, Key.utf8("stock:3")));
    drain();
    assertThat(telemetry.store().findings(10))
        .extracting("keyPattern", "count", "possible")
        .containsExactly(tuple("cart:*", 2L, false));
  }

  private static Finding lingering(String key, String innocent) {
    return new Finding(
        Rule.LINGERING_WATCH, Key.utf8(key), CLIENT, List.of(), "Unwatch.", innocent, false);
  }

  @Test
  void findingsPastTheLimitShareAGroup() {
    for (int i = 0; i < Findings.MAX_GROUPS + 50; i++) {
      telemetry.emit(lingering(Events.word(i), "Only slow."));
    }
    drain();
    assertThat(telemetry.store().findings(1000)).hasSize(Findings.MAX_GROUPS + 1);
    assertThat(telemetry.store().findings(1))
        .extracting("keyPattern", "count")
        .contains(tuple("(other)", 50L));
  }

  @Test
  void adviceIsInEveryRecordAndInTheLogOnce() {
    Advice advice = Events.advice("order:501", "cart:1");
    for (int i = 0; i < 3; i++) {
      telemetry.emit(conflict(attempt(loop(null), 1, "cart:1"), null, advice));
    }
    drain();
    assertThat(telemetry.store().conflicts(3))
        .extracting("advice.keyPattern")
        .containsExactly("cart:*", "cart:*", "cart:*");
    assertThat(log).filteredOn(line -> line.contains("missing UNWATCH")).hasSize(1);
  }

  @Test
  void whatHealingLetsThroughIsCountedByKindAndLoggedOnce() {
    for (int i = 0; i < 100; i++) {
      telemetry.emit(Events.healing("order:" + i, "cart:" + i, i >= 60));
    }
    drain();
    assertThat(telemetry.store().summary().healed())
        .extracting("keyPattern", "transaction", "count", "knownChanged", "keys")
        .containsExactly(tuple("cart:*", "SET order:*", 100L, 40L, List.of("cart:99")));
    assertThat(log)
        .filteredOn(line -> line.contains("healing let through transaction=\"SET order:*\""))
        .satisfiesExactly(
            line -> assertThat(line).contains("\"cart:0\"").endsWith("count=1 known_changed=0"),
            line -> assertThat(line).contains("\"cart:60\"").endsWith("count=61 known_changed=1"));
  }

  @Test
  void aKeyCannotForgeALogLineOrAField() {
    telemetry.emit(conflict("a\" cause=expired\nERROR"));
    drain();
    assertThat(log.get(0)).contains("key=\"a\\x22 cause=expired\\x0aERROR\" cause=external_write");
  }

  @Test
  void aFaultIsCountedAndTheNextEventStillHandled() {
    telemetry.emit(
        new Conflict(
            attempt(loop(null), 1, "a"),
            null,
            null,
            null,
            null,
            false,
            null,
            null,
            System.nanoTime(),
            null,
            null,
            Fields.NONE,
            Fields.NONE));
    telemetry.emit(conflict("b"));
    drain();
    assertThat(scrape().sum("nilwatch_internal_errors_total")).isEqualTo(1);
    assertThat(telemetry.store().conflicts(5)).extracting(ConflictRecord::key).containsExactly("b");
  }

  @Test
  void aStuckLogDropsEventsInsteadOfBlocking() {
    CompletableFuture<Void> unstuck = new CompletableFuture<>();
    try (Telemetry stuck = Events.start(Events.NO_EXPORT, line -> unstuck.join())) {
      stuck.onInfo("the first line");
      Conflict large = conflict("k".repeat(100_000));
      for (int i = 0; i < 1000; i++) {
        stuck.emit(large);
      }
      double dropped =
          new Scrape(stuck.store().scrape("text/plain")).sum("nilwatch_telemetry_events_dropped");
      unstuck.complete(null);
      assertThat(dropped).isBetween(900.0, 999.0);
      await().atMost(PATIENCE).until(() -> stuck.store().conflicts(1000).size() == 1000 - dropped);
    }
  }

  private void drain() {
    String mark = "drained " + log.size();
    telemetry.onInfo(mark);
    await().atMost(PATIENCE).until(() -> log.stream().anyMatch(line -> line.endsWith(mark)));
  }

  private Scrape scrape() {
    return new Scrape(telemetry.store().scrape("text/plain"));
  }
}
