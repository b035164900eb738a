package io.nilwatch.rules;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.rules.Finding.Step;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the rules make of knowing the caller. */
class AgentRulesTest {
  private static final String HARMFUL =
      """
      a test returns early, and the next has the connection | lingering-watch a
        A[c1 l1 second:1] WATCH a, GET a; A[c1 l2 third:2] WATCH b; A[c1 l2 third:3] TX SET b 1
      the next borrower only reads | lingering-watch a
        A[c1 l1 add:1] WATCH a; A[c2 l2] GET b; A drops
      nobody borrows it again | lingering-watch a
        A[c1 l1 add:1] WATCH a; A[l2]; A drops
      an UNWATCH behind a transaction is not the pool's | lingering-watch a
        A[c1 l1 add:1] WATCH b; A[c1 l1] TX SET b 1; A[c1 l1] UNWATCH; A[c1 l2 add:1] WATCH a; A[l3]; A drops
      only some borrowers begin with UNWATCH | lingering-watch a
        A[c1 l1] UNWATCH; A[c1 l1 add:1] WATCH a; A[l2]; ~; A[c2 l2] TX SET b 1
      a retry with no trace repeats its values | retry-without-watch k
        A[c1 f:1] WATCH k, GET k; B SET k 5; A[c1 f:2] TX SET k 1 = nil; C[c1 f:2] TX SET k 1
      it lingers first | lingering-watch a
        A[c1 l1 add:1] WATCH a; ~; A[c2 l2] TX SET b 1
      two leak in a row | lingering-watch a, lingering-watch b
        A[c1 l1 add:1] WATCH a; A[c1 l2 pay:2] WATCH b; A[c1 l3] TX SET c 1
      the next borrower writes the leaked key | lingering-watch a
        A[c1 l1 t1 add:1] WATCH a; A[c2 l2 t2] SET a 1; A[c2 l2 t2] UNWATCH
      and repeats its aborted write | lingering-watch k
        A[c1 l1 t1 add:1] WATCH k, GET k; B SET k 1; A[c2 l2 t2] TX SET k 2 = nil; A[c2 l2 t2] TX SET k 2
      a MULTI is handed over | abandoned-multi a
        A[c1 l1 add:1] MULTI, SET a 1; A[c2 l2] GET b; A drops
      MULTI is taken for a lock | missing-watch k
        X SET k 0; A[c1 add:1] GET k; B[c2 add:1] GET k; A[c1 add:2] TX SET k 1; B[c2 add:2] TX SET k 1
      two threads with no trace run one function | missing-watch k
        X SET k 0; A[c1 add:1] GET k; B[c2 add:1] GET k; A[c1 add:2] SET k 1; B[c2 add:2] SET k 1
      or one line | missing-watch k
        X SET k 0; A[c1 add:1] GET k; B[c2 add:1] GET k; A[c1 add:1] SET k 1; B[c2 add:1] SET k 1
      the rival puts an older value back | missing-watch k
        C SET k 5, SET k 0; A[c1 t1 f:1] GET k; C SET k 5; A[c1 t1 f:2] SET k 1
      a value with an expiry was read under a watch | lost-watch k
        X SET k 0; A[c1 t1] WATCH k, GET k, UNWATCH; B SET k 5; A[c1 t1] SETEX k 60 1
      layers load and save on one connection (express-session) | missing-watch k?
        X SET k 0; A[c1 load:1] GET k; A[c2 load:1] GET k; A[c1 save:2] SET k 1; A[c2 save:2] SET k 1
      or on a pool | missing-watch k?
        X SET k 0; A[c1 l1 load:1] GET k; B[c2 l1 load:1] GET k; A[c1 l2 save:2] SET k 1; B[c2 l2 save:2] SET k 1
      two requests share one connection | missing-watch k
        X SET k 0; A[c1 t1 f:1] GET k; A[c2 t2] GET k; A[c2 t2] SET k 1; A[c3 t3] GET k; A[c1 t1 g:2] SET k 1
      each command borrows another connection | missing-watch k
        X SET k 0; A[c1 l1 t1 load:1<add:7] GET k; C INCR k; B[c1 l1 t1 save:2<add:8] SET k 1
      the watch is ended before the write | lost-watch k
        X SET k 0; A[c1 t1] WATCH k, GET k, UNWATCH; B SET k 5; A[c1 t1] SET k 1
      the guard is on another key | missing-watch b
        X SET b 0; A[c1 t1] WATCH a, GET a, GET b; B SET b 5; A[c1 t1] TX SET a 1, SET b 1
      a field is read and written back | missing-watch h
        X HSET h n 0; A[c1 t1 f:1] HGET h n; B HINCRBY h n 1; A[c1 t1 f:2] HSET h n 1 at 9
      another caller's UNWATCH ends the watch (Agenda) | lost-watch j
        X SET j 0; A[c1 f:1] WATCH i; A[c2 f:1] WATCH j; A[c1 f:4] UNWATCH; A[c2 f:2] GET j; B SET j 5; A[c2 f:3] TX SET j 1
      another caller's watch aborts, and is no leak | lost-watch j
        X SET j 0; A[c2 f:1] WATCH j; A[c2 f:2] GET j; B SET j 5; A[c1 g:3] TX SET i 1 = nil; A[c2 f:3] TX SET j 1
      an item is popped twice | lost-watch h
        X HSET h f 1; A[c1 pop:1] WATCH h; B[c2 pop:1] WATCH h; A[c1 pop:2] TX HGET h f; B[c2 pop:2] TX HGET h f; A[c1 pop:3] TX HDEL h f; B[c2 pop:3] TX HDEL h f
      one WATCH for two transactions | lost-watch k
        A[c1 t1] WATCH k, GET k; A[c1 t1] TX SET k 1; A[c1 t1] GET k; B SET k 5; A[c1 t1] TX SET k 2
      the read is on the shared connection, before the session | read-before-watch k
        X SET k 0; A[c1 t1] GET k; C SET k 5; C[c2 t2] GET j; B[c1 l1 t1] WATCH k; B[c1 l1 t1] TX SET k 1
      the retry has another connection and no watch | retry-without-watch k
        A[c1 l1 t1] WATCH k, GET k; C SET k 5; A[c1 l1 t1] TX SET k 1 = nil; B[c1 l1 t1] TX SET k 1
      """;

