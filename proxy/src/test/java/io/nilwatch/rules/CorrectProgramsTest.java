package io.nilwatch.rules;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.Rig;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.redisson.Redisson;
import org.redisson.api.BatchOptions;
import org.redisson.api.RBatch;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.support.atomic.RedisAtomicLong;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Transaction;

/** Correct code raises only what is true, or a possible finding where a mistake looks the same. */
class CorrectProgramsTest {
  private static final String[] ENFORCING =
      Stream.of(
              "retry-without-watch",
              "write-in-window",
              "watch-inside-multi",
              "failed-watch",
              "lost-watch")
          .map(rule -> "--enforce=" + rule)
          .toArray(String[]::new);

  private static final String CORPUS =
      """
      a gauge reads a queue, and the next borrower pushes if it exists |
        X RPUSH q 0; A LLEN q; B RPUSH q 1; A WATCH q, EXISTS q; A TX RPUSH q 2
      the plain loop |
        A WATCH k, GET k; X SET k 1; A TX SET k 2 = nil; A WATCH k, GET k; A TX SET k 2 = commit
      the same, pipelined |
        A PIPE WATCH k, GET k; A PIPE MULTI, SET k 1, EXEC, WATCH k, GET k, MULTI, SET k 2, EXEC, SET k 3 = commit ok
      more watches later, and one key watched and read twice (rq, JuiceFS) |
        A WATCH k, GET k, WATCH k, GET k, WATCH j, GET j; A TX MSET k 1 j 1 = commit
      a key watched again after its read |
        A WATCH k, GET k, WATCH k; A TX SET k 1 = commit
      a key that is watched and never written (dramatiq, pottery) |
        A WATCH lock, GET lock; A TX SET k 1 = commit; A TX SET k 2 = commit; A TX GET lock = commit
      a look at the key, and then the loop |
        A GET k, WATCH k, GET k; A TX SET k 1 = commit
      the read in the window is on another connection (Spring, rq) |
        A GET k, WATCH k; B GET k; A TX SET k 1 = commit
      other keys written before MULTI (rq), and a health check |
        A WATCH k, SET y 1, PING, ECHO x, GET k; A TX SET k 1 = commit
      each document is copied to the next under its own watch |
        A WATCH doc:1, GET doc:1; B WATCH doc:2, GET doc:2; C WATCH doc:3, GET doc:3; D SET doc:2 e; A TX SET doc:2 1 = commit; B TX SET doc:3 1 = nil; C UNWATCH; B WATCH doc:2, GET doc:2; B TX SET doc:3 2 = commit
      the same name written in another database |
        A WATCH k, SELECT 1, SET k 1, SELECT 0; A TX SET k 1 = commit
      a script that only reads the watched key |
        A WATCH k, EVAL return(1) 1 k, GETEX k; A TX SET k 1 = commit
      unguarded pipelines |
        A GET k; A TX INCR k = commit; B TX INCR k = commit; A PIPE MULTI, INCR k, EXEC, MULTI, INCR k, EXEC = commit
      an unguarded pipeline wins against a watcher |
        A WATCH k, GET k; B TX INCR k = commit; A TX SET k 5 = nil; A drops
      or the watcher declines |
        A WATCH k, GET k; B TX INCR k = commit; A UNWATCH; A drops; B TX INCR k = commit
      two guards that each write what the other watches (rq) |
        A WATCH d:2, SMEMBERS d:2; B TX SADD d:2 c = commit; C WATCH job:2; A TX HSET job:2 s done = nil
      a loop also writes a like key that another watches |
        A WATCH s:1; B TX INCR s:1 = commit; C WATCH s:2; A TX MSET s:1 1 s:2 1 = nil
      an empty transaction checks what was read |
        A WATCH k, GET k, MULTI, EXEC = *0; A WATCH k, GET k; X SET k 1; A MULTI, EXEC = nil
      giving up after a nil, and cleaning up |
        A WATCH k, GET k; X SET k 1; A TX SET k 2, INCR n = nil; A TX INCR n = commit; A TX GET k; A TX DEL k = commit
      a pipeline that was sent before the nil came |
        A WATCH k; X SET k 1; A PIPE MULTI, SET k 2, EXEC, MULTI, SET k 3, EXEC = commit
      starting over after a disconnect (Jedis, redis-py) |
        A WATCH k, GET k; A drops; B WATCH k, GET k; B TX SET k 1 = commit
      starting over after a refused WATCH |
        A WATCH = error; A WATCH k; A TX SET k 1 = commit; A WATCH = error; A UNWATCH; A TX SET k 1 = commit
      a pool that cleans up (Jedis, Spring) |
        A WATCH k, MULTI, SET k 1, DISCARD; A TX SET k 1 = commit; A WATCH k, UNWATCH, SET k 2 = ok
      rq's job and its dependents |
        A WATCH rq:job:1:dependents, SMEMBERS rq:job:1:dependents; A TX HSET rq:job:1 s done; A WATCH rq:job:2, HGET rq:job:2 s; A TX SADD rq:job:2:dependents 3; A WATCH rq:job:4; A TX DEL rq:job:4:dependents
      a lock or a version that is named after its key, and is not read |
        A WATCH lock:order:1, GET order:1; A TX SET order:1 1; A WATCH cart:1:version, GET cart:1; A TX SET cart:1 1; A WATCH app:ver:c, GET c; A TX SET c 1; A WATCH job:1, GET lock:job:1; A TX DEL lock:job:1; A WATCH k, GET stock; A TX DECR stock
      a copy under a prefix, of a key that is read here, elsewhere or by a script |
        A WATCH u:1, GET u:1, GET c:u:1; A TX SET c:u:1 1; A WATCH u:2, GET c:u:2; B GET u:2; A TX SET c:u:2 1; A WATCH u:3, EVAL return(1) 1 u:3, GET c:u:3; A TX SET c:u:3 1
      both names are watched or written, or the watch fires | lingering-watch n?
        A WATCH j c:j, GET c:j; A TX SET c:j 1; A WATCH k, GET c:k; A TX SET c:k 1, INCR k; A WATCH n, GET c:n; X SET n 1; A TX SET c:n 1 = nil
      a key is moved between databases |
        A WATCH k, GET k, SELECT 1, GET k; A TX SET k 1 = commit; A WATCH j, SELECT 0; A TX SELECT 1, SET j 1
      tenants use one name in a database each |
        B SELECT 1; A WATCH k, GET k; B WATCH k, GET k; A TX SET k 1 = commit; B TX SET k 1 = commit; A WATCH j; C GET j; B GET j; A TX SET j 1
      a queued read that is not the only one, follows the write, or is of another key |
        A WATCH k, GET k; A TX GET k, SET k 1; A WATCH j; B GET j; A TX GET j, SET j 1; A WATCH n; A TX INCR n, GET n; A WATCH m; A TX GET y, SET y 1, SET m 1
      writes before MULTI, then UNWATCH, and later an empty transaction |
        A WATCH k, GET k, SET y 1, UNWATCH, SET y 2, WATCH k, GET k, MULTI, EXEC = *0
      a pool that sends DISCARD to be safe |
        A SET k 1, DISCARD = error; A WATCH k, GET k, DISCARD, UNWATCH; A TX SET k 1 = commit; A DISCARD = error; A TX SET k 1 = commit
      a queueing error that the client answers with DISCARD, and a script to load |
        A MULTI, SET k = error; A DISCARD; A TX SET k 1 = commit; A TX EVALSHA ffffffffffffffffffffffffffffffffffffffff 1 k = commit
      a key or field that is found absent under the watch, whatever was read before |
        X SET k 1, HSET h f 1; A GET k, HGETALL h; B DEL k, HDEL h f; A WATCH k h, EXISTS k, HEXISTS h f; A TX SET k 2, HSET h f 2 = *2
      a key that was absent is looked for again |
        A EXISTS k; B SET k 1; A WATCH k, EXISTS k; A TX DEL k = commit
      a member has no value to read again |
        X SADD s a; A SMEMBERS s; B SADD s m; A WATCH s, SISMEMBER s m; A TX SREM s m = commit
      a cache is emptied after another has refreshed it |
        X SET c 1; A GET c; B GET c, SET c 2; A DEL c
      one borrower gives up after a nil, and the next does other work under a watch |
        X RPUSH q a; A WATCH q, LINDEX q 0; B RPUSH q b; A TX LPOP q = nil; A WATCH q, EXISTS q; A TX RPUSH q c = commit
      slow code inside the window (pottery) | lingering-watch k?
        A WATCH k, GET k; ~ lingering-watch; A TX SET k 1 = commit
      """;

