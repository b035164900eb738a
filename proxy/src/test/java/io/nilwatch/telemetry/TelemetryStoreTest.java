package io.nilwatch.telemetry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.nilwatch.event.Advice;
import io.nilwatch.event.Conflict;
import io.nilwatch.event.Event;
import io.nilwatch.event.LoopAttempt;
import io.nilwatch.session.Client;
import io.nilwatch.session.Outcome;
import io.nilwatch.telemetry.Summary.Culprit;
import io.nilwatch.telemetry.Summary.HotSpot;
import io.nilwatch.telemetry.Summary.Interval;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class TelemetryStoreTest {
  private static final TimeRange FIVE_MINUTES = TimeRange.ofLast(Duration.ofMinutes(5));

  private long now = Instant.parse("2030-01-01T00:00:00Z").toEpochMilli();
  private final TelemetryStore store = Events.store(() -> now);

  @Test
  void historyFilesEachGainUnderItsIntervalAndKeepsQuietOnes() {
    IntervalCounts history = new IntervalCounts(Instant.EPOCH);
    history.add(Instant.ofEpochSecond(1), 4, 1);
    history.add(Instant.ofEpochSecond(4), 6, 1);
    history.add(Instant.ofEpochSecond(11), 3, 3);
    assertThat(history.intervals())
        .containsExactly(
            new Interval("1970-01-01T00:00:00Z", 10, 2),
            new Interval("1970-01-01T00:00:05Z", 0, 0),
            new Interval("1970-01-01T00:00:10Z", 3, 3));
  }

  @Test
  void theRecordsOfARangeAreThoseThatItCountedThoughItsCountsBeginLate() {
    for (int second = 0; second < 900; second++) {
      add("cart:1", Events.CLIENT, null);
      pass(1);
    }
    Summary summary = summary(FIVE_MINUTES);
    int counted = (int) summary.hotKeys().get(0).conflicts();
    assertThat(counted).isBetween(200, 298);
    add("cart:1", Events.CLIENT, null);

    Instant until = Instant.parse(summary.time());
    assertThat(store.counted(Instant.parse(summary.range().since()), until, false))
        .hasSize(counted);
    assertThat(store.counted(FIVE_MINUTES.start(until), until, true)).hasSize(counted);
  }

  @Test
  void historyForgetsWhatIsOlderThanItsSpan() {
    IntervalCounts history = new IntervalCounts(Instant.EPOCH);
    for (int second = 0; second < 2000; second++) {
      history.add(Instant.ofEpochSecond(second), 1, 0);
    }
    assertThat(history.intervals())
        .hasSize(IntervalCounts.INTERVALS)
        .allMatch(interval -> interval.guarded() == IntervalCounts.INTERVAL_SECONDS);
    history.add(Instant.ofEpochSecond(100_000), 0, 0);
    assertThat(history.intervals()).allMatch(interval -> interval.guarded() == 0);
  }

  @Test
  void hotSpotsNameTheirWritersAndAPoolCountsAsOne() {
    add("cart:1", new Client(1, "10.0.0.7:4001", null, null), null);
    add("cart:1", new Client(2, "10.0.0.7:4002", null, null), null);
    add("cart:1", named("pricing"), null);
    add("cart:2", named("pricing"), null);
    assertThat(summary().hotKeys().get(0).culprits())
        .containsExactly(local("10.0.0.7", 2), local("pricing", 1));
    assertThat(summary().hotPatterns())
        .extracting(HotSpot::name, HotSpot::conflicts)
        .containsExactly(tuple("cart:*", 4L));
  }

  @Test
  void aFloodOfNamesStaysBoundedAndTheHotKeyStaysOnTop() {
    for (int i = 0; i < 20_000; i++) {
      String key = Events.word(i) + ":1";
      add(key, named("a"), Events.advice("other", key));
      store.count(HealedRecord.of(Events.healing("other", key, true), Events.KEY_TEXT));
      add("hot", named(i % 2 == 0 ? "steady" : Events.word(i)), null);
    }
    assertThat(summary().advice()).hasSize(Summary.Advised.MAX);
    assertThat(summary().healed()).hasSize(TelemetryStore.MAX_HEALED);
    assertThat(summary().healed().get(0).keyPattern()).isEqualTo(Events.word(19_999) + ":*");
    assertThat(summary().hotKeys()).hasSize(HotSpot.SHOWN);
    HotSpot hottest = summary().hotKeys().get(0);
    assertThat(hottest.conflicts()).isEqualTo(20_000);
    assertThat(hottest.culprits())
        .hasSize(HotSpot.MAX_CULPRITS)
        .startsWith(local("steady", 10_000));
    assertThat(summary().range().exact()).isFalse();
  }

  @Test
  void aStormThatHasStoppedIsOutOfTheRangeButStillInTheRun() {
    for (int i = 0; i < 1000; i++) {
      add("old:" + i % 5, named("stopped"), null);
    }
    pass(360);
    for (int i = 0; i < 150; i++) {
      add("stock:7", named("current"), null);
    }
    Summary recent = summary(FIVE_MINUTES);
    assertThat(recent.hotKeys())
        .extracting(HotSpot::name, HotSpot::conflicts)
        .containsExactly(tuple("stock:7", 150L));
    assertThat(recent.hotPatterns().get(0).culprits())
        .extracting(Culprit::writer)
        .containsExactly("current");
    assertThat(recent.range())
        .extracting("since", "totals.conflicts", "totals.guarded", "exact")
        .containsExactly("2030-01-01T00:01:00Z", 150L, 150L, true);
    assertThat(recent.contention()).extracting(Summary.Contention::conflicts).containsExactly(150L);
    assertThat(recent.totals().conflicts()).isEqualTo(1150);
    assertThat(summary().hotKeys())
        .extracting(HotSpot::conflicts)
        .containsExactly(200L, 200L, 200L, 200L, 200L, 150L);
  }

  @Test
  void databasesAreKeptApart() {
    add("cart:1", named("a"), null);
    store.count(Events.peerWrite("cart:1", "worker", "pod"), null);
    assertThat(summary().hotKeys()).extracting(HotSpot::database).containsExactlyInAnyOrder(0, 3);
    assertThat(summary().hotPatterns())
        .extracting(HotSpot::database)
        .containsExactlyInAnyOrder(0, 3);
  }

  @Test
  void afterHoursEachRangeStillHasTheTrueCountOfNearlyAllItsTime() {
    for (int second = 0; second < 4 * 3600; second++) {
      add("k", named("a"), null);
      pass(1);
    }
    for (int seconds : List.of(60, 300, 900, 3600)) {
      Summary summary = summary(TimeRange.ofLast(Duration.ofSeconds(seconds)));
      long covered = (now - Instant.parse(summary.range().since()).toEpochMilli()) / 1000;
      assertThat(covered).isBetween(seconds * 4L / 5, (long) seconds);
      assertThat(summary.hotKeys().get(0).conflicts())
          .isEqualTo(summary.range().totals().conflicts())
          .isBetween(covered - 1, covered);
    }
  }

  @Test
  void startingAfreshIsExactAndStaysSoAndHidesNothingFromOthers() {
    add("cart:1", named("a"), Events.advice("other", "cart:1"));
    store.count(HealedRecord.of(Events.healing("other", "cart:1", true), Events.KEY_TEXT));
    TimeRange afresh = TimeRange.from(Instant.parse(summary().time()));
    assertThat(summary(afresh).hotKeys()).isEmpty();
    assertThat(summary(afresh).advice())
        .extracting("conflicts", "inRange")
        .containsExactly(tuple(1L, 0L));
    add("cart:1", named("a"), Events.advice("other", "cart:1"));
    assertThat(summary(afresh).advice())
        .extracting("conflicts", "inRange")
        .containsExactly(tuple(2L, 1L));
    for (int second = 0; second < 1000; second++) {
      add("cart:1", named("a"), null);
      pass(1);
    }
    assertThat(summary(afresh).hotKeys().get(0).conflicts()).isEqualTo(1001);
    assertThat(summary(afresh).range().totals().conflicts()).isEqualTo(1001);
    assertThat(summary(afresh).healed())
        .extracting("count", "inRange")
        .containsExactly(tuple(1L, 0L));
    assertThat(summary().hotKeys().get(0).conflicts()).isEqualTo(1002);
  }

  @Test
  void aFloodOfKeysIsBoundedAndCostsNeitherItsPatternNorASteadyKeyAnyCount() {
    Buckets buckets = new Buckets(() -> now);
    for (int second = 1; second <= 100; second++) {
      now += 1000;
      buckets.count(Events.peerWrite("stock:7", "worker", "pod"));
      for (int i = 0; i < 300; i++) {
        buckets.count(Events.peerWrite("order:" + (second * 300 + i), "worker", "pod"));
      }
      buckets.close(Counters.NONE);
      assertThat(buckets.bytes()).isLessThanOrEqualTo(Buckets.MAX_BYTES);
    }
    ConflictTable all = buckets.after(0, false).conflicts();
    assertThat(all.isExact()).isFalse();
    assertThat(all.hotPatterns(2)).extracting(HotSpot::conflicts).containsExactly(30_000L, 100L);
    ConflictTable last = buckets.after(now - 10_000, false).conflicts();
    assertThat(last.hotKeys(1))
        .extracting(HotSpot::name, HotSpot::conflicts)
        .containsExactly(tuple("stock:7", 10L));
    assertThat(last.hotPatterns(2)).extracting(HotSpot::conflicts).containsExactly(3000L, 10L);
  }

  @Test
  void aKeyThatGetsHotLateIsNotCrowdedOutByEarlierOnes() {
    for (int i = 0; i < 100_000; i++) {
      store.count(Events.peerWrite("old:" + i % 10_000, "worker", "pod"), null);
    }
    pass(600);
    for (int second = 0; second < 5; second++) {
      store.count(Events.peerWrite("stock:7", "worker", "pod"), null);
      for (int i = 0; i < 3000; i++) {
        store.count(Events.peerWrite("new:" + (second * 3000 + i), "worker", "pod"), null);
      }
      pass(1);
    }
    assertThat(summary(FIVE_MINUTES).hotKeys().get(0))
        .extracting("name", "conflicts")
        .containsExactly("stock:7", 5L);
  }

  @Test
  void adviceThatGaveWayAndCameBackIsInTheRange() {
    add("cart:1", named("a"), Events.advice("other", "cart:1"));
    TimeRange afresh = TimeRange.from(Instant.parse(summary().time()));
    for (int i = 0; i < Summary.Advised.MAX; i++) {
      add("k", named("a"), Events.advice("other", Events.word(i)));
    }
    add("cart:1", named("a"), Events.advice("other", "cart:1"));
    assertThat(summary(afresh).advice())
        .extracting("latest.keyPattern", "inRange")
        .contains(tuple("cart:*", 1L));
  }

  @Test
  void aPeersWritesCountByServiceWhateverItsPodsAndClientsAreCalled() {
    for (int i = 0; i < 30; i++) {
      store.count(Events.peerWrite("cart:1", "worker", "worker-" + i), null);
    }
    assertThat(summary().hotKeys().get(0).culprits())
        .singleElement()
        .extracting(Culprit::writer, Culprit::conflicts, Culprit::instances)
        .containsExactly(
            "worker", 30L, List.of("worker-29", "worker-28", "worker-27", "worker-26"));
    assertThat(summary().contention())
        .containsExactly(new Summary.Contention("shop", "worker", "cart:*", 30));
  }

  @Test
  void contentionIsBoundedAndStillAddsUp() {
    for (int i = 0; i < 5000; i++) {
      store.count(Events.peerWrite("cart:1", Events.word(i / 10), "pod"), null);
    }
    assertThat(summary().contention()).hasSize(ConflictTable.MAX_CONTENTION + 1);
    assertThat(summary().contention().stream().mapToLong(Summary.Contention::conflicts).sum())
        .isEqualTo(5000);
  }

  private static Culprit local(String writer, long conflicts) {
    return new Culprit(
        "local_write",
        writer,
        "SET",
        conflicts,
        conflicts,
        "shop",
        List.of("pod-1"),
        null,
        "2030-01-01T00:00:00Z",
        null,
        null,
        null);
  }

  private Summary summary() {
    return summary(TimeRange.ALL);
  }

  private Summary summary(TimeRange range) {
    return store.summary(range);
  }

  /** With the tick of each second. */
  private void pass(int seconds) {
    for (int i = 0; i < seconds; i++) {
      store.tick();
      now += 1000;
    }
  }

  private static Client named(String name) {
    return new Client(9, "10.0.0.9:4000", name, null);
  }

  private void add(String key, Client client, Advice advice) {
    store.metrics.count(Event.TransactionEnded.of(Outcome.CONFLICT, true));
    LoopAttempt attempt = Events.attempt(Events.loop(null), 1, key);
    Conflict conflict = Events.conflict(attempt, Events.writer(client, "SET", 0), advice);
    Events.count(store, conflict);
  }
}