  private static final String QUIET =
      """
      a pool clears what it lends |
        A[c1 l1 add:1] WATCH a; A[c2 l2] PING, UNWATCH; A[c2 l2] TX SET b 1
      each borrower ends its watch |
        A[c1 l1] WATCH a, UNWATCH; A[c1 l2] WATCH a; A[c1 l2] TX SET a 1; A[l3]; A drops
      a lock is lost and its owner gives up |
        A[c1 l1] WATCH lock; B SET lock 1; A[c1 l1] TX SET report 1 = nil
      the next borrower writes what an aborted one wanted to |
        A[c1 l1 t1] WATCH k, GET k; B SET k 1; A[c1 l1 t1] TX SET k 2 = nil; A[c1 l2 t2] TX SET k 2
      one test reads, and the next writes under a watch |
        X SET k 0; A[c1 l1 first:1] GET k; B SET k 1; A[c1 l2 second:2] WATCH k; A[c1 l2 second:3] TX SET k 2
      one thread serves a request that reads and then one that writes |
        X SET k 0; A[c1 t1] GET k; B[c2 t2] GET k, SET k 1; A[c1 t3] SET k 2
      a request reads again on another connection |
        X SET k 0; A[c1 t1] GET k; B SET k 1; C[c1 t1] GET k; A[c1 t1] SET k 2
      or in another task |
        X SET k 0; A[c1 t1] GET k; B SET k 1; C[c2 t1] GET k; A[c1 t1] SET k 2
      two requests fill a cache |
        A[c1 t1] GET k; B[c2 t2] GET k, SET k 1; A[c1 t1] SET k 1
      two requests refresh a cache (cache-manager) | missing-watch k?
        X SET k a; A[c1 t1 f:1] GET k; B[c2 t2 f:1] GET k; A[c1 t1 f:2] SET k b PX 9000; B[c2 t2 f:2] SETEX k 9 c
      the rival writes what was there |
        C SET k a; A[c1 f:1] GET k; B[c2 f:1] GET k; A[c1 f:2] SET k a; B[c2 f:2] SET k a
      a thread loads for one job and saves for the next, and its rival only saves |
        X SET k 0; A[c1 l1 load:1] GET k; B[c2 l1 save:2] SET k 1; A[c1 l2 save:2] SET k 2
      a request sees the version that changed with the data |
        X SET b 0; A[c1 t1] GET b; B TX SET b 5, INCR v; A[c1 t1] WATCH v, GET v; A[c1 t1] TX SET b 1, INCR v
      a correct loop |
        A[c1 l1 t1] WATCH k, GET k; B SET k x; A[c1 l1 t1] TX SET k 1 = nil; C[c1 l1 t1] WATCH k, GET k; C[c1 l1 t1] TX SET k y
      two requests load a session and stamp it (Spring Session) | missing-watch s?
        X HSET s at 0; A[c1 t1] HGETALL s; B[c2 t2] HGETALL s, HMSET s at 1 b 1; A[c1 t1] EXISTS s, HMSET s at 2 a 1
      one caller reads, and another on its connection watches |
        A[c1 f:1] GET k; A[c2 f:2] WATCH k; A[c2 f:3] TX SET k 1
      one caller reads and watches, and another on its connection writes (node-resque) |
        X ZADD z 1 m; A[c1 f:1] ZRANGE z 0 0; A[c1 f:2] WATCH z; A[c2 g:3] TX ZADD z 2 n
      a map's put returns the old value (Spring Data Redis) | missing-watch m?
        X HSET m f 0; A[c1 t1 f:1] HGET m f; B[c2 t2 f:1] HGET m f, HSET m f a; A[c1 t1 f:1] HSET m f b
      a dispatcher reads for one job and writes for the next | missing-watch k?
        X SET k 0; A[c1 view:1<run:7] GET k; B SET k 1; A[c1 put:2<run:8] SET k 2
      while another worker only writes | missing-watch k?
        X SET k 0; A[c1 view:1<run:7] GET k; B[c2 put:2<run:8] SET k 1; A[c1 put:2<run:8] SET k 2
      in its own function, on one lease | missing-watch k?
        X SET k 0; A[c1 l1 run:1] GET k; B SET k 1; A[c1 l1 run:2] TX SET k 2
      its first job watches and finds nothing to do | lost-watch k?
        X SET k 0; A[c1 cas:1<run:7] WATCH k, GET k, UNWATCH; B SET k 1; A[c1 put:2<run:8] SET k 2
      or commits other keys | lost-watch k?
        X SET k 0; A[c1 copy:1<run:7] WATCH k, GET k; A[c1 copy:2<run:7] TX SET j 0; B SET k 1; A[c1 put:2<run:8] TX SET k 2
      or closes its connection | lost-watch k?
        X SET k 0; A[c1 cas:1<run:7] WATCH k, GET k; A drops; B SET k 1; C[c1 put:2<run:8] TX SET k 2
      or loses and gives up | retry-without-watch k?
        X SET k 0; A[c1 cas:1<run:7] WATCH k, GET k; B SET k 1; A[c1 cas:2<run:7] TX SET k 5 = nil; A[c1 put:2<run:8] TX SET k 2
      a pool that clears what it lends has an idle connection | lingering-watch a?
        A[c1 l1] UNWATCH; A[c1 l1 add:1] WATCH a; A[l2]; ~; A[c2 l2] UNWATCH; A[c2 l2] TX SET b 1
      or closes it | lingering-watch a?
        A[c1 l1] RESET; A[c1 l1 add:1] WATCH a; A[l2]; A drops
      a pool ends a MULTI too, to be safe |
        A[c1 l1 add:1] WATCH a; A[c2 l2] DISCARD, UNWATCH; A[c2 l2] TX SET b 1
      a thread that is not known to do one piece of work | missing-watch k?
        X SET k 0; A[c1 view:1] GET k; B GET k, SET k 1; A[c1 put:2] SET k 2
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

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          A[l1 f:1] WATCH a; A[l2 g:2] WATCH b; A[l2 g:3] TX SET b 1                      | 1
          A[f:1] WATCH a; ~                                                               | 1
          A[f:1] GET k; A[f:2] WATCH k; A[f:3] TX SET k 1                                 | 1
          A[f:1] WATCH k; A[f:2] SET k 1; A[f:3] UNWATCH                                  | 2
          A[f:1] WATCH k, GET k; B SET k 1; A[f:2] TX SET k 2; A[f:3] TX SET k 2          | 3
          A[f:1] MULTI; A[f:2] WATCH k; A[f:3] EXEC                                       | 2
          A[f:1] WATCH k:*; A[f:2] TX SET k:1 1                                           | 1
          """)
  void aFindingNamesItsLineOnce(String program, int line) {
    assertThat(stage.play(program).findings())
        .singleElement()
        .satisfies(it -> assertThat(it.site().innermost().line()).isEqualTo(line));
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          WRITE_IN_WINDOW     | A[c1 l1 t1] WATCH k | A[c2 l2 t2] SET k 1 = ok | A[c1 l1 t1] SET k 1 = -REFUSED
          RETRY_WITHOUT_WATCH | A[c1 l1 t1] WATCH k; X SET k 0; A[c1 l1 t1] TX SET k 1 = nil | A[c2 l2 t2] TX SET k 2 = commit | A[c1 l1 t1] TX SET k 1 = abort
          LOST_WATCH          | A[c1 t1] WATCH k, GET k; A drops | B[c2 t2] TX SET k 2 = commit | B[c1 t1] TX SET k 1 = nil
          """)
  void anEnforcedRuleRefusesNoOtherRequest(Rule rule, String before, String other, String own) {
    stage.proxy.actions = Map.of(rule, Action.ENFORCE);
    stage.play(before).play(other).play("A[c9] PING; A drops").play(before).play(own);
  }

  @Test
  void aLostUpdateHasTheLinesOfTheReadTheRivalAndTheOverwrite() {
    stage.play("X SET k 0; A[c1 add:1] GET k; B[c2 restock:2] INCR k; A[c1 add:3] SET k 1");
    Finding.Race race = stage.findings().get(0).race();
    assertThat(Stream.of(race.read(), race.rival(), race.write()).map(AgentRulesTest::lineOf))
        .containsExactly("GET 1", "INCR 2", "SET 3");
  }

  private static String lineOf(Step step) {
    return step.command() + " " + step.site().innermost().line();
  }

  /** The stage fails on any fault in a rule. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void noMixOfNotesUpsetsARule(boolean provokes) {
    stage.proxy.provokes = provokes;
    Random random = new Random(Long.getLong("nilwatch.seed", 1));
    String[] commands =
        "WATCH #,WATCH # #,GET #,GET #,SET # 1,INCR #,TX SET # 2,TX INCR #,MULTI,EXEC,UNWATCH,DISCARD"
            .split(",");
    for (int i = 0; i < 400; i++) {
      String note = "c%d l%d t%d f:%d".formatted(random.ints(4, 0, 3).boxed().toArray());
      String command =
          random.nextInt(50) == 0 ? "drops" : commands[random.nextInt(commands.length)];
      stage.play(
          "%s[%s] %s"
              .formatted(
                  "AB".charAt(random.nextInt(2)),
                  note,
                  command.replaceFirst("#", "k" + random.nextInt(2)).replace("#", "j")));
      if (i % 100 == 0) {
        stage.play("~").findings();
      }
    }
    assertThat(stage.summary()).contains("lingering-watch *");
  }

  @Test
  void aPoolWhoseRequestsOnlyReadOrOnlyWriteHasNoFinding() {
    Random random = new Random(1);
    for (int i = 1; i < 300; i++) {
      String work = random.nextBoolean() ? "GET k" : "TX SET k " + i + ", EXPIRE k 60";
      stage.play(
          "%s[c%d l%d t%d serve:1] %s"
              .formatted("ABCD".charAt(random.nextInt(4)), random.nextInt(4), i, i, work));
    }
    assertThat(stage.summary()).isEmpty();
  }
}
