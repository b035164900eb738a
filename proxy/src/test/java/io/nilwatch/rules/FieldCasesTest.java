package io.nilwatch.rules;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Sequences reduced from public reports, and from running libraries. */
class FieldCasesTest {
  private static final String HARMFUL =
      """
      resque-scheduler trims what another has just pushed | read-before-watch d
        X RPUSH d old; A LRANGE d 0 -1; B RPUSH d new; A WATCH d; A TX LTRIM d 2 -1 = commit
      a condition on a field's presence guards no value (StackExchange.Redis) | read-before-watch h
        X HSET h f 1; A HGET h f; B HSET h f 2; A WATCH h, HEXISTS h f; A TX HSET h f 3 = commit
      any key of an MGET | read-before-watch b?
        A MGET a b, WATCH a b; A TX SET b 1 = commit
      a default is applied twice (kredis) | write-in-window l
        A WATCH l, EXISTS l; B WATCH l, EXISTS l; A RPUSH l x, UNWATCH; B RPUSH l x, UNWATCH
      a lock gets two holders (suo) | retry-without-watch k
        A WATCH k, GET k; B WATCH k, GET k; A TX SET k blank = commit; B TX SET k blank = nil; A TX SET k a = commit; B TX SET k b = commit
      an item is popped twice (redis-collections) | lost-watch h?
        X HSET h f 1; A WATCH h; B WATCH h; A TX HGET h f; B TX HGET h f; A TX HDEL h f; B TX HDEL h f
      MULTI is taken for a lock (Predis) | missing-watch k?
        X SET k 0; A GET k; B GET k; A TX SET k 1; B TX SET k 1
      the same with no MULTI | missing-watch h?
        X HSET h n 0; A HGET h n; B HGET h n; A HSET h n 1; B HSET h n 1
      one WATCH for two transactions | lost-watch k?
        A WATCH k, GET k; A TX SET k 1; A GET k; B SET k 5; A TX SET k 2
      a queued UNWATCH does nothing | broken-multi k
        A WATCH k; B SET k 1; A TX UNWATCH, SET z 1 = nil
      the victim of a leak tries again | lingering-watch g?
        10x A TX HSET s f 1; A WATCH g; B SET g 1; A TX HSET s f 1 = nil; A TX HSET s f 1 = commit
      a retry keeps its old read | read-before-watch k
        A WATCH k, GET k; B SET k 1; A TX SET k 2 = nil; A WATCH k; A TX SET k 2 = commit
      """;

  private static final String QUIET =
      """
      another field is written (pottery, Ohm) |
        A HGET h f; B HSET h f 1; A WATCH h; A TX HSET h g 1 = commit
      a key changes and changes back (arq) |
        A WATCH k, EXISTS k; B PSETEX k 9000 1; A TX SET z 1 = nil; B DEL k; A WATCH k, EXISTS k; A TX SET z 1 = commit
      a list is renamed if it is still there (Spring Data Redis) |
        X RPUSH k 1; A LLEN k, WATCH k, EXISTS k; A TX RENAME k j = commit
      an early read picks the member, and a guarded one decides (node-resque) |
        X ZADD s 1 t; A ZRANGEBYSCORE s 0 9, WATCH d, WATCH s, LLEN d; A TX DEL d, ZREM s t = *2
      a guard with many reads |
        A WATCH c, HGET c open, MGET a b d e f g h i; B HSET c open 0; A TX SET report 1 = nil
      keys whose hashCode collides |
        A WATCH user:BB; A UNWATCH; A WATCH user:BB, GET user:BB; C TX SET user:Aa 1; A UNWATCH; B TX SET user:BB 1
      two callers fill a cache after a miss |
        A GET k; B GET k; A SET k 1; B SET k 1; A MGET j i; B MGET j i; A SET j 1; B SET j 1
      two callers read a hash, and each sets a field of its own |
        X HSET h n 0; A HGETALL h; B HGETALL h; A HSET h a 1; B HSET h b 1
      two callers look at a queue and add to it, or at a counter |
        X SET n 1, RPUSH q 0; A LLEN q, GET n; B LLEN q, GET n; A RPUSH q 1, INCR n; B RPUSH q 2, INCR n
      one test reads, and the next starts afresh | read-before-watch k?
        X SET k 0; A GET k; B SET k 1, FLUSHALL; A WATCH k; A TX SET k 2 = commit
      """;

  @RegisterExtension final MemoryStage stage = new MemoryStage();

  static Stream<Arguments> programs() {
    return Stage.corpus(HARMFUL + QUIET);
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("programs")
  void comesOutRight(String name, String[] findings, String program) {
    assertThat(stage.play(program).summary()).containsExactlyInAnyOrder(findings);
  }

  @Test
  void theFindingNamesTheWriteThatWasOverwritten() {
    stage.play("X RPUSH d old; A LRANGE d 0 -1; B RPUSH d new; A WATCH d; A TX LTRIM d 2 -1");
    assertThat(stage.example())
        .isEqualTo("LRANGE d,WATCH d,MULTI,LTRIM d,(this overwrote another caller's RPUSH)");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "A WATCH k, GET k; B SET k 1; A TX SET k 2; A TX SET k 2 | EXEC ends a watch",
        "A WATCH h; A TX HGET h f; A TX HDEL h f | Do not read inside MULTI",
        "A WATCH k; B SET k 1; A TX UNWATCH, SET z 1 | A queued UNWATCH does nothing"
      })
  void theFixSaysWhy(String program, String fix) {
    assertThat(stage.play(program).findings())
        .singleElement()
        .extracting(Finding::fix)
        .asString()
        .contains(fix);
  }

  @Test
  void aWatchThatIsDroppedUnreadIsNothingToLaterWriters() {
    stage.proxy.forCheck = false;
    stage.play("A WATCH user:BB; A drops; C TX SET user:Aa 1; B TX SET user:BB 1");
    assertThat(stage.summary()).isEmpty();
  }

  @Test
  void aPoolWhoseCallersOnlyReadOrOnlyWriteMakesNoMistake() {
    Random random = new Random(1);
    for (int i = 0; i < 500; i++) {
      String work = random.nextBoolean() ? "GET k" : "TX SET k " + i + ", EXPIRE k 60";
      stage.play("ABCD".charAt(random.nextInt(4)) + " " + work);
    }
    assertThat(stage.summary()).containsExactly("missing-watch k?");
  }
}
