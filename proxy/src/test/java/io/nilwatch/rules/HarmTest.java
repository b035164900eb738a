package io.nilwatch.rules;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.engine.MemoryProxy;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Which lost updates and dropped writes are certain. */
class HarmTest {
  private static final List<Rule> RULES =
      List.of(
          Rule.LOST_WATCH, Rule.RETRY_WITHOUT_WATCH, Rule.LINGERING_WATCH, Rule.WRITE_IN_WINDOW);

  private static final String OVERWRITES =
      """
      callers share a client (node-redis) | lost-watch k
        A WATCH k, WATCH k, GET k, GET k; A TX SET k 1; A TX SET k 1
      three of them, pipelined | lost-watch k, lost-watch k
        A PIPE WATCH k, WATCH k, WATCH k; A PIPE GET k, GET k, GET k; A PIPE MULTI, SET k 1, EXEC, MULTI, SET k 1, EXEC, MULTI, SET k 1, EXEC
      their writes add up | lost-watch k?
        A WATCH k, WATCH k, GET k, GET k; A TX INCR k; A TX INCR k
      the second write changes nothing | lost-watch k?
        A WATCH k, WATCH k, GET k, GET k; A TX SET k 1; A TX SETNX k 1
      or is discarded | lost-watch k?
        A WATCH k, WATCH k, GET k, GET k; A TX SET k 1; A MULTI, SET k 1, DISCARD
      one caller watches twice, and other code writes later (rq) | lost-watch k?
        A WATCH k, GET k, WATCH k, GET k; A TX SET k 1, INCR n; B SET k 2; A TX SET k 3
      the read is a transaction of its own (go-redis) | lost-watch k?
        A WATCH k; A TX GET k; B SET k 1; A TX SET k 2
      the same with a writer that the proxy cannot see | lost-watch k?
        A WATCH k; A TX GET k; X SET k 1; A TX SET k 2
      the same, and the key is read again | lost-watch k?
        A WATCH k; A TX GET k; B SET k 1; A GET k; A TX SET k 2
      the same, and the write is in another database | lost-watch k?
        A WATCH k; A TX GET k; B SELECT 1, SET k 1; A TX SET k 2
      the same, and a flush has left nothing to lose | lost-watch k?
        A WATCH k; A TX GET k; B SET k 1, FLUSHALL; A TX SET k 2
      a write from before the WATCH | lost-watch k?
        C WATCH k; B SET k 1; C UNWATCH; A WATCH k; A TX GET k; A TX SET k 2
      another caller's EXEC uses the watch up (ioredis) | lost-watch k?
        A WATCH k, GET k; A TX SET z 1; B WATCH k, GET k; B TX SET k 1; A TX SET k 2
      it goes out behind the unanswered read | lost-watch k?
        A WATCH k; A PIPE GET k, MULTI, SET z 1, EXEC; B SET k 1; A TX SET k 2
      it writes the key too, behind the unanswered read (node-resque) | lost-watch k
        A WATCH k; A PIPE GET k, MULTI, INCR k, EXEC; A TX SET k 2
      two kinds of transaction that have changed places look like the next row |
        A WATCH j; A TX SET j 1; A WATCH j; A TX SET j 1; A TX INCR k; A TX INCR n, INCR m; A WATCH k, GET k; A TX INCR k; A TX SET k 2
      a guarded transaction, and then one that never has a watch |
        A TX INCR k; A WATCH k, GET k; A TX INCR k; A TX SET k 2
      the same code with a watch and without |
        A WATCH j, GET j; A TX SET j 1; A TX SET k 1; A WATCH k, GET k; A TX SET k 2; A TX SET k 3
      a client that queues before its read is answered, and then waits (StackExchange.Redis) |
        A WATCH k; A PIPE GET k, MULTI, INCR k; A EXEC; A TX SET k 2
      a client that does not wait for a later WATCH (ioredis) |
        A WATCH k, GET k; A PIPE WATCH j, MULTI, SET k 1, SET j 1, EXEC; A TX SET k 2
      a guard's owner writes it twice | lost-watch k?
        A WATCH k, GET k; A TX SET z 1; A SET k 1; A TX SET k 2
      a reconnect inside the window | lost-watch k?
        A WATCH k, GET k; A drops; C SET k 1; B TX SET k 2
      a connection that was there all along is no reconnect | lost-watch k?
        B PING; A WATCH k, GET k; A drops; C SET k 1; B TX SET k 2
      WATCH and EXEC on two connections | lost-watch k?
        A WATCH k, GET k; C SET k 1; B TX SET k 2; A drops
      a pool that borrows per command (simple-swoole/db) | lost-watch s:1?
        A WATCH s:1; B WATCH s:2; C SET s:1 1; B TX SET s:1 2; A drops
      a slow owner beside writers that need no guard (pottery) | lingering-watch k?, lost-watch k?
        A WATCH k, GET k; C SET k 1; B TX SET k 2; ~; A TX SET k 3; A drops
      only the transaction is repeated | retry-without-watch k
        A WATCH k, GET k; B SET k 1; A TX SET k 2; A TX SET k 2
      the next borrower writes the key with other code | retry-without-watch k?
        A WATCH k, GET k; B SET k 1; A TX SET k 2; A TX SET k 3, INCR n
      or with the same commands, which never have a watch | retry-without-watch k?
        C TX SET k 1; C TX SET k 1; A WATCH k, GET k; B SET k 1; A TX SET k 2; A GET k; A TX SET k 3
      a retry computes its values from a new read | retry-without-watch k?
        A WATCH k, GET k; B SET k 1; A TX SET k 2; A GET k; A TX SET k 3
      retries that never read the key | retry-without-watch k?, retry-without-watch k?, retry-without-watch k?
        C TX SET k 0; A WATCH k; X SET k 1; A TX SET k 2; A TX SET k 2; A WATCH k; X SET k 1; A TX SET k 2; A TX SET k 2; A WATCH k; B SET k 1; A TX SET k 2; A TX SET k 2
      a watcher declines by closing, beside such a writer | lost-watch k?
        B TX SET k 1; B TX SET k 1; A WATCH k, GET k; C SET k 1; B TX SET k 2; A drops
      the same, and the writer shows its habit only later | lost-watch k?, lost-watch k?
        A WATCH k, GET k; C SET k 1; B TX SET k 2; A drops; ~; B TX SET k 1; B TX SET k 1; B TX SET k 1
      the same, and the writer connects afterwards | lost-watch k?
        C TX SET k 1; C TX SET k 1; A WATCH k, GET k; A drops; C SET k 1; B TX SET k 2
      a blind writer whose first commits follow a nil | retry-without-watch k?, retry-without-watch k?
        A WATCH k, GET k; B SET k 1; A TX SET k 2; A TX SET k 3; A WATCH k, GET k; B SET k 1; A TX SET k 2; A TX SET k 3; C TX SET k 4; C TX SET k 5
      or a disconnect | lost-watch k?
        A WATCH k, GET k; A drops; C SET k 1; B TX SET k 2; B TX SET k 3; B TX SET k 4
      a key guards a quote, and the pool's next borrower writes it blind (Jedis) | lost-watch k?
        A WATCH k, GET k; A TX SET quote 1; B TX SET k 1; A TX SET k 2; B TX SET k 3
      the same after a read-only attempt | lost-watch k?
        B TX SET k 1; B TX SET k 1; A WATCH k, GET k; A MULTI, EXEC; B SET k 1; A TX SET k 2
      writes that always follow a used-up watch | lost-watch k?, lost-watch k?, lost-watch k?
        A WATCH k; A TX GET k; A TX SET k 2; A WATCH k; A TX GET k; A TX SET k 2; A WATCH k; A TX GET k; B SET k 1; A TX SET k 2
      a worker looks at who took its lock, and logs that | retry-without-watch lock?
        A WATCH lock, GET lock; B SET lock 1; A TX SET log done; A GET lock; A TX SET log lost
      """;

