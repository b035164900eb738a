package io.nilwatch.lab.faults;

import static io.nilwatch.lab.faults.Failure.Work.ON_CUT_KEY;
import static io.nilwatch.lab.faults.Failure.Work.PLAIN;
import static io.nilwatch.lab.faults.Failure.Work.PLAIN_IN_OUTAGE;
import static io.nilwatch.lab.faults.Failure.Work.UNWATCHED_TRANSACTION;
import static io.nilwatch.lab.faults.Failure.Work.WATCHED_TRANSACTION;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.lab.faults.Failure.Work;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ComparisonTest {
  private static final Outcome UNHARMED = failed();

  @Test
  void aLostUpdateMissesTheTargetEvenIfHaproxyLosesItToo() {
    Outcome lost = new Outcome(List.of(), Duration.ZERO, 1);

    assertThat(compare(Fault.KILL, lost, lost).misses())
        .containsExactly("kill, jedis: lost updates: 1");
    assertThat(compare(Fault.KILL, lost, UNHARMED).misses()).isEmpty();
  }

  @Test
  void failuresOnCutKeysAndErrorsInTheOutageAreShownButNotJudged() {
    Comparison comparison =
        compare(
            Fault.RESTART,
            failed(error(PLAIN_IN_OUTAGE)),
            failed(refusal(ON_CUT_KEY), error(PLAIN_IN_OUTAGE), error(PLAIN_IN_OUTAGE)));

    assertThat(comparison.misses()).isEmpty();
    assertThat(comparison.rows())
        .containsExactly(
            "| Redis restart | Jedis, pooled | 0/0 | 0/1 | 0/0 | 0/0 | 1/2 | 0.0/0.0 |");
  }

  @ParameterizedTest
  @EnumSource(Fault.class)
  void onlyTheEndOfTheProxyAllowsARefusalForEachCutWindow(Fault fault) {
    Failure refusal = refusal(UNWATCHED_TRANSACTION);
    boolean allowed = fault == Fault.SIGTERM || fault == Fault.SIGKILL;

    assertThat(compare(fault, UNHARMED, failed(refusal)).misses()).hasSize(allowed ? 0 : 1);
    assertThat(compare(fault, UNHARMED, failed(refusal, refusal)).misses()).hasSize(1);
  }

  @Test
  void theBoundIsForAllClientsTogether() {
    Outcome twice = failed(refusal(UNWATCHED_TRANSACTION), refusal(UNWATCHED_TRANSACTION));
    Map<Library, Outcome> haproxy = Map.of(Library.JEDIS, UNHARMED, Library.PHPREDIS, UNHARMED);
    Map<Library, Outcome> within = Map.of(Library.JEDIS, UNHARMED, Library.PHPREDIS, twice);
    Map<Library, Outcome> beyond = Map.of(Library.JEDIS, twice, Library.PHPREDIS, twice);

    assertThat(new Comparison(Fault.SIGKILL, haproxy, within).misses()).isEmpty();
    assertThat(new Comparison(Fault.SIGKILL, haproxy, beyond).misses()).hasSize(1);
  }

  @Test
  void theBoundCoversOnlyUnwatchedTransactions() {
    for (Work work : List.of(PLAIN, PLAIN_IN_OUTAGE, WATCHED_TRANSACTION)) {
      assertThat(compare(Fault.SIGKILL, UNHARMED, failed(refusal(work))).misses()).hasSize(1);
    }
  }

  @Test
  void anErrorOutsideTheOutageMissesTheTargetUnlessHaproxyHasItToo() {
    Outcome failed = failed(error(WATCHED_TRANSACTION));

    assertThat(compare(Fault.SIGKILL, UNHARMED, failed).misses())
        .singleElement()
        .asString()
        .contains("more errors than behind HAProxy", "Connection reset");
    assertThat(compare(Fault.SIGKILL, failed, failed).misses()).isEmpty();
  }

  @Test
  void aStallPastTheClientsTimeoutMissesTheTargetUnlessHaproxyHasItToo() {
    Outcome stalled = new Outcome(List.of(), Client.TIMEOUT, 0);

    assertThat(compare(Fault.SIGTERM, UNHARMED, stalled).misses()).hasSize(1);
    assertThat(compare(Fault.SIGTERM, stalled, stalled).misses()).isEmpty();
  }

  private static Comparison compare(Fault fault, Outcome haproxy, Outcome nilwatch) {
    return new Comparison(fault, Map.of(Library.JEDIS, haproxy), Map.of(Library.JEDIS, nilwatch));
  }

  private static Outcome failed(Failure... failures) {
    return new Outcome(List.of(failures), Duration.ZERO, 0);
  }

  /** Wrapped, as Spring wraps it. */
  private static Failure refusal(Work work) {
    return Failure.of(
        work, new Exception("Error in execution", new Exception("discarded by nilwatch")));
  }

  private static Failure error(Work work) {
    return Failure.of(work, new Exception("Connection reset"));
  }
}
