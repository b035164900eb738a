package io.nilwatch.rules;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** One thread under {@code check --provoke}: what it does after each nil, and then the findings. */
class ProvokeTest {
  private static final String PROGRAMS =
      """
      a correct loop | RETRIED
        X SET k a; A WATCH k, GET k; A TX SET k b = nil; X GET k = $1; A WATCH k, GET k; A TX SET k b = commit
      on a pool, and for a second key of its kind | RETRIED
        A WATCH k:1, GET k:1; A TX SET k:1 b = nil; B WATCH k:1, GET k:1; B TX SET k:1 b = commit; A WATCH k:2, GET k:2; A TX SET k:2 b = commit
      it reads on a shared connection | RETRIED
        A WATCH k; B GET k; A TX SET k b = nil; A WATCH k; B GET k; A TX SET k b = commit
      it is sent in one write | RETRIED
        A PIPE WATCH k, MULTI, SET k b, EXEC = nil; A PIPE WATCH k, MULTI, SET k b, EXEC = commit
      a retry with other commands goes through | GAVE_UP
        A WATCH k, GET k; A TX SET k b = nil; A WATCH k, GET k; A TX DEL k = commit
      two kinds of loop | RETRIED, GAVE_UP
        A WATCH k; A TX SET k b = nil; A WATCH k; A TX SET k b = commit; A WATCH h; A TX HSET h f 1 = nil
      a loop that calls itself | RETRIED
        A[c1 f:1<test:9] WATCH k; A TX SET k b = nil; A[c1 f:1<f:4<test:9] WATCH k; A TX SET k b = commit
      an asynchronous retry has lost a caller that did not await it | RETRIED
        A[c1 f:1<use:5<test:9] WATCH k; A[c1 f:2<test:9] GET k; A[c1 f:3<test:9] TX SET k b = nil; A[c1 f:1<test:9] WATCH k; A[c1 f:2<test:9] GET k; A[c1 f:3<test:9] TX SET k b = commit
      and keeps its old read | RETRIED, read-before-watch k
        A[c1 f:1<use:5<test:9] WATCH k; A[c1 f:2<test:9] GET k; A[c1 f:3<test:9] TX SET k b = nil; A[c1 f:1<test:9] WATCH k; A[c1 f:3<test:9] TX SET k b = commit
      each site is a kind | GAVE_UP, GAVE_UP
        A[c1 f:1] WATCH k; A TX SET k b = nil; A[c1 g:2] WATCH k; A TX SET k b = nil
      a transaction with no watch, or with an error | failed-command k
        A TX SET k b = commit; A WATCH k; A TX SET k = abort
      it finds nothing left to do | WITHDREW
        A WATCH k, GET k; A TX SET k b = nil; A WATCH k, GET k, UNWATCH
      it gives up, and the test resets the key | GAVE_UP
        X SET k a; A[c1 f:1<test:8] WATCH k, GET k; A[c1 f:2<test:8] TX SET k b = nil; A[c1 test:9] SET k a
      or had looked at it before | GAVE_UP
        X SET k a; A[c1 test:7] GET k; A[c1 f:1] WATCH k, GET k; A[c1 f:2] TX SET k b = nil; A[c1 test:9] SET k c
      it gives up, and another thread borrows the connection | GAVE_UP
        A[c1 l1 f:1] WATCH k, GET k; A[c1 l1 f:2] TX SET k b = nil; A[c2 l2 f:1] WATCH k, GET k; A[c2 l2 f:2] TX SET k c = commit
      it gives up, and is called from elsewhere to write with no guard | GAVE_UP, retry-without-watch k?
        A[c1 f:1<test:8] WATCH k, GET k; A[c1 f:2<test:8] TX SET k b = nil; A[c1 f:2<test:9] TX SET k b
      or from the same line, with other values | UNGUARDED, retry-without-watch k?
        A[c1 f:1<test:8] WATCH k, GET k; A[c1 f:2<test:8] TX SET k b = nil; A[c1 f:2<test:8] TX SET k c
      or for a write that needs no read | RETRIED, read-before-watch k?
        A[c1 f:1<test:8] WATCH k, GET k; A[c1 f:2<test:8] TX SET k b = nil; A[c1 f:1<test:8] WATCH k; A[c1 f:2<test:8] TX SET k c
      a test looks at the key, and makes two calls | GAVE_UP, read-before-watch k?
        X SET k a; A[c1 test:7] GET k; A[c1 f:1<test:8] WATCH k; A[c1 f:2<test:8] TX SET k b = nil; A[c1 f:1<test:9] WATCH k; A[c1 f:2<test:9] TX SET k c
      the retry has no new WATCH | UNGUARDED, retry-without-watch k
        A WATCH k, GET k; A TX SET k b = nil; A TX SET k b = commit
      and reads again | UNGUARDED, retry-without-watch k
        A WATCH k, GET k; A TX SET k b = nil; A GET k; A TX SET k b = commit
      and was guarded by a lock | UNGUARDED, retry-without-watch lock
        A WATCH lock, GET lock; A TX SET k b = nil; A TX SET k b = commit
      and has no MULTI | UNGUARDED, missing-watch k
        X SET k a; A WATCH k, GET k; A TX SET k b = nil; A SET k b
      the retry keeps its old read | RETRIED, read-before-watch k
        A WATCH k, GET k; A TX SET k b = nil; A WATCH k; A TX SET k b = commit
      and stamps the time, in one request | RETRIED, read-before-watch k
        A[c1 t1 f:1] WATCH k, GET k; A[c1 t1 f:2] TX SET k b1 = nil; A[c1 t1 f:1] WATCH k; A[c1 t1 f:2] TX SET k b2 = commit
      or in another key, ahead of its write | RETRIED, read-before-watch k
        A[c1 f:1] WATCH k, GET k; A[c1 f:2] TX SET at 1, SET k b = nil; A[c1 f:1] WATCH k; A[c1 f:2] TX SET at 2, SET k b
      a later call repeats only the write to an index | RETRIED, read-before-watch k?
        A[c1 f:1] WATCH k, GET k; A[c1 f:2] TX SADD all k, SET k b = nil; A[c1 f:1] WATCH k; A[c1 f:2] TX SADD all k, SET k c
      the old read is of the stock that it takes from | RETRIED, read-before-watch n
        X SET n 1; A WATCH n, GET n; A TX DECR n = nil; A WATCH n; A TX DECR n = commit
      or of its lock | RETRIED, read-before-watch lock
        A WATCH lock, GET lock; A TX SET k b = nil; A WATCH lock; A TX SET k b = commit
      the read is ahead of the loop | RETRIED, read-before-watch k
        X SET k a; A GET k, WATCH k; A TX SET k b = nil; A WATCH k; A TX SET k b = commit
      and the loop stamps the time | RETRIED, read-before-watch k
        X SET k a; A[c1 f:1] GET k; A[c1 f:2] WATCH k; A[c1 f:3] TX SET k b1 = nil; A[c1 f:2] WATCH k; A[c1 f:3] TX SET k b2 = commit
      two callers share a connection (ratelimiter) | GAVE_UP, lost-watch k
        A[c1 f:1] WATCH k; A[c2 f:1] WATCH k; A[c1 f:2] GET k; A[c2 f:2] GET k; A[c1 f:3] TX SET k b = nil; A[c2 f:3] TX SET k b
      the nil path leaks | LEFT_OPEN, lingering-watch k
        A[c1 l1 f:1] WATCH k, GET k; A[c1 l1 f:2] TX SET k b = nil; A[c1 l1 f:1] WATCH k; A[l2]; A drops
      and the next borrower comes at once | LEFT_OPEN, lingering-watch k
        A[c1 l1 f:1] WATCH k, GET k; A[c1 l1 f:2] TX SET k b = nil; A[c1 l1 f:1] WATCH k; A[c1 l2 g:2] TX SET j b = commit
      a rival takes the retry's place, so that the loop is provoked twice | RETRIED, RETRIED
        A[c1 f:1<test:8] WATCH k; A[c1 f:2] TX SET k b = nil; B[c2 f:1<other:3] WATCH k; B[c2 f:2<other:3] TX SET k c; A[c1 f:1] WATCH k; A[c1 f:2] TX SET k b = nil; A[c1 f:1] WATCH k; A[c1 f:2] TX SET k b = commit
      the borrower after a leak is not provoked | lingering-watch k
        A[c1 l1 f:1] WATCH k; A[c1 l2 g:2] TX SET j b = commit
      """;

