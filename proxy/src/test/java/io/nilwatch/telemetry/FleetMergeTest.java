package io.nilwatch.telemetry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.google.gson.Gson;
import io.nilwatch.command.Key;
import io.nilwatch.guard.Use;
import io.nilwatch.telemetry.AdviceRecord.Aborted;
import io.nilwatch.telemetry.Summary.Culprit;
import io.nilwatch.telemetry.Summary.Interval;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class FleetMergeTest {
  private static final Instant NOW = Instant.parse("2030-01-01T00:00:00Z");

  private static final class Pod {
    final KeyUsage usage = new KeyUsage();
    final Adviser adviser = new Adviser(usage, Events.KEY_TEXT);

    final Overview overview = new Overview(new Metrics(), NOW::toEpochMilli);

    Pod using(String key, Use use, int times) {
      for (int i = 0; i < times; i++) {
        usage.count(Key.utf8(key), use);
      }
      return this;
    }

    Pod leaking(String key, String written) {
      adviser.add(Events.advice(written, key), NOW.toString());
      return this;
    }

    MemberSummary part() {
      return MemberSummary.of(
          overview.summary(
              TimeRange.ALL,
              HotSpots.SENT_TO_FLEET + 1,
              adviser.current(),
              List.of(),
              Events.NO_TURNS),
          adviser.unhealable());
    }
  }

  @Test
  void aFlagThatAllAgreeOnListsWhatItWouldLetThroughOnAll() {
    AdviceRecord advice = advice(offering("order:1"), offering("order:2"), offering("bill:1"));
    assertThat(advice.flag()).isEqualTo("--heal 'cart:*'");
    assertThat(advice.reason()).contains("The fleet has seen 60 commits");
    assertThat(advice.wouldLetThrough())
        .containsExactly(new Aborted("SET order:*", 2), new Aborted("SET bill:*", 1));
  }

  @Test
  void oneMemberThatWithholdsTheFlagWithholdsItForAll() {
    for (String key : List.of("cart:1", "cart:1:items")) {
      MemberSummary unsure = new Pod().leaking(key, "order:1").part();
      assertThat(FleetMerge.summary(List.of(offering("order:1"), unsure), true).advice())
          .isNotEmpty()
          .allMatch(one -> one.latest().flag() == null && !one.latest().text().contains("--heal"));
    }
  }

  @Test
  void soDoesOneThatHasNoAdviceButUsesSuchKeysAsGuards() {
    Pod guarding = new Pod().using("cart:1:lock", Use.GUARD_ONLY, 1);
    Pod unrelated = new Pod().using("lock:1", Use.GUARD_ONLY, 1);
    assertThat(advice(offering("order:1"), guarding.part()).flag()).isNull();
    assertThat(advice(offering("order:1"), guarding.part().trimmedTo(0)).flag()).isNull();
    assertThat(advice(offering("order:1"), unrelated.part()).flag()).isNotNull();
  }

  @Test
  void soDoesOneThatIsMissingOrHadNoRoomForItsAdvice() {
    assertThat(FleetMerge.summary(List.of(offering("order:1")), false).advice().get(0).latest())
        .extracting(AdviceRecord::flag)
        .isNull();
    assertThat(advice(offering("order:1"), offering("bill:1").trimmedTo(0)).flag()).isNull();
  }

  @Test
  void aPeersFlagThatHoldsMoreThanGlobsIsNotPassedOn() {
    Gson gson = new Gson().newBuilder().disableHtmlEscaping().create();
    String json = gson.toJson(offering("order:1")).replace("'cart:*'", "'cart:*'; echo 'x'");
    assertThat(advice(new Pod().part(), gson.fromJson(json, MemberSummary.class)).flag()).isNull();
  }

  @Test
  void aServicesWritesCountAsOneWhetherTheyWereLocalOrNot() {
    Pod first = new Pod();
    first.overview.add(Events.peerWrite("cart:1", "worker", "worker-1"));
    Gson gson = new Gson();
    String json =
        gson.toJson(first.part()).replace("peer_write", "local_write").replace("r-1", "r-2");
    Summary summary =
        FleetMerge.summary(List.of(first.part(), gson.fromJson(json, MemberSummary.class)), true);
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
        pod.overview.add(Events.peerWrite("own" + member + ":" + i / 2, "worker", "pod"));
      }
      pod.overview.add(Events.peerWrite("shared", "worker", "pod"));
      parts.add(pod.part());
    }
    Summary summary = FleetMerge.summary(parts, true);
    assertThat(summary.hotKeys().get(0))
        .extracting("name", "conflicts")
        .containsExactly("shared", 3L);
    assertThat(summary.range().exact()).isTrue();
    parts.set(1, parts.get(1).trimmedTo(10));
    assertThat(FleetMerge.summary(parts, true).range().exact()).isFalse();
  }

  @Test
  void theRangeTellsOfAMemberThatRestarted() {
    Overview restarted = new Overview(new Metrics(), NOW.plusSeconds(90)::toEpochMilli);
    Summary late = restarted.summary(TimeRange.ALL, 1, List.of(), List.of(), Events.NO_TURNS);
    assertThat(
            FleetMerge.summary(List.of(new Pod().part(), MemberSummary.of(late, List.of())), true)
                .range())
        .extracting("since", "completeSince")
        .containsExactly("2030-01-01T00:00:00Z", "2030-01-01T00:01:30Z");
  }

  @Test
  void historiesAreMatchedByAgeAndANewDashboardShowsTheOlderMembersWhole() {
    Summary summary =
        FleetMerge.summary(
            List.of(history(500, 0L), history(900, 1L, 2L, 3L), history(4500, 10L, 20L)), true);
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
            Events.NO_TURNS);
    return new MemberSummary(summary, List.of(counts), List.of(counts), List.of());
  }

  private static MemberSummary offering(String written) {
    return new Pod()
        .using("cart:1", Use.ORDINARY, Adviser.MIN_ORDINARY_USES)
        .leaking("cart:1", written)
        .part();
  }

  private static AdviceRecord advice(MemberSummary... members) {
    return FleetMerge.summary(List.of(members), true).advice().get(0).latest();
  }
}