  private static final String LOOK_ALIKES =
      """
      overwriting after one guarded try | retry-without-watch k?
        A WATCH k; X SET k 1; A TX SET k 2 = nil; A TX SET k 2 = commit
      a write that does not depend on an earlier read | read-before-watch k?
        A TTL k, WATCH k; A TX SET k 1 = commit
      an unguarded write to a key that only guarded the last transaction | lost-watch k?
        A WATCH k; A TX SET z 1; A TX SET k 1 = commit
      closing in place of UNWATCH, before someone's unguarded write | lost-watch k?
        A WATCH k, GET k; A drops; B TX INCR k = commit
      other work after a handled error | failed-watch (no key)?
        A WATCH = error; A TX INCR errors = commit
      a log that is named after the watched key | wrong-key audit:order:*?
        A WATCH order:1; A TX RPUSH audit:order:1 seen = commit
      a scratch key in a read-only attempt | broken-multi tmp?
        A WATCH k, SUNIONSTORE tmp k j, SCARD tmp, DEL tmp, MULTI, EXEC = *0
      a read-only attempt that keeps metrics, and one key | broken-multi seen?
        A WATCH k, GET k, INCR reads, EXPIRE reads 60, HINCRBY by k 1, LPUSH seen k, LTRIM seen 0 9, MULTI, EXEC = *0
      a cache that is filled while its source stays unchanged | wrong-key cache:item:*?
        A WATCH item:1, GET cache:item:1; A TX SET cache:item:1 1 = commit
      a transaction that only publishes | broken-multi tries?
        A WATCH k, GET k, INCR tries; A TX PUBLISH news 1 = commit
      a lease that is taken when its renewal finds none | write-in-window lease?
        A WATCH lease, GET lease, SET lease a PX 9000 nx = ok; A UNWATCH
      a lock that gets its missing expiry | write-in-window lock?
        B SETNX lock b; A WATCH lock, TTL lock, EXPIRE lock 10, UNWATCH
      a sliding window that is pruned, and retried on another connection | write-in-window hits?
        B ZADD hits 1 a; A WATCH hits, ZREMRANGEBYSCORE hits 0 5, ZCARD hits; A TX ZADD hits 9 b = nil; B WATCH hits, ZREMRANGEBYSCORE hits 0 5, ZCARD hits; B TX ZADD hits 9 b = commit
      a session that is only touched after its save has lost | retry-without-watch visit?
        A WATCH visit, HGETALL visit; B HSET visit a 1; A TX HSET visit a 2, EXPIRE visit 60 = nil; A HGETALL visit; A TX HSET visit seen 9
      a worker that loses a claim, counts the jobs and acknowledges another | retry-without-watch jobs?
        B ZADD jobs 1 a 2 b; A WATCH jobs, ZRANGE jobs 0 0; B ZADD jobs 3 c; A TX ZREM jobs a = nil; A ZCARD jobs; A TX ZREM jobs b
      a default that is set after a nil | retry-without-watch k?
        A WATCH k, GET k; B SET k 1; A TX SET k 2 = nil; A GET k; A TX SET k 2 NX
      a read-only attempt that notes who read, and when | broken-multi reader?
        A WATCH k, GET k, SET reader a, SET read-at 9, MULTI, EXEC = *0
      a read-only attempt under a mutex | broken-multi mutex?
        A WATCH k, SET mutex a NX, GET k, RPUSH trace x, DEL mutex, MULTI, EXEC = *0
      a child that is written while its parent stays unchanged | wrong-key ship:order:*?
        B WATCH order:1, GET order:1; B TX SET order:1 1; A WATCH order:1, GET ship:order:1; A TX SET ship:order:1 1 = commit
      a child whose parent nobody else has used lately | wrong-key cart:user:*?
        A WATCH user:1, GET cart:user:1; A TX SET cart:user:1 1 = commit
      a read-only attempt that keeps two logs | broken-multi audit?
        A WATCH k, GET k, RPUSH audit x, XADD events * a 1, MULTI, EXEC = *0
      a waiter polls a lock, and the next borrower extends it | read-before-watch lock?
        X SET lock a PX 9000; A PTTL lock; B PEXPIRE lock 9000; A WATCH lock, GET lock; A TX PEXPIRE lock 9000
      a version stands for its document | read-before-watch doc?
        X MSET doc a ver 1; A GET doc; B TX SET doc b, INCR ver; A WATCH doc ver, GET ver; A TX SET doc c, INCR ver
      one caller watches twice and reads once, and later saves again (rq) | lost-watch job?
        A WATCH job, WATCH job deps, HGET job s; A TX HSET job s queued; A TX HSET job s started
      the next borrower after a nil scores another member | retry-without-watch z?
        A WATCH z, ZSCORE z a; B ZADD z 1 b; A TX ZADD z 2 b = nil; A ZCARD z; B ZADD z 3 a; A TX ZADD z 4 a
      a client that is slow to queue | abandoned-multi k?
        A PIPE MULTI, SET k 1; ~ abandoned-multi; A EXEC = commit
      """;