  private static final String DROPS =
      """
      a leak drops a write with no pause | lingering-watch k?
        A WATCH k; B HSET k f v; A TX SET z 1
      after a pause, the lingering and the drop are both told | lingering-watch k?, lingering-watch k?
        A WATCH k; ~; B HSET k f v; A TX SET z 1
      a key that was read may be a guard, whatever other keys have done without one |
        A WATCH k, GET k; B SET k 1; A TX SET order:1 1; 10x B TX SET order:2 1
      a cache that is mostly written through, and filled under its source's watch |
        10x B TX SET page:1 1; A WATCH user:77, GET user:77; B SET user:77 1; A TX SET page:77 1
      one that has run with no watch | lingering-watch k?
        10x A TX SET z 1; A WATCH k; B SET k 1; A TX SET z 1
      a flag or a lock that need only stay unchanged | lingering-watch k?
        A WATCH k; B SET k 1; A TX SET z 1
      the same, once it has let such a transaction through |
        A WATCH k; A TX SET z 1; A WATCH k; B SET k 1; A TX SET z 1
      a cache that is written through, and filled under a version | lingering-watch app:version?
        10x A TX SET z 1; A WATCH app:version; B SET app:version 1; A TX SET z 1
      a hash that guards a key with the same id | lingering-watch order:31?
        A WATCH order:31; B HSET order:31 f v; A TX SET parcel:31 1
      the same with an outside writer, and the connection closes | lingering-watch k?
        10x A TX SET z 1; A WATCH k; X SET k 1; A TX SET z 1; A drops
      the changed key is named | lingering-watch k?
        A WATCH j k; B HSET k f v; A TX SET z 1
      Spring's map reads a field on its shared connection | lingering-watch k?
        A WATCH k; C HGET k f; C HSET k f v; A TX SET z 1
      and an outsider writes the hash | lingering-watch k?
        A WATCH k; C HGET k f; X HSET k f v; A TX SET z 1
      the same code again is no retry | lingering-watch k?, lingering-watch k?
        A WATCH k; B HSET k f v; A TX SET z:1 1; A WATCH k; B HSET k f v; A TX SET z:2 1
      a retry on another connection (rq) |
        A WATCH k; B SET k 1; A TX SET z 1; C WATCH k; C TX SET y 1, SET z 1
      a retry that writes less |
        A WATCH k; B SET k 1; A TX SET y 1, SET z 1; C WATCH k; C TX SET z 1
      a retry that thinks better of it |
        A WATCH k; C HGET k f; B SET k 1; A TX SET z 1; A WATCH k; C HGET k f; A UNWATCH
      reading a guard and giving up (pottery) |
        A WATCH k, HGET k f; B SET k 1; A TX SET z 1
      the same, slowly | lingering-watch k?
        A WATCH k; ~; A HGET k f; B SET k 1; A TX SET z 1
      the same, with the read on another connection (Spring) | lingering-watch k?
        A WATCH k; C GET k; B SET k 1; A TX SET z 1
      or in another connection's transaction (rq) | lingering-watch k?
        A WATCH j k; C TX GET k; B SET k 1; A TX SET z 1
      a guard that has let such a transaction through |
        A WATCH k; C GET k; A TX SET z:1 1; A WATCH k; C GET k; B SET k 1; A TX SET z:2 1
      the same with a hash |
        A WATCH k; C HGET k f; A TX SET z:1 1; A WATCH k; C HGET k f; B HSET k f v; A TX SET z:2 1
      a watch that also stands before other work | lingering-watch k?
        A WATCH k; A TX SET z:1 1; A WATCH k, WATCH n; A TX INCR n; A WATCH k; B SET k 1; A TX SET z:2 1
      giving up on a key that the transaction names |
        A WATCH j k; B SET j 1; A TX SET k 1
      a transaction that writes nothing |
        A WATCH k; B SET k 1; A MULTI, EXEC; A WATCH k; B SET k 1; A TX GET z
      a write in the window | write-in-window k
        A WATCH k, SET k 1; A TX SET z 1
      one that replaces nothing, and costs the transaction | write-in-window k
        A WATCH k, INCR k; A TX SET z 1
      it does so in every attempt | write-in-window k, write-in-window k
        A WATCH k, INCR k; A TX SET k 1; A WATCH k, INCR k; A TX SET k 1
      a window that was open already is no retry | write-in-window k
        B WATCH k; A WATCH k, INCR k; A TX SET k 1; B UNWATCH
      """;

