package io.nilwatch.telemetry;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.nilwatch.attribution.Advice;
import io.nilwatch.attribution.Attempt;
import io.nilwatch.attribution.Conflict;
import io.nilwatch.session.Client;
import io.nilwatch.session.Outcome;
import io.nilwatch.telemetry.Summary.Culprit;
import io.nilwatch.telemetry.Summary.HotSpot;
import io.nilwatch.telemetry.Summary.Interval;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class OverviewTest {
  private static final TimeRange FIVE_MINUTES = TimeRange.ofLast(Duration.ofMinutes(5));

  private long now = Instant.parse("2030-01-01T00:00:00Z").toEpochMilli();
  private final Metrics metrics = new Metrics();
  private final Overview overview = new Overview(metrics, () -> now);

  @Test
  void historyFilesEachGainUnderItsIntervalAndKeepsQuietOnes() {
    RateHistory history = new RateHistory(0);
    history.sample(SECONDS.toNanos(1), 4, 1);
    history.sample(SECONDS.toNanos(4), 10, 2);
    history.sample(SECONDS.toNanos(11), 13, 5);
    assertThat(history.intervals(Instant.EPOCH))
        .containsExactly(
            new Interval("1970-01-01T00:00:00Z", 10, 2),
            new Interval("1970-01-01T00:00:05Z", 0, 0),
            new Interval("1970-01-01T00:00:10Z", 3, 3));
  }

  @Test
  void historyForgetsWhatIsOlderThanItsSpan() {
    RateHistory history = new RateHistory(0);
    for (int second = 0; second < 2000; second++) {
      history.sample(SECONDS.toNanos(second), second + 1, 0);
    }
    assertThat(history.intervals(Instant.EPOCH))
        .hasSize(RateHistory.INTERVALS)
        .allMatch(interval -> interval.guarded() == RateHistory.INTERVAL_SECONDS);
    history.sample(SECONDS.toNanos(100_000), 2000, 0);
    assertThat(history.intervals(Instant.EPOCH)).allMatch(interval -> interval.guarded() == 0);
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
    for (int i = 0; i < 2000; i++) {
      String key = Events.word(i) + ":1";
      add(key, named("a"), Events.advice("other", key));
      overview.addHealed(HealedRecord.of(Events.healing("other", key, true), Events.KEY_TEXT));
      add("hot", named(i % 2 == 0 ? "steady" : Events.word(i)), null);
    }
    assertThat(summary().advice()).hasSize(Overview.MAX_ADVICE);
    assertThat(summary().healed()).hasSize(Overview.MAX_HEALED);
    assertThat(summary().healed().get(0).keyPattern()).isEqualTo(Events.word(1999) + ":*");
    assertThat(summary().hotKeys()).hasSize(HotSpots.SHOWN);
    HotSpot hottest = summary().hotKeys().get(0);
    assertThat(hottest.conflicts()).isEqualTo(2000);
    assertThat(hottest.culprits()).hasSize(HotSpots.MAX_CULPRITS).startsWith(local("steady", 1000));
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
    overview.add(Events.peerWrite("cart:1", "worker", "pod"));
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
    overview.addHealed(HealedRecord.of(Events.healing("other", "cart:1", true), Events.KEY_TEXT));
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
    Periods periods = new Periods(0);
    for (int second = 1; second <= 100; second++) {
      periods.count(Events.peerWrite("stock:7", "worker", "pod"), second * 1000L);
      for (int i = 0; i < 300; i++) {
        periods.count(
            Events.peerWrite("order:" + (second * 300 + i), "worker", "pod"), second * 1000L);
      }
      periods.close(Summary.Totals.NONE, second * 1000L);
    }
    assertThat(periods.bytes()).isLessThanOrEqualTo(Periods.MAX_BYTES);
    assertThat(periods.after(0, false).tallies().bytes())
        .isLessThanOrEqualTo(Periods.WHOLE_RUN_BYTES);
    Tallies last = periods.after(90_000, false).tallies();
    assertThat(last.isExact()).isFalse();
    assertThat(HotSpots.hottest(last.keys, last.keyChanges, 1))
        .extracting(HotSpot::name, HotSpot::conflicts)
        .containsExactly(tuple("stock:7", 10L));
    assertThat(HotSpots.hottest(last.patterns, last.patternChanges, 2))
        .extracting(HotSpot::conflicts)
        .containsExactly(3000L, 10L);
  }

  @Test
  void aPeersWritesCountByServiceWhateverItsPodsAndClientsAreCalled() {
    for (int i = 0; i < 30; i++) {
      overview.add(Events.peerWrite("cart:1", "worker", "worker-" + i));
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
      overview.add(Events.peerWrite("cart:1", Events.word(i / 10), "pod"));
    }
    assertThat(summary().contention()).hasSize(HotSpots.MAX_CONTENTION + 1);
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
        "2030-01-01T00:00:00Z");
  }

  private Summary summary() {
    return summary(TimeRange.ALL);
  }

  private Summary summary(TimeRange range) {
    return overview.summary(range, HotSpots.SHOWN, List.of(), Events.NO_TURNS);
  }

  /** With the tick of each second. */
  private void pass(int seconds) {
    for (int i = 0; i < seconds; i++) {
      overview.sample();
      now += 1000;
    }
  }

  private static Client named(String name) {
    return new Client(9, "10.0.0.9:4000", name, null);
  }

  private void add(String key, Client client, Advice advice) {
    metrics.guardedTransactions.count(Outcome.CONFLICT);
    Attempt attempt = Events.attempt(Events.loop(null), 1, key);
    Conflict conflict = Events.conflict(attempt, Events.writer(client, "SET", 0), advice);
    overview.add(
        ConflictKind.of(Events.SELF, conflict, Events.KEY_TEXT),
        ConflictRecord.NIL,
        advice == null ? null : AdviceRecord.of(advice, Events.KEY_TEXT));
  }
}
