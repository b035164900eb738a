package io.nilwatch.rules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.gson.JsonObject;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.nilwatch.Rig;
import java.time.Duration;
import java.util.Arrays;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.dao.DataAccessException;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;

/** Every mistake is found, and by default the replies are still Redis's own. */
class BrokenProgramsTest {
  @RegisterExtension final Rig rig = new Rig();
  @RegisterExtension final MemoryStage stage = new MemoryStage();

  /** What the mistake is, the findings, and the program. */
  private static final String CORPUS =
      """
      a leak in an idle pool (deadpool, redis-rs) | lingering-watch k?
        A WATCH k; ~ lingering-watch; A PING; X SET k 1; A TX SET z 1 = nil
      another caller's EXEC uses the watch up (ioredis) | lost-watch k?
        A WATCH k; A TX SET z 1; X SET k 1; A TX SET k 2 = commit
      two callers watch one key on one connection | lost-watch k
        A WATCH k, WATCH k, GET k, GET k; A TX SET k 1 = commit; A TX SET k 1 = commit
      WATCH and EXEC on two connections of a pool (aioredis) | lost-watch k?, lingering-watch k?
        A WATCH k; X SET k 1; B TX INCR k = commit; ~ lost-watch
      the same, and the watcher closes | lost-watch k?
        A WATCH k; B TX INCR k = commit; A drops
      a pool that borrows per command (simple-swoole/db) | lost-watch s:*?, lingering-watch s:*?
        A WATCH s:1; B TX SET s:1 1 = commit; C WATCH s:2; A TX SET s:2 1 = nil
      the same, with a watch on every connection | lost-watch s:*?, lingering-watch s:*?
        A WATCH s:1; B WATCH s:2; C WATCH s:3; B TX SET s:1 1 = commit; A TX SET s:3 1 = nil
      a reconnect inside the window (ioredis, Lettuce) | lost-watch k?
        A WATCH k, GET k; A drops; X SET k 1; B TX SET k 2 = commit
      a MULTI goes back to the pool (lua-resty-redis) | abandoned-multi (no key)?
        A MULTI; ~ abandoned-multi; A INCRBY n 1 = +QUEUED
      a write before MULTI (node-redis) | write-in-window k
        A WATCH k, WATCH k, HSET k f v; A TX HSET k g v = nil
      the same under a watch that never ends | write-in-window k, lingering-watch k?
        A WATCH k, SET k 1; ~
      a write with no MULTI at all | write-in-window k
        A WATCH k, GET k, SET k 1, UNWATCH
      a missing key is created, and the loop starts again | write-in-window k?
        A WATCH k, GET k, SETNX k 9, UNWATCH; A WATCH k, GET k; A TX SET k 8 = commit
      a script writes before MULTI | write-in-window k?
        A WATCH k, EVAL redis.call('incr',KEYS[1]) 1 k; A TX SET k 2 = nil
      WATCH outside the retry loop | retry-without-watch k?
        A WATCH k, GET k; X SET k 1; A TX SET k 2 = nil; A GET k; A TX SET k 3 = commit
      the same, and the retry overwrites a rival | retry-without-watch k
        A WATCH k, GET k; X SET k 1; A TX SET k 2 = nil; A GET k; B SET k 5; A TX SET k 3 = commit
      MULTI is refused, and the client stops | broken-multi (no key)?
        X ACL SETUSER default -multi; A MULTI; A drops
      only the transaction is repeated | retry-without-watch k?
        A WATCH k, GET k; X SET k 1; A TX SET k 2 = nil; A TX SET k 2 = commit
      the same, guarded by a lock key | retry-without-watch lock?
        A WATCH lock; X SET lock 1; A TX SET k 2 = nil; A TX SET k 2 = commit
      the read comes first | read-before-watch k?
        A GET k, WATCH k; A TX SET k 1 = commit
      the stale write is not the key's first in its transaction | read-before-watch h
        X HSET h f 1; A HGET h f; B HSET h f 2; A WATCH h; A TX HINCRBY h n 1, HSET h f 3
      nor the first of a retry | retry-without-watch k
        X MSET j 1 k 1; A WATCH j k, MGET j k; B SET k 2; A TX SET j 0, SET k 3 = nil; A TX SET j 0, SET k 3
      nor the first in its window | write-in-window l
        X RPUSH l a; A WATCH l, LRANGE l 0 -1; B RPUSH l b; A EXPIRE l 60, LTRIM l 1 0, UNWATCH
      the early read also renews the expiry | read-before-watch k
        X SET k 1; A GET k, EXPIRE k 60; B SET k 2; A WATCH k; A TX SET k 3
      a score changes before the watch | read-before-watch z
        X ZADD z 1 a; A ZSCORE z a; B ZADD z 2 a; A WATCH z; A TX ZADD z 2 a
      the read comes before a later WATCH | read-before-watch k?
        A WATCH j, MGET j k, WATCH k; A TX MSET j 1 k 1 = commit
      WATCH after MULTI | watch-inside-multi k
        A MULTI, WATCH k = error; A SET k 1, EXEC
      the client does not wait for WATCH's reply | failed-watch j
        X ACL SETUSER default resetkeys ~k; A PIPE WATCH j, MULTI, SET k 1, EXEC = commit
      the client ignores it | failed-watch (no key)?
        A WATCH = error; A TX SET k 1 = commit
      a write before an empty transaction (redis-py) | write-in-window k
        A WATCH k, SET y 1, SET k 1, MULTI, EXEC = nil
      a prefix that WATCH does not get (kombu) | wrong-key site:pending?
        A WATCH pending, HGET site:pending m; A PIPE MULTI, HDEL site:pending m, EXEC = commit
      the same under a watch that may be a leak | lingering-watch jobs?, wrong-key site:jobs?
        A WATCH jobs; ~ lingering-watch; A GET site:jobs; A TX DEL site:jobs = commit
      a prefix given twice, to WATCH alone, or with no separator | wrong-key a:j?, wrong-key k?, wrong-key sitejobs?
        A WATCH a:a:j, GET a:j; A TX SET a:j 1; A WATCH a:k, GET k; A TX SET k 1; A WATCH jobs, GET sitejobs; A TX DEL sitejobs
      a pattern for a key | wrong-key user:*, wrong-key seat:*?
        A WATCH user:*; A TX SET user:1 1 = commit; A WATCH seat:[12]; A TX SET seat:1 1 = commit
      the read is in another database (go-redis) | wrong-key k?, wrong-key j?
        A SELECT 14, GET k; B WATCH k; B TX SET k 1 = commit; A WATCH j; B GET j; A TX SET j 1
      SELECT comes after WATCH | wrong-key k?
        A WATCH k, SELECT 1, GET k; A TX SET k 1 = commit
      the writes run before MULTI (rq) | broken-multi c?
        A WATCH t, HGET t f, SADD c 1, HSET u f v, MULTI, EXEC = *0
      MULTI is forgotten | broken-multi u
        A WATCH t, GET t, SET u 1, EXEC = error
      two threads on one connection (Lettuce) | broken-multi a
        A MULTI, SET a 1, MULTI = error; A SET b 1, EXEC, EXEC = error
      a connection for each command (Spring) | broken-multi (no key)
        A WATCH k; B MULTI; C HSET j f v; D EXEC = error
      the rest is resent after a reconnect (Redisson) | broken-multi k
        A WATCH k, MULTI; A drops; B HSET k f v, EXEC = :1 error
      MULTI is refused, and the writes behind it run | broken-multi k, broken-multi j
        X ACL SETUSER default -@transaction; A PIPE MULTI, SET k 1, EXEC = ok abort; B MULTI, SET j 1, EXEC = ok abort
      DISCARD in place of UNWATCH | broken-multi k?
        A WATCH k, GET k, DISCARD = error; X SET k 1; A TX SET z 1 = nil
      the read is queued (csredis) | read-inside-multi k?
        A WATCH k; A TX GET k, SET k 1
      a command fails, and the rest applies (Predis) | failed-command z, failed-command y
        A TX HSET h f v, ZADD z word m; X HGET h f = $1; B HELLO 3; B PIPE MULTI, PUBLISH c m, ZADD y word m, EXEC
      the only write fails, so nothing is half done | failed-command y?
        A TX ZADD y word m, GET k
      a command is refused while queueing | failed-command k, failed-command (no key)
        A TX SET j 1, SET k = abort; A TX NO-SUCH-COMMAND = abort
      """;

