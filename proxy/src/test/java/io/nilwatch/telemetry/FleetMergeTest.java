package io.nilwatch.telemetry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.google.gson.Gson;
import io.nilwatch.telemetry.Summary.Culprit;
import io.nilwatch.telemetry.Summary.Interval;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class FleetMergeTest {
  private static final Instant NOW = Instant.parse("2030-01-01T00:00:00Z");

  private static final class Pod {
    final TelemetryStore store = Events.store(NOW::toEpochMilli);

    Pod leaking(String key, String written) {
      Events.count(
          store,
          Events.conflict(
              Events.attempt(Events.loop(null), 1, key), null, Events.advice(written, key)));
      return this;
    }

    Pod givingUp(String... keys) {
      for (String key : keys) {
        store.metrics.abandonedLoops.incrementAndGet();
        store.count(GivenUp.of(Events.attempt(Events.loop(null), 1, key), null, store.keyText()));
      }
      return this;
    }

    MemberSummary part() {
      return store.memberSummary(TimeRange.ALL);
    }
  }

  @Test
  void adviceOnOnePatternAddsUp() {
    MemberSummary first = new Pod().leaking("stock:1", "a").leaking("cart:1", "b").part();
    MemberSummary second = new Pod().leaking("cart:2", "c").part();
    assertThat(FleetMerge.summary(List.of(first, second)).advice())
        .extracting("latest.keyPattern", "conflicts", "inRange")
        .containsExactly(tuple("cart:*", 2L, 2L), tuple("stock:*", 1L, 1L));
  }

  @Test
  void theVerdictSaysWhereLoopsGaveUpOnAllMembers() {
    MemberSummary first = new Pod().givingUp("a:1", "cart:1", "b:1", "b:2", "b:3").part();
    MemberSummary second = new Pod().givingUp("cart:2", "cart:3", "cart:4", "c:1", "c:2").part();
    assertThat(Verdict.of(FleetMerge.summary(List.of(first, second)), false).concerns())
        .singleElement()
        .extracting(Verdict.Concern::what)
        .asString()
        .endsWith("not made: 4 on cart:*, 3 on b:*, 2 on c:*, and 1 more.");
  }

  @Test
  void aServicesWritesCountAsOneWhetherTheyWereLocalOrNot() {
    Pod first = new Pod();
    first.store.count(Events.peerWrite("cart:1", "worker", "worker-1"), null);
    Gson gson = new Gson();
    String json =
        gson.toJson(first.part()).replace("peer_write", "local_write").replace("r-1", "r-2");
    Summary summary =
        FleetMerge.summary(List.of(first.part(), gson.fromJson(json, MemberSummary.class)));
    assertThat(summary.hotKeys().get(0).culprits())
        .extracting(Culprit::writer, Culprit::conflicts, Culprit::instances)
        .containsExactly(tuple("worker", 2L, List.of("worker-2", "worker-1")));
  }

  @Test
  void aKeyThatIsFirstOnNoMemberCanBeFirstInTheFleet() {
    List<MemberSummary> parts = new ArrayList<>();
    for (int member = 0; member < 3; member++) {
      Pod pod = new Pod();
      for (int i = 0; i < 40; i++) {
        pod.store.count(Events.peerWrite("own" + member + ":" + i / 2, "worker", "pod"), null);
      }
      pod.store.count(Events.peerWrite("shared", "worker", "pod"), null);
      parts.add(pod.part());
    }
    Summary summary = FleetMerge.summary(parts);
    assertThat(summary.hotKeys().get(0))
        .extracting("name", "conflicts")
        .containsExactly("shared", 3L);
    assertThat(summary.range().exact()).isTrue();
    Pod crowded = new Pod();
    for (int i = 0; i < 60; i++) {
      crowded.store.count(Events.peerWrite("k:" + i, "worker", "pod"), null);
    }
    parts.add(crowded.part());
    assertThat(FleetMerge.summary(parts).range().exact()).isFalse();
  }

  @Test
  void theRangeTellsOfAMemberThatRestarted() {
    MemberSummary late =
        Events.store(NOW.plusSeconds(90)::toEpochMilli).memberSummary(TimeRange.ALL);
    assertThat(FleetMerge.summary(List.of(new Pod().part(), late)).range())
        .extracting("since", "completeSince")
        .containsExactly("2030-01-01T00:00:00Z", "2030-01-01T00:01:30Z");
  }

  @Test
  void historiesAreMatchedByAgeAndANewDashboardShowsTheOlderMembersWhole() {
    Summary summary =
        FleetMerge.summary(
            List.of(history(500, 0L), history(900, 1L, 2L, 3L), history(4500, 10L, 20L)));
    assertThat(summary.history()).extracting(Interval::conflicts).containsExactly(11L, 22L, 3L);
    assertThat(summary.history().get(0).start()).isEqualTo("2029-12-31T23:59:49.500Z");
  }

  private static MemberSummary history(int millisIntoInterval, Long... counts) {
    Summary any = new Pod().part().summary();
    List<Interval> running =
        List.of(new Interval(NOW.minusMillis(millisIntoInterval).toString(), 0, 0));
    Summary summary =
        new Summary(
            any.since(),
            NOW.toString(),
            any.process(),
            any.totals(),
            any.range(),
            5,
            running,
            List.of(),
            List.of(),
            List.of(),
            List.of(),
            List.of(),
            List.of(),
            Events.NO_TURNS,
            List.of(),
            List.of(),
            List.of(),
            List.of(),
            List.of(),
            null);
    return new MemberSummary(summary, List.of(counts), List.of(counts));
  }
}
