package io.nilwatch.command;

import static io.nilwatch.Rig.call;
import static io.nilwatch.Rig.run;
import static io.nilwatch.command.Requests.bytes;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.Rig;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.resp.Reply;
import io.nilwatch.resp.ReplyScanner;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Whatever the proxy works out about commands and keys, a real server is asked too. */
class CommandsAgainstRedisTest {
  @RegisterExtension final Rig rig = new Rig();

  private static Reply ask(RawClient redis, String... command) {
    return Reply.decode(bytes(redis.call(command)));
  }

  private static List<String> names(Request request) {
    return request.keys().stream().map(Key::latin1).toList();
  }

  private static void assertKeys(RawClient redis, CommandTable table, String command) {
    Reply keys = ask(redis, ("COMMAND GETKEYS " + command).split(" "));
    if (!keys.isError()) {
      assertThat(names(Requests.of(table, command)))
          .as(command)
          .containsExactlyInAnyOrderElementsOf(keys.items().stream().map(Reply::text).toList());
    }
  }

  @Test
  void bothTablesFindTheKeysOfCommandsWithMovableKeys() {
    RawClient redis = rig.direct();
    String commands =
        """
        EVAL script 2 a b c
        evalsha sha 0 a
        FCALL f 1 a b
        ZUNIONSTORE d 2 a b WEIGHTS 1 2
        ZINTER 2 a b WITHSCORES
        BLMPOP 0 2 a b LEFT
        XREAD COUNT 1 streams a b 0 0
        XREADGROUP GROUP streams c STREAMS a >
        GEORADIUS a 0 0 1 m STORE d
        SORT a LIMIT 0 1 STORE d
        MSET a 1 b 2
        BLPOP a b 0
        object encoding a
        XGROUP CREATE a g $
        """;
    for (CommandTable table :
        List.of(BuiltinCommands.TABLE, ServerCommands.read(ask(redis, "COMMAND")))) {
      commands.lines().forEach(command -> assertKeys(redis, table, command));
      assertThat(names(Requests.of(table, "EVAL script 2 a b c"))).containsExactly("a", "b");
    }
  }

  @Test
  void bothTablesFindTheKeysOfEveryCommandWithFixedKeys() {
    RawClient redis = rig.direct();
    Reply all = ask(redis, "COMMAND");
    CommandTable fromServer = ServerCommands.read(all);
    int compared = 0;
    for (Reply entry : all.items()) {
      String name = entry.item(0).text().toUpperCase(Locale.ROOT);
      if (entry.item(3).number() == 1 && !entry.item(2).contains("movablekeys")) {
        StringBuilder command = new StringBuilder(name);
        long arity = entry.item(1).number();
        for (int i = 1; i < (arity > 0 ? arity : 2 - arity); i++) {
          command.append(" k").append(i);
        }
        assertKeys(redis, fromServer, command.toString());
        if (Requests.of(BuiltinCommands.TABLE, name).command().name().equals(name)) {
          assertKeys(redis, BuiltinCommands.TABLE, command.toString());
          compared++;
        }
      }
    }
    assertThat(compared).isGreaterThan(130);
  }

  @Test
  void theServersTableKnowsARenamedCommand() {
    RawClient redis = rig.on(RedisServer.start("--rename-command", "FLUSHALL", "WIPE")).direct();
    CommandTable table = ServerCommands.read(ask(redis, "COMMAND"));
    assertThat(Requests.of(table, "WIPE").hasHiddenKeys()).isTrue();
  }

  @Test
  void someCommandsCountAsNamingEveryKey() {
    CommandTable table = ServerCommands.read(ask(rig.direct(), "COMMAND"));
    for (String command :
        List.of(
            "EVAL s 0",
            "SORT a BY w_*",
            "SORT a get o_*",
            "FLUSHALL",
            "SWAPDB 0 1",
            "MOD.NEW a",
            "MIGRATE h 1 a 0 1",
            "GET " + "k".repeat(9000))) {
      assertThat(Requests.of(table, command).hasHiddenKeys()).as(command).isTrue();
    }
    for (String command :
        List.of("SORT a ALPHA", "PING", "PUBLISH c m", "SET a " + "v".repeat(9000))) {
      assertThat(Requests.of(table, command).hasHiddenKeys()).as(command).isFalse();
    }
  }

