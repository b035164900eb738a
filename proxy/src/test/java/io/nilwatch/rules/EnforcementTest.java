package io.nilwatch.rules;

import static io.nilwatch.Rig.OK;
import static io.nilwatch.Rig.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.nilwatch.Rig;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A refusal names the rule, the key and the fix, and nothing of its transaction applies. */
class EnforcementTest {
  @RegisterExtension final Rig rig = new Rig();

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          retry-without-watch | A WATCH k; X DEL k, SET k 0, DEL k; A TX SET k 1 = nil | MULTI, SET z 1, SET k 1, EXEC = +QUEUED abort abort
          write-in-window     | A PING | WATCH k, SET k 1, PING, MULTI, SET z 1, EXEC = ok -REFUSED +PONG ok abort abort
          watch-inside-multi  | A PING | MULTI, SET z 1, WATCH k, SET k 1, EXEC = error abort abort
          failed-watch        | A AUTH limited any | WATCH k, MULTI, SET z 1, EXEC = -NOPERM ok abort abort
          """)
  void refusesWhetherOrNotTheClientWaits(String rule, String before, String mistake) {
    rig.direct("ACL SETUSER limited on nopass +@all ~z");
    Stage stage = new Stage(rig.start("--enforce", rule));
    for (String how : new String[] {"A ", "A PIPE "}) {
      stage.play(before).play(how + mistake).play("X EXISTS k z = :0");
      assertThat(stage.errors.get(stage.errors.size() - 1))
          .contains("nilwatch rule " + rule, "'k'")
          .hasSizeLessThan(255);
      assertThat(stage.errors.get(stage.errors.size() - 2))
          .contains(
              "nilwatch rule " + rule, "'k'", stage.findings().get(0).get("fix").getAsString());
      stage.play("A WATCH z; A TX SET z 1 = commit; X DEL z");
    }
    assertThat(stage.summary()).as("a refusal is no failed command").hasSize(1);
    assertThat(rig.count("refusals_total{rule=\"" + rule)).isEqualTo(2);
  }

  @Test
  void aLargeWriteInAWindowIsRefusedAndAHugeOneLeftToRedis() {
    RawClient client = rig.start("--enforce", "write-in-window").connect("WATCH k");
    assertThat(client.call("SET", "k", "v".repeat(200_000))).contains("write-in-window");
    assertThat(client.call("SET", "other", "v".repeat(200_000))).isEqualTo(OK);
    assertThat(client.call("EXISTS", "k")).isEqualTo(":0\r\n");
    run(client, "UNWATCH", "WATCH k");
    assertThat(client.call("SET", "k", "v".repeat(2_000_000))).isEqualTo(OK);
    assertThat(Rig.transaction(client, "SET k 1")).isEqualTo(Rig.NIL);
  }

  @Test
  void aLeakDoesNotLockTheNextBorrowerOutOfTheKey() {
    String program = "A WATCH k; ~ lingering-watch; A SET k 1 = ok; A UNWATCH";
    assertThat(Stage.play(rig, program, "--enforce", "write-in-window").summary())
        .contains("write-in-window k?");
  }

  @Test
  void aLoopThatRetriesAfterAnyFailureIsRefusedUntilItWatches() {
    String program =
        "A WATCH k; X SET k 1; A TX SET k 2 = nil; A TX SET k 2 = abort; A TX SET k 2 = abort;"
            + " A WATCH k; A TX SET k 2 = commit";
    Stage.play(rig, program, "--enforce", "retry-without-watch");
  }

  @Test
  void aWriteThatHasBeenRepeatedWithNoRereadIsNoLongerARetry() {
    String program =
        "A WATCH k; X SET k 1; A TX SET z 2 = nil; A TX SET z 2 = commit; A GET k;"
            + " A TX SET z 3 = commit";
    Stage.play(rig, program, "--enforce", "retry-without-watch");
  }

  @Test
  void aTransactionThatTheProxyHeldPastANilIsNoRetry() {
    RawClient client = rig.startReleasing("--enforce", "retry-without-watch").connect();
    rig.linger(client, "WATCH k");
    rig.direct("SET k 1");
    client.sendRaw("MULTI\r\nINCR k\r\nEXEC\r\n".repeat(2));
    assertThat(client.read(6)).contains(Rig.NIL).endsWith("*1\r\n:2\r\n");
  }

  @Test
  void aWatchThatTheProxyHeldPastAnErrorIsNoFreshStart() {
    rig.direct("ACL SETUSER limited on nopass +@all ~z");
    Stage stage = new Stage(rig.start("--enforce", "failed-watch", "--heal-at-once", "other*"));
    stage.play("A AUTH limited any; A PIPE WATCH k, WATCH z, MULTI, SET z 1, EXEC = abort");
  }

  @Test
  void aRefusedWriteUnderADeclaredLeakStopsOnlyTransactionsThatNameIt() {
    rig.start("--release-after", "1s", "--enforce", "write-in-window", "--heal", "k");
    RawClient borrowed = rig.connect();
    RawClient owned = rig.connect();
    for (RawClient client : List.of(borrowed, owned)) {
      client.sendRaw("WATCH k\r\nSET k 1\r\n");
      assertThat(client.read(2).get(1)).contains("write-in-window");
    }
    rig.awaitCount("windows_released_total", 2);
    assertThat(Rig.transaction(borrowed, "SET z 1")).isEqualTo(Rig.COMMITTED);
    owned.sendRaw("MULTI\r\nSET k 2\r\nEXEC\r\n");
    assertThat(owned.read(3).subList(1, 3)).allMatch(reply -> reply.startsWith("-EXECABORT"));
  }

  @Test
  void theVictimOfALeakMayRepeatItsPipeline() {
    String program = "A WATCH k; X SET k 1; A TX SET z 1 = nil; A TX SET z 1 = commit";
    Stage.play(rig, program, "--enforce", "retry-without-watch");
  }

  @Test
  void aWatchLostToADisconnectCostsOneNil() {
    Stage stage = new Stage(rig.start("--enforce", "lost-watch"));
    stage.play(
        """
        A WATCH k, GET k; A drops; B SELECT 1; B TX SET k 1 = commit; B SELECT 0;
        B PIPE MULTI, SET z 1, SET k 1, EXEC, PING = nil +PONG; X EXISTS k z = :0;
        B TX SET k 1 = commit;
        A WATCH k; A drops; B HELLO 3; B TX SET k 2 = _;
        A WATCH k; A drops; B TX SET k 2, NO-SUCH-COMMAND = abort\
        """);
    assertThat(rig.lastConflict().get("cause").getAsString()).isEqualTo("guard_lost");
  }

  @Test
  void theFirstRuleToObjectChoosesTheReplyAndNothingAppliesEitherWay() {
    assumeFalse(rig.redis().isValkey(), "Valkey itself discards a transaction with a WATCH in it");
    String program =
        """
        A WATCH k; A drops; B TX SET k 1, WATCH j, SET z 1 = nil;
        A WATCH k; A drops; B TX WATCH j, SET k 1, SET z 1 = abort; X EXISTS k z = :0\
        """;
    Stage.play(rig, program, "--enforce", "lost-watch", "--enforce", "watch-inside-multi");
  }

  @Test
  void anAbandonedMultiGivesErrorsUntilTheClientEndsIt() {
    String program =
        """
        A PIPE MULTI, SET k 1; ~ abandoned-multi; A INCRBY n 1, PING, EXEC = abort abort abort;
        A MULTI; ~ abandoned-multi; A PIPE SET k 1, DISCARD, PING = abort ok +PONG;
        X EXISTS k n = :0; A SET k 1 = ok\
        """;
    try (MemoryStage stage = new MemoryStage()) {
      stage.proxy.actions = Map.of(Rule.ABANDONED_MULTI, Action.ENFORCE);
      assertThat(stage.play(program).errors)
          .allMatch(error -> error.contains("nilwatch rule abandoned-multi"));
      stage.play("A MULTI, SET k 2; ~; A EXEC = commit");
    }
  }

  /** Each block adds one to two counters, so they must both equal the number of commits. */
  @ParameterizedTest
  @ValueSource(strings = {"1h", "10ms"})
  void randomMistakesKeepRepliesInStepAndApplyWholeOrNotAtAll(String releaseAfter) {
    rig.start("--config", "../config/strict.yaml", "--release-after", releaseAfter);
    List<String> outside =
        List.of(
            "WATCH {t}a", "WATCH {t}k", "WATCH", "WATCH u", "UNWATCH", "GET {t}a", "SET {t}k 1");
    List<String> inside = List.of("PING", "PING", "SET {t}k 2", "WATCH {t}k", "SET u 1", "MULTI");
    Random random = new Random(1);
    RawClient rival = rig.direct("MSET {t}a 0 {t}b 0");
    RawClient client = rig.connect();
    int commits = 0;
    for (int round = 0; round < 500; round++) {
      List<String> steps = new ArrayList<>();
      random.ints(random.nextInt(3), 0, outside.size()).forEach(i -> steps.add(outside.get(i)));
      steps.addAll(List.of("MULTI", "INCR {t}a", inside.get(random.nextInt(inside.size()))));
      steps.addAll(List.of("INCR {t}b", "EXEC", "ECHO end", "WATCH {t}k"));
      List<String> replies = new ArrayList<>();
      while (replies.size() < steps.size()) {
        int count = 1 + random.nextInt(steps.size() - replies.size());
        List<String> batch = steps.subList(replies.size(), replies.size() + count);
        client.sendRaw(String.join("\r\n", batch) + "\r\n");
        replies.addAll(client.read(count));
        run(rival, random.nextInt(8) == 0 ? "SET {t}k 3" : "PING");
      }
      assertThat(replies.get(steps.size() - 2)).as("%s", steps).isEqualTo("$3\r\nend\r\n");
      if (replies.get(steps.size() - 3).matches("(?s)\\*\\d.*")) {
        assertThat(replies).as("%s", steps).noneMatch(reply -> reply.contains("rule write-in"));
        commits++;
      }
      for (String counter : List.of("{t}a", "{t}b")) {
        assertThat(rival.text("GET", counter)).as("%s", steps).isEqualTo("" + commits);
      }
      if (random.nextInt(10) == 0) {
        client.close();
        client = rig.connect();
      } else if (random.nextBoolean()) {
        run(client, "UNWATCH");
      }
    }
    assertThat(commits).isPositive();
    assertThat(rig.count("refusals_total")).isGreaterThan(100);
  }

  @Test
  void theStrictProfileLetsRqEnqueueOnAStandaloneServer() {
    String program =
        "A TX SADD rq:queues q, HSET rq:job:1 status queued, RPUSH rq:queue:default 1 = *3";

    assertThat(Stage.play(rig, program, "--config", "../config/strict.yaml").findings()).isEmpty();
  }

  @Test
  void nothingIsRefusedOnAServerThatIsTooOld() {
    rig.on(RedisServer.start("--rename-command", "HELLO", ""));
    String program = "A WATCH k, SET k 1 = ok; A TX SET k 2 = nil; A TX SET k 2 = commit";
    Stage.play(rig, program, "--enforce=write-in-window", "--enforce=retry-without-watch");
    rig.awaitCount("findings_total", 2);
    assertThat(rig.count("refusals_total")).isZero();
  }

  @Test
  void aSlotMixAcrossWatchesIsOnlyPossible() {
    Stage stage =
        Stage.play(rig, "A WATCH a, WATCH b, UNWATCH, WATCH c d, UNWATCH", "--report=cross-slot");
    assertThat(stage.summary()).containsExactlyInAnyOrder("cross-slot b?", "cross-slot d");
  }
}
