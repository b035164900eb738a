package io.nilwatch.telemetry;

import static io.nilwatch.telemetry.Events.CLIENT;
import static io.nilwatch.telemetry.Events.KEY_TEXT;
import static io.nilwatch.telemetry.Events.MILLI;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.command.Fields;
import io.nilwatch.command.Glob;
import io.nilwatch.command.Key;
import io.nilwatch.event.Cause;
import io.nilwatch.event.Certainty;
import io.nilwatch.event.Conflict;
import io.nilwatch.event.LoopAttempt;
import io.nilwatch.event.Withdrawal;
import io.nilwatch.event.Writer;
import io.nilwatch.rules.Finding;
import io.nilwatch.rules.Rule;
import io.nilwatch.turn.TurnView;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.Test;

class TurnReportingTest {
  private static final int ENOUGH = TurnAdvice.MIN_CONFLICTS;

  private final TurnAdviser adviser =
      new TurnAdviser(List.of(new Glob("seat:1*")), false, KEY_TEXT);
  private final List<String> lines = new ArrayList<>();
  private long now;
  private final Log limits = new Log(LogFormat.TEXT, LogScope.ALL, lines::add, () -> now);
  private final TurnLog log = new TurnLog(limits, KEY_TEXT, 0);

  @Test
  void theFlagIsSuggestedOnlyWhereLoopsCauseMostConflicts() {
    lose("stock:1", ENOUGH, true, false);
    lose("rare:1", ENOUGH - 1, true, false);
    lose("plain:1", ENOUGH, false, false);
    lose("leaked:1", ENOUGH, true, true);
    lose("mixed:1", ENOUGH, true, false);
    for (int i = 0; i < ENOUGH; i++) {
      adviser.count(Events.conflict("mixed:2"));
    }
    assertThat(flags(adviser.current())).containsExactly("--take-turns 'stock:*'");
  }

  @Test
  void keysThatTakeTurnsAlreadyDoNotCount() {
    lose("seat:12", ENOUGH, true, false);
    assertThat(adviser.current()).isEmpty();
    lose("seat:22", ENOUGH, true, false);
    assertThat(flags(adviser.current())).containsExactly("--take-turns 'seat:*'");
  }

  @Test
  void theFlagKeepsSecretsAndIsOneWordToAShell() {
    lose("spring:session:9f8e7d", ENOUGH, true, false);
    assertThat(flags(adviser.current())).containsExactly("--take-turns 'spring:session:*'");
    assertThat(TurnAdvice.of("a';rm:*", ENOUGH, ENOUGH, true).flag())
        .isEqualTo("--take-turns 'a'\\'';rm:*'");
    for (String unfit : List.of("", "a\\x00:*", "a[b:*", "--heal", "a\nb")) {
      assertThat(TurnAdvice.of(unfit, ENOUGH, ENOUGH, true).flag()).as(unfit).isNull();
    }
  }

  @Test
  void onlyARetryStormOnThatPatternCarriesTheSuggestion() {
    lose("stock:1", ENOUGH, true, false);
    assertThat(finding(Rule.RETRY_STORM, "stock:2").logLine())
        .contains("--fleet-secret")
        .endsWith("--take-turns 'stock:*'");
    assertThat(finding(Rule.RETRY_STORM, "cart:2").suggestion()).isNull();
    assertThat(finding(Rule.CROSS_SLOT, "stock:2").suggestion()).isNull();
  }

  @Test
  void aFleetDecidesFromAllItsCountsAndCountsAQueueOnce() {
    Key key = Key.utf8("session:9f8e7d");
    TurnSummary own =
        part(
            new TurnView(key, 0, true, null, 2, 3, MILLI, MILLI, 0),
            TurnAdvice.of("a:*", 6, 6, true),
            TurnAdvice.of("b:*", 20, 20, true));
    TurnSummary peer =
        part(
            new TurnView(key, 0, true, CLIENT, 3, 2, 2 * MILLI, MILLI, 0),
            TurnAdvice.of("a:*", 6, 6, true),
            TurnAdvice.of("b:*", 30, 0, true));
    TurnSummary fleet = TurnSummary.ofFleet(List.of(own, peer));
    assertThat(flags(fleet.advice())).containsExactly("--take-turns 'a:*'");
    assertThat(fleet.totals()).isEqualTo(new TurnSummary.Counts(2, 4, 6, 8, 10, 2));
    assertThat(fleet.queues())
        .containsExactly(
            new QueueRecord(KEY_TEXT.show(key), 0, true, ClientRecord.of(CLIENT), 5, 2, 2, 1, 0));
    assertThat(fleet.toString()).doesNotContain("9f8e7d", "--fleet-secret");
  }

  @Test
  void aLostTurnNamesItsClientOncePerPatternAndPeriod() {
    log.onLost(Key.utf8("stock:1"), CLIENT);
    log.onLost(Key.utf8("stock:2"), CLIENT);
    assertThat(lines).singleElement().asString().contains("checkout", "stock:1");
    now = Log.PERIOD.toNanos();
    limits.tick();
    log.onLost(Key.utf8("stock:2"), CLIENT);
    assertThat(lines).hasSize(2);
  }

  @Test
  void aLinkThatComesAndGoesIsLoggedOnceAndThenAsItEndedUp() {
    for (int i = 0; i < 10; i++) {
      log.onShared(i % 2 == 1, i);
    }
    assertThat(lines).singleElement().asString().contains("stopped passing");
    log.tick(Log.PERIOD.toNanos());
    log.tick(3 * Log.PERIOD.toNanos());
    assertThat(lines).hasSize(2).last().asString().contains("between sidecars again");
  }

  @Test
  void turnsAreNotSuggestedForCompareAndSets() {
    lose("stock:1", 20, true, false);
    assertThat(flags(adviser.current())).hasSize(1);
    LoopAttempt attempt = Events.attempt(Events.loop(null), 1, "stock:1");
    for (int i = 0; i < 6; i++) {
      adviser.count(new Withdrawal(attempt, Withdrawal.Way.UNWATCH, true));
    }
    assertThat(flags(adviser.current())).isEmpty();
  }

  private void lose(String name, int times, boolean toLoop, boolean lingered) {
    Writer writer =
        new Writer(
            CLIENT, "SET", 0, 0, Certainty.CONFIRMED, null, null, toLoop, null, Fields.UNKNOWN);
    LoopAttempt attempt = Events.attempt(Events.loop(null), 1, name);
    for (int i = 0; i < times; i++) {
      adviser.count(
          new Conflict(
              attempt,
              Key.utf8(name),
              Certainty.CONFIRMED,
              Cause.LOCAL_WRITE,
              writer,
              lingered,
              null,
              null,
              attempt.watchedAt(),
              null,
              null,
              Fields.NONE,
              Fields.NONE));
    }
  }

  private FindingRecord finding(Rule rule, String key) {
    return new Findings(KEY_TEXT)
        .add(new Finding(rule, Key.utf8(key), CLIENT, List.of(), "Fix.", null, false))
        .advisedBy(adviser.current());
  }

  private static TurnSummary part(TurnView queue, TurnAdvice... advice) {
    return new TurnSummary(
        true,
        new TurnSummary.Counts(1, 2, 3, 4, 5, 1),
        List.of(QueueRecord.of(queue, KEY_TEXT)),
        List.of(advice));
  }

  private static List<String> flags(List<TurnAdvice> advice) {
    return advice.stream().map(TurnAdvice::flag).filter(Objects::nonNull).toList();
  }
}