  @Test
  void aReplyIsNeverMisreadAsAChangeOrAsNone() {
    RawClient watcher = rig.direct();
    RawClient writer = rig.direct();
    String writes =
        "SET k v|SET k v NX|SET k v XX|SET k v GET|SET k v XX GET|SET k v NX GET|SETNX k v|DEL k|DEL k j"
            + "|INCRBY k 0|APPEND k x|GETEX k|GETEX k EX 9|GETDEL k|EXPIRE k 9|PERSIST k|SADD k m|SADD k n"
            + "|SREM k m|SREM k n|SPOP k|HSET k m 1|HSETNX k m 1|HDEL k n|HDEL k m|ZADD k 1 m|ZADD k 2 m"
            + "|ZADD k CH 1 m|ZADD k NX 2 m|ZADD k 1 n|ZINCRBY k 0 m|ZREM k n|ZPOPMIN k|LPUSH k a|LPUSHX k a"
            + "|LPOP k|LPOP k 0|LREM k 0 z|LINSERT k BEFORE z a|LTRIM k 0 -1|SETBIT k 0 0|PFADD k a"
            + "|SUNIONSTORE k j|MSETNX k v|XADD k * f v|XACK k g 1-1|XGROUP CREATE k g 0|RENAMENX k k"
            + "|SET k v IFEQ 1|SET k v IFEQ 2|SET k v IFEQ 1 GET|SET k v IFEQ 2 GET|SET k v IFEQ GET"
            + "|SET k v GET IFNE 1|SET k v GET EX 9|SET k v KEEPTTL GET|DELEX k|DELEX k IFEQ 1"
            + "|DELEX k IFEQ 2|DELIFEQ k 1|DELIFEQ k 2|EXPIRE k 9 XX|XGROUP CREATE k g 0 MKSTREAM"
            + "|XADD k MAXLEN ~ 9 * f v|XADD k NOMKSTREAM * f v|XTRIM k MAXLEN 0|LMPOP 1 k LEFT"
            + "|ZADD k INCR 0 m|GETSET k 1|INCRBYFLOAT k 0|MSET k 1|ZUNIONSTORE k 1 k WEIGHTS 2";
    List<Change> seen = new ArrayList<>();
    for (String before :
        List.of(
            "PING",
            "SET k 1",
            "SADD k m",
            "HSET k m 1",
            "ZADD k 1 m",
            "RPUSH k a",
            "XADD k 1-1 f v")) {
      for (String write : writes.split("\\|")) {
        run(writer, "FLUSHALL", before);
        run(watcher, "WATCH k");
        ReplyScanner reply = new ReplyScanner();
        reply.scan(bytes(call(writer, write)), 0);
        Change change = Requests.of(BuiltinCommands.TABLE, write).change(reply.header());
        Change truth = Rig.transaction(watcher).equals(Rig.NIL) ? Change.YES : Change.NO;
        assertThat(change).as("%s after %s", write, before).isIn(truth, Change.MAYBE);
        seen.add(change);
      }
    }
    assertThat(seen.stream().filter(Change.MAYBE::equals).count()).isLessThan(seen.size() / 10);
  }

  /** The replies are those of newer servers, or of ones that do not exist yet. */
  @ParameterizedTest
  @CsvSource({
    "SET k v IFEQ x GET, $1 y, MAYBE",
    "SET k v GET IFDNE x, $1 y, MAYBE",
    "SET k v XX IFEQ x GET, $1 y, MAYBE",
    "SET k v ifeq x, +OK, YES",
    "SET k v IFEQ GET, $-1, NO",
    "SET k v NEW, +OK, MAYBE",
    "SET k v NEW, $-1, MAYBE",
    "SET k v AN-OPTION-TOO-LONG-TO-BE-KEPT, +OK, MAYBE",
    "SET k v, :0, MAYBE",
    "SET k v, $1 y, MAYBE",
    "SET k v, +QUEUED, MAYBE",
    "DELEX k IFEQ x, :0, NO",
    "DELEX k IFEQ x, :1, YES",
    "DELEX k NEW x, :1, MAYBE",
    "DELIFEQ k x, :0, NO",
    "DELIFEQ k x GET, $1 y, MAYBE",
    "ZADD k NEW 1 m, :1, MAYBE",
    "ZADD k 1 CH, :0, MAYBE",
    "ZADD k GT CH -inf NEW, :1, YES",
    "XADD k IDMP producer 1 * f v, $3 1-1, MAYBE",
    "XADD k MAXLEN 9 IDMPAUTO producer * f v, $3 1-1, MAYBE",
    "XADD k MAXLEN ~ 9 * f v, $3 1-1, YES",
    "INCR k 5, :1, MAYBE",
    "INCR k, $-1, MAYBE",
    "EXPIRE k 9 NEW, :1, MAYBE",
    "SADD k m, $1 m, MAYBE",
    "ZUNIONSTORE k 2 a b NEW, :1, MAYBE",
    "ZUNIONSTORE k 2 a b WEIGHTS 1 2, :1, YES",
    "EVAL s 1 k, -WRONGTYPE after a write, MAYBE",
    "EVALSHA s 1 k, -NOSCRIPT No matching script, NO"
  })
  void anUnknownOptionOrReplyLeavesTheChangeOpen(String write, String answer, Change expected) {
    ReplyScanner reply = new ReplyScanner();
    reply.scan(bytes((answer.startsWith("$") ? answer.replace(" ", "\r\n") : answer) + "\r\n"), 0);
    assertThat(Requests.of(BuiltinCommands.TABLE, write).change(reply.header()))
        .isEqualTo(expected);
  }

  @Test
  void hashSlotsAreTheClusters() {
    RawClient node = rig.on(RedisServer.startClusterNode()).direct();
    Random random = new Random(1);
    for (int i = 0; i < 500; i++) {
      String key = randomText(random, "{}abÿ\0", 8);
      assertThat(HashSlot.of(new Key(key)))
          .as(key)
          .isEqualTo(ask(node, "CLUSTER", "KEYSLOT", key).number());
    }
  }

  @Test
  void globsMatchWhatKeysDoes() {
    RawClient redis = rig.direct();
    Random random = new Random(2);
    List<String> keys = new ArrayList<>();
    for (int i = 0; i < 200; i++) {
      keys.add("a" + randomText(random, "abc-^]*\\", 3));
      redis.call("SET", keys.get(i), "v");
    }
    for (int i = 0; i < 2000; i++) {
      String pattern = randomText(random, "aabc**?[]^-\\", 7);
      Glob glob = new Glob(pattern);
      assertThat(keys.stream().distinct().filter(key -> glob.matches(new Key(key))))
          .as(pattern)
          .containsExactlyInAnyOrderElementsOf(
              ask(redis, "KEYS", pattern).items().stream().map(Reply::text).toList());
    }
  }

  private static String randomText(Random random, String alphabet, int maxLength) {
    StringBuilder text = new StringBuilder();
    random
        .ints(random.nextInt(maxLength + 1), 0, alphabet.length())
        .forEach(i -> text.append(alphabet.charAt(i)));
    return text.toString();
  }
}