  /** These are judged once it shows whether a retry follows. */
  private static final String AFTER_A_WAIT =
      """
      a hash guards a write that has never committed (Spring) | lingering-watch settings?
        A WATCH settings; C HGETALL settings; B HSET settings open 0; A TX SET order 1
      a flag guards a write that a fixture has made | lingering-watch paused?
        B TX SET report 0; A WATCH paused; B SET paused 1; A TX SET report 1
      a cache that is mostly filled under a watch, and sometimes forced | lingering-watch catalog?
        10x B TX SET home 0; 10x A WATCH catalog, GET catalog, MULTI, SET home 1, EXEC; A WATCH catalog, GET catalog; B SET catalog 1; A TX SET home 1
      a retry finds the campaign closed, while other mail needs no guard |
        10x B TX INCR mail; A WATCH campaign; C GET campaign; B SET campaign 0; A TX INCR mail; A WATCH campaign; C GET campaign; A UNWATCH
      a reaper requeues a job unless its worker is back, beside producers | lingering-watch heartbeat?
        10x B TX INCR mail; A WATCH heartbeat, GET heartbeat; B SET heartbeat 1; A TX INCR mail
      a missing key is created in the window, and the loop retries | write-in-window k?
        A WATCH k, SET k 0 NX, GET k; A TX SET k 1; A WATCH k, GET k; A TX SET k 1
      a loop shares its client with a counter | write-in-window k?
        A WATCH k, GET k, INCR k; A TX SET k 5; A WATCH k, GET k; A TX SET k 6
      a look at the key, and then a slow loop | lingering-watch k?
        A GET k, WATCH k, GET k; ~; A TX SET k 1
      a blind writer that only follows a nil | retry-without-watch k?
        A WATCH k, GET k; B SET k 1; A TX SET k 2; A TX SET k 3
      or a transaction that the key guarded | lost-watch price?
        A WATCH price, GET price; A TX SET quote 1; B SET price 2; A TX SET price 3
      or a read-only attempt | lost-watch k?, lost-watch j?
        A PIPE WATCH k, GET k, MULTI, EXEC; B SET k 1; A TX SET k 2; A WATCH j, GET j; A TX GET j; B SET j 1; A TX SET j 2
      or a fresh start after a disconnect |
        A WATCH k, GET k; A drops; B WATCH k, GET k; B TX SET k 1; C SET k 2; B TX SET k 3
      a blind writer that adds a field | lost-watch user?
        A WATCH user, HGET user plan; A drops; C HSET user name n; B TX HSET user seen 1
      one that replaces its own write, while a watcher times out | lost-watch k?
        A WATCH k, GET k; B TX SET k 1; B TX SET k 2; A drops
      """;

