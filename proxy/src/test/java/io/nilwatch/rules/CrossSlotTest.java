package io.nilwatch.rules;

import static io.nilwatch.Rig.COMMITTED;
import static io.nilwatch.Rig.NIL;
import static io.nilwatch.Rig.OK;
import static io.nilwatch.Rig.QUEUED;
import static io.nilwatch.Rig.call;
import static io.nilwatch.Rig.run;
import static io.nilwatch.Rig.transaction;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.Rig;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Key a is in slot 15495, and b in 3300. */
class CrossSlotTest {
  private static final String ONE_WATCH = "WATCH a b|MULTI|SET a 1|EXEC";
  private static final String QUEUED_COMMANDS = "MULTI|SET a 1|SET b 1|EXEC";
  private static final String TWO_WATCHES = "WATCH a|WATCH b|MULTI|SET b 1|EXEC";
  private static final String WATCH_AND_WRITE = "WATCH a|MULTI|SET b 1|EXEC";

  @RegisterExtension final Rig rig = new Rig();

  private RawClient start(boolean cluster, String flag) {
    rig.on(cluster ? RedisServer.startClusterNode() : RedisServer.start());
    return (flag == null ? rig.start() : rig.start(flag, "cross-slot")).connect();
  }

  /**
   * One letter per reply: ok, queued, the proxy's Crossslot, Redis's own, abort, or * for a commit.
   */
  private static String letters(List<String> replies) {
    return replies.stream()
        .map(
            reply ->
                reply.startsWith("-CROSSSLOT nilwatch")
                    ? "C"
                    : reply.startsWith("-CROSSSLOT")
                        ? "r"
                        : reply.startsWith("-EXECABORT")
                            ? "a"
                            : reply.equals(OK)
                                ? "o"
                                : reply.equals(QUEUED)
                                    ? "q"
                                    : reply.equals(NIL) ? "n" : reply.substring(0, 1))
        .collect(Collectors.joining());
  }

  /** The same whether or not the client waits for each reply, and an aborted one writes nothing. */
  private void assertReplies(RawClient client, String commands, String expected) {
    RawClient admin = rig.direct();
    List<String> steps = List.of(commands.split("\\|"));
    for (boolean pipelined : List.of(false, true)) {
      run(admin, "FLUSHALL");
      if (pipelined) {
        client.sendRaw(String.join("\r\n", steps) + "\r\n");
      }
      List<String> replies =
          pipelined
              ? client.read(steps.size())
              : steps.stream().map(step -> call(client, step)).toList();
      assertThat(letters(replies)).as("%s, pipelined %s", commands, pipelined).isEqualTo(expected);
      assertThat(admin.text("DBSIZE").equals("0")).isEqualTo(!expected.contains("*"));
    }
  }

  @ParameterizedTest
  @CsvSource({
    "true,  ,          Coaa, oqCa, oooq*, ooq*, true",
    "true,  --enforce, Coaa, oqCa, oCoaa, ooCa, true",
    "true,  --report,  roq*, oqqr, oooq*, ooq*, true",
    "true,  --ignore,  roq*, oqqr, oooq*, ooq*, false",
    "false, ,          ooq*, oqq*, oooq*, ooq*, false",
    "false, --report,  ooq*, oqq*, oooq*, ooq*, true",
    "false, --enforce, Coaa, oqCa, oCoaa, ooCa, true"
  })
  void eachModeRefusesWhatItShould(
      boolean cluster,
      String flag,
      String oneWatch,
      String queued,
      String twoWatches,
      String watchAndWrite,
      boolean reported) {
    RawClient client = start(cluster, flag);
    assertReplies(client, ONE_WATCH, oneWatch);
    assertReplies(client, QUEUED_COMMANDS, queued);
    assertReplies(client, TWO_WATCHES, twoWatches);
    assertReplies(client, WATCH_AND_WRITE, watchAndWrite);
    assertReplies(client, "WATCH {t}a {t}b|MULTI|MSET {t}a 1 {t}c 1|PING|EXEC", "ooqq*");
    rig.awaitCount("findings_total{rule=\"cross-slot", reported ? 8 : 0);
    assertThat(rig.count("findings_total{rule=\"cross-slot")).isEqualTo(reported ? 8 : 0);
  }

  @Test
  void theErrorNamesBothKeysTheirSlotsAndTheFix() {
    RawClient client = start(true, null);
    assertThat(call(client, "WATCH a b")).contains("'a'", "15495", "'b'", "3300", "hash tag");
    assertThat(client.call("WATCH", "a\r\n+OK", "token:hunter2"))
        .containsOnlyOnce("\r\n")
        .doesNotContain("hunter2");
    assertThat(client.call("PING")).isEqualTo("+PONG\r\n");
  }

  @ParameterizedTest
  @CsvSource({"true, ", "false, --enforce"})
  void aClientThatStartsOverIsNotHeldToItsRefusedWatch(boolean cluster, String flag) {
    RawClient client = start(cluster, flag);
    assertReplies(client, "WATCH a b|UNWATCH|MULTI|SET a 1|EXEC", "Cooq*");
    assertReplies(client, "WATCH a b|RESET|MULTI|SET a 1|EXEC", "C+oq*");
    assertReplies(client, "WATCH a b|WATCH a|MULTI|SET a 1|EXEC", "Cooq*");
    assertReplies(client, "WATCH a b|MULTI|SET other 1|EXEC", "Coq*");
    assertReplies(client, "MULTI|MSET a 1 b 1|DISCARD|MULTI|SET b 1|EXEC", "oCooq*");
  }

  @Test
  void aRefusedKeyThatRedisWouldAcceptIsWatchedAllTheSame() {
    RawClient client = start(false, "--enforce");
    assertThat(call(client, "WATCH a b")).startsWith("-CROSSSLOT");
    rig.direct("SET b 1");
    assertThat(transaction(client, "SET other 1")).isEqualTo(NIL);
  }

  @Test
  void aLeakCostsLaterBorrowersOneRefusalAtMost() {
    RawClient client = start(false, "--enforce");
    run(client, "WATCH a");
    assertThat(call(client, "WATCH b")).startsWith("-CROSSSLOT");
    run(client, "WATCH b");
    assertThat(transaction(client, "SET b 1")).isEqualTo(COMMITTED);
  }

  @Test
  void andNoneOnceItIsReleased() {
    RawClient client = rig.startReleasing("--enforce", "cross-slot").connect();
    rig.linger(client, "WATCH a");
    run(client, "WATCH b");
    assertThat(transaction(client, "SET b 1")).isEqualTo(COMMITTED);
  }

  @Test
  void aKeyBehindALargeValueIsChecked() {
    RawClient client = start(false, "--enforce");
    run(client, "MULTI");
    assertThat(client.call("MSET", "a", "v".repeat(4 << 20), "b", "1")).startsWith("-CROSSSLOT");
    assertThat(client.call("EXEC")).startsWith("-EXECABORT");
    assertThat(client.text("DBSIZE")).isEqualTo("0");
  }

  @Test
  void aClusterBehindAPasswordIsFoundOnceAClientLogsIn() {
    rig.on(RedisServer.startClusterNode()).direct("CONFIG SET requirepass pw");
    RawClient client = rig.start().connect("AUTH pw");
    rig.awaitLogged("(cluster)");
    run(client, "MULTI", "SET a 1");
    assertThat(call(client, "SET b 1")).startsWith("-CROSSSLOT nilwatch");
  }
}