  @RegisterExtension final MemoryStage stage = new MemoryStage();
  private final MemoryProxy proxy = stage.proxy;

  HarmTest() {
    proxy.actions = new HashMap<>(Map.of(Rule.FALSE_CONFLICT, Action.IGNORE));
  }

  static Stream<Arguments> programs() {
    return Stage.corpus(OVERWRITES + DROPS);
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("programs")
  void isCertainOnlyWithEvidence(String name, String[] findings, String program) {
    stage.play(program);
    assertThat(findings()).containsExactlyInAnyOrder(findings);
  }

  static Stream<Arguments> programsWithOneRuleIgnored() {
    return RULES.stream()
        .flatMap(
            rule ->
                programs()
                    .map(one -> Arguments.of(rule, one.get()[0], one.get()[1], one.get()[2])));
  }

  @ParameterizedTest(name = "without {0}: {1}")
  @MethodSource("programsWithOneRuleIgnored")
  void ignoringOneRuleLeavesTheVerdictsOfTheOthers(
      Rule ignored, String name, String[] findings, String program) {
    proxy.actions.put(ignored, Action.IGNORE);
    isCertainOnlyWithEvidence(
        name,
        Stream.of(findings).filter(one -> !one.startsWith(ignored.id())).toArray(String[]::new),
        program);
  }

  @Test
  void eachNilWaitsItsOwnTimeForARetry() {
    stage.play("A WATCH k; B HSET k f v; A TX SET y 1");
    proxy.pass(Duration.ofSeconds(3));
    stage.play("A WATCH j; B SET j 1; A TX SET z 1");
    assertThat(proxy.reported(Finding.class)).isEmpty();
    proxy.pass(Duration.ofSeconds(3));
    stage.play("B TX SET z 1");
    proxy.pass(Duration.ofSeconds(6));
    assertThat(findings()).containsExactly("lingering-watch k?");
  }

  private List<String> findings() {
    return stage.findings().stream()
        .map(one -> one.rule().id() + " " + one.key().latin1() + (one.isPossible() ? "?" : ""))
        .toList();
  }
}