  @RegisterExtension final MemoryStage stage = new MemoryStage();

  @BeforeEach
  void provoke() {
    stage.proxy.provokes = true;
  }

  static Stream<Arguments> programs() {
    return Stage.corpus(PROGRAMS);
  }

  private List<Provoked> provoked() {
    stage.proxy.settleFindings();
    return stage.proxy.events.stream()
        .filter(Provoked.class::isInstance)
        .map(Provoked.class::cast)
        .toList();
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("programs")
  void comesOutRight(String name, String[] expected, String program) {
    List<String> findings = stage.play(program).summary();
    assertThat(Stream.concat(provoked().stream().map(it -> it.next().name()), findings.stream()))
        .containsExactly(expected);
  }

  @Test
  void aProvokedTransactionAppliesNothingAndEndsTheWatch() {
    stage.play("A WATCH n; A TX INCR n = nil; X EXISTS n = :0; X SET n 5; A TX INCR m = commit");
    assertThat(provoked()).hasSize(1);
  }

  @Test
  void aWriteOutsideTheTransactionThatTheRetryRepeatsIsShown() {
    stage.play(
        "A[c1 t1 f:1] WATCH k; B[c1 t1 f:2] RPUSH mail x; A[c1 t1] SET once 1; A[c1 t1] TX SET k b = nil;"
            + "A[c1 t1 f:1] WATCH k; B[c1 t1 f:2] RPUSH mail x; C[c2 t2] SET once 1; A[c1 t1] TX SET k b");
    assertThat(provoked().get(0).repeated())
        .singleElement()
        .satisfies(
            it -> assertThat(it.command() + it.site().innermost().line()).isEqualTo("RPUSH2"));
  }
}