  static Stream<Arguments> corpus() {
    return Stage.corpus(CORPUS);
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("corpus")
  void isFound(String mistake, String[] findings, String program) {
    assertThat(stage.play(program).summary()).containsExactlyInAnyOrder(findings);
  }

  @Test
  void anIgnoredRuleFindsNothing() {
    stage.proxy.actions =
        Arrays.stream(Rule.values()).collect(Collectors.toMap(rule -> rule, rule -> Action.IGNORE));
    stage.play(
        """
        A GET k, WATCH k, SET k 1; A TX SET k 2 = nil; A GET k; A TX SET k 2 = commit;
        A WATCH k; A drops; B TX SET k 3 = commit; B WATCH = error; B TX WATCH k, SET k 1\
        """);
    assertThat(stage.findings()).isEmpty();
  }

  @Test
  void aWatchOnAnotherConnectionIsFoundBehindALaterOneAndWithoutAttribution() {
    String program = "A WATCH k; C WATCH k, UNWATCH; B TX INCR k = commit; A drops";
    assertThat(Stage.play(rig, program, "--no-attribution").summary())
        .containsExactly("lost-watch k?");
  }

  @Test
  void aFindingNamesTheClientTheCommandsAndTheFixButNoValue() {
    String program =
        "A WATCH cart:1, GET cart:1; X SET cart:1 hunter2; A TX SET cart:1 hunter3 = nil;"
            + " A GET cart:1; A TX SET cart:1 hunter4";
    JsonObject finding = Stage.play(rig, program).findings().get(0);
    assertThat(finding.get("keyPattern").getAsString()).isEqualTo("cart:*");
    assertThat(finding.getAsJsonObject("client").get("name").getAsString()).isEqualTo("A");
    assertThat(finding.get("fix").getAsString()).contains("inside the retry loop");
    assertThat(finding.get("example").toString().replace("\"", ""))
        .isEqualTo("[WATCH cart:1,MULTI,SET cart:1,EXEC (nil),GET cart:1,MULTI,SET cart:1]");
    assertThat(finding.toString() + rig.log).doesNotContain("hunter");
  }

  @Test
  void aWrongKeyIsShownBesideTheWatchedOne() {
    stage.play("A WATCH pending, HGET site:pending m; A TX HDEL site:pending m");

    assertThat(stage.example())
        .isEqualTo("WATCH pending,HGET site:pending,MULTI,HDEL site:pending");
  }

  @Test
  void aFullServerIsNamedAsTheCauseOfEveryAbort() {
    stage.play("X CONFIG SET maxmemory 1");

    stage.play("A WATCH k, GET k; A PIPE MULTI, SET k 1, EXEC = abort;".repeat(50));

    assertThat(stage.summary()).containsExactly("failed-command k");
    assertThat(stage.example()).contains("SET k,(Redis answers OOM)");
    assertThat(stage.findings()).hasSize(50);
  }

  @Test
  void springsTemplateWithoutASessionLetsItsWriteEscape() {
    var factory =
        new LettuceConnectionFactory(
            new RedisStandaloneConfiguration("127.0.0.1", rig.start().port()),
            LettuceClientConfiguration.builder().shutdownTimeout(Duration.ZERO).build());
    factory.afterPropertiesSet();
    rig.closing(factory::destroy);
    var template = new StringRedisTemplate(factory);

    template.watch("k");
    template.multi();
    template.opsForHash().put("k", "f", "v");

    assertThatThrownBy(template::exec).isInstanceOf(DataAccessException.class);
    assertThat(rig.direct().call("HLEN", "k")).isEqualTo(":1\r\n");
    assertThat(new Stage(rig).summary()).containsExactly("broken-multi (no key)");
  }

  @ParameterizedTest
  @ValueSource(strings = {"--report", "--enforce"})
  void lettuceReconnectsAndCommitsUnguarded(String flag) {
    rig.start(flag, "lost-watch", "--orphan-timeout", "0s");
    RedisClient lettuce = RedisClient.create(RedisURI.create("127.0.0.1", rig.port()));
    rig.closing(() -> lettuce.shutdown(Duration.ZERO, Duration.ofSeconds(10)));
    var redis = lettuce.connect().sync();
    long id = redis.clientId();
    redis.watch("k");
    redis.get("k");
    rig.direct("CLIENT KILL ID " + id, "SET k theirs");
    rig.awaitCount("connections_closed_total", 1);
    Rig.patiently().ignoreExceptions().until(() -> redis.clientId() != id);

    redis.multi();
    redis.set("k", "mine");

    assertThat(redis.exec().wasDiscarded()).isEqualTo(flag.equals("--enforce"));
    assertThat(new Stage(rig).summary()).containsExactly("lost-watch k?");
  }
}