  @RegisterExtension final Rig rig = new Rig();
  @RegisterExtension final MemoryStage stage = new MemoryStage();

  static Stream<Arguments> corpus() {
    return Stage.corpus(CORPUS);
  }

  static Stream<Arguments> lookAlikes() {
    return Stage.corpus(LOOK_ALIKES + AFTER_A_WAIT);
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("corpus")
  void isLeftAloneEvenWhenRulesAreEnforced(String habit, String[] findings, String program) {
    stage.proxy.actions =
        Stream.of(Rule.values())
            .filter(rule -> List.of(ENFORCING).contains("--enforce=" + rule.id()))
            .collect(Collectors.toMap(rule -> rule, rule -> Action.ENFORCE));
    assertThat(stage.play(program).summary()).containsExactly(findings);
    assertThat(stage.errors).noneMatch(error -> error.contains("nilwatch"));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("lookAlikes")
  void isOnlyPossibleAndHasItsInnocentReading(String habit, String[] findings, String program) {
    assertThat(stage.play(program).summary()).containsExactlyInAnyOrder(findings);
    assertThat(stage.findings()).allMatch(one -> one.innocentReading().matches(".* (may|if) .*"));
  }

  @Test
  void aWriteInTheWindowThatChangesNothingRaisesNothing() {
    String program = "B SET k 0; A WATCH k, SET k 1 NX, GET k; A TX SET k 2 = commit";
    assertThat(stage.play(program).findings()).isEmpty();
  }

  @Test
  void aTransactionThatTheProxyQueuesAgainRaisesNothing() {
    String program = "A WATCH leaked; X SET leaked 1; A SET y 1; A TX SET z 1 = commit";

    Stage stage = Stage.play(rig, program, "--heal-at-once", "leaked");

    rig.awaitCount("windows_healed_total", 1);
    assertThat(stage.findings()).isEmpty();
  }

  @Test
  void springsCompareAndSetRaisesNothing() {
    rig.start(ENFORCING);
    var factory =
        new LettuceConnectionFactory(
            new RedisStandaloneConfiguration("127.0.0.1", rig.port()),
            LettuceClientConfiguration.builder().shutdownTimeout(Duration.ZERO).build());
    factory.afterPropertiesSet();
    rig.closing(factory::destroy);
    var number = new RedisAtomicLong("n", factory, 1);
    for (int i = 0; i < 5; i++) {
      number.updateAndGet(n -> 2 * n);
    }
    assertThat(number.get()).isEqualTo(32);
    assertThat(new Stage(rig).findings()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(names = {"IN_MEMORY_ATOMIC", "REDIS_WRITE_ATOMIC"})
  void redissonsBatchesRaiseNothing(BatchOptions.ExecutionMode mode) {
    Config config = new Config().setNettyThreads(1);
    config
        .useSingleServer()
        .setAddress("redis://127.0.0.1:" + rig.start(ENFORCING).port())
        .setConnectionMinimumIdleSize(1)
        .setTimeout(30_000);
    RedissonClient redisson = Redisson.create(config);
    rig.closing(() -> redisson.shutdown(0, 30, TimeUnit.SECONDS));

    RBatch batch = redisson.createBatch(BatchOptions.defaults().executionMode(mode));
    batch.getAtomicLong("n").incrementAndGetAsync();
    batch.getAtomicLong("n").compareAndSetAsync(1, 5);
    batch.getAtomicLong("n").getAsync();

    assertThat(batch.execute().getResponses()).last().isEqualTo(5L);
    assertThat(new Stage(rig).findings()).isEmpty();
  }

  @Test
  void contendedJedisLoopsWithBackoffRaiseNothingCertain() throws Exception {
    rig.start(ENFORCING).direct("SET n 1");
    Callable<Void> worker =
        () -> {
          try (Jedis redis = new Jedis("127.0.0.1", rig.port(), 30_000)) {
            for (int done = 0; done < 50; ) {
              redis.watch("n");
              String longer = redis.get("n") + "x";
              boolean committed;
              try (Transaction transaction = redis.multi()) {
                transaction.set("n", longer);
                committed = transaction.exec() != null;
              } finally {
                redis.unwatch();
              }
              done += committed ? 1 : 0;
              Thread.sleep(committed ? 0 : 6);
            }
          }
          return null;
        };
    var threads = Executors.newFixedThreadPool(4);
    rig.closing(threads::shutdownNow);
    for (var result : threads.invokeAll(List.of(worker, worker, worker, worker))) {
      result.get();
    }
    assertThat(rig.direct().call("STRLEN", "n")).isEqualTo(":201\r\n");
    // The loop is a compare-and-set, which newer servers have a command for.
    boolean hasIfeq = rig.redis().isAtLeast(8, rig.redis().isValkey() ? 1 : 4);
    long hints = hasIfeq ? rig.count("findings_total{rule=\"atomic-alternative") : 0;
    assertThat(rig.count("findings_total"))
        .isEqualTo(hints + rig.count("findings_total{rule=\"false-conflict"));
    assertThat(rig.list("/api/findings")).allMatch(one -> one.get("possible").getAsBoolean());
  }
}
