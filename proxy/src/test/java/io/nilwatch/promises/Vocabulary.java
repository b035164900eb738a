package io.nilwatch.promises;

import io.nilwatch.promises.Step.Phrase;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Random;

/** Random commands whose replies depend on nothing but the commands before them. */
final class Vocabulary {
  /** Each has its name for a password. */
  static final List<String> USERS =
      List.of(
          "alice on >alice ~* &* +@all",
          "bob on >bob ~cart:* ~mine:* &* +@all",
          "carol on >carol ~* &* +@all -discard");

  private static final List<String> KEYS =
      List.of(
          "cart:1",
          "cart:2",
          "cart:3",
          "cart:4",
          "cart:5",
          "cart:6",
          "cart:7",
          "cart:8",
          "cart:\r\n\u00ff \"9",
          "lock:1",
          "lock:2",
          "lock:3");

  // K is the key and L another. Some of these change nothing, and so abort nothing.
  private static final List<String> WRITES =
      List.of(
          "SET K 1",
          "SET K 2",
          "SET K 3 NX",
          "SET K 4 GET",
          "INCR K",
          "INCRBY K 0",
          "DEL K",
          "APPEND K 5",
          "HSET K f 1",
          "HDEL K g",
          "SADD K 1",
          "SREM K 2",
          "ZADD K 1 m",
          "RPUSH K x",
          "EXPIRE K 9999",
          "PERSIST K",
          "GETEX K",
          "GETEX K EX 9999",
          "RENAME L K",
          "COPY L K REPLACE",
          "COPY K K DB 1 REPLACE",
          "MOVE K 1",
          "MSET K 6 L 7",
          "PFADD K a",
          "PFCOUNT K",
          "XADD K 1-1 f v",
          "SORT L STORE K",
          "UNLINK K L",
          "EVAL return(redis.call('set',KEYS[1],8)) 1 K");
  private static final List<String> READS =
      List.of("GET K", "GET K", "MGET K L", "EXISTS K", "TYPE K", "HGETALL K", "ZSCORE K m");
  // Redis 8 answers a plain flush from the background, after the step would seem to be over.
  private static final List<String> SWEEPS =
      List.of("FLUSHDB ASYNC", "FLUSHALL ASYNC", "SWAPDB 0 1");
  private static final List<String> SESSION_CHANGES =
      List.of(
          "SELECT 0",
          "SELECT 1",
          "SELECT 1",
          "SELECT 99",
          "SELECT x",
          "HELLO 2",
          "HELLO 3",
          "HELLO 3",
          "HELLO",
          "HELLO 4",
          "HELLO 3 AUTH alice alice SETNAME a",
          "AUTH alice alice",
          "AUTH bob bob",
          "AUTH carol carol",
          "AUTH default any",
          "AUTH any",
          "CLIENT SETNAME shop",
          "CLIENT NO-EVICT ON",
          "CLIENT NO-TOUCH ON",
          "CLIENT SETINFO LIB-NAME lib",
          "READONLY",
          "READWRITE",
          "ASKING");
  private static final List<String> QUESTIONS =
      List.of("PING", "ECHO QUEUED", "ACL WHOAMI", "CLIENT GETNAME", "PUBLISH news message");
  private static final List<String> MISTAKES =
      List.of("NOSUCH K", "GET", "SET K", "WATCH", "MULTI now", "UNWATCH K", "RESET now");
  private static final List<String> CONTROLS =
      List.of(
          "WATCH K",
          "WATCH K",
          "WATCH K L",
          "WATCH K K",
          "UNWATCH",
          "MULTI",
          "MULTI",
          "EXEC",
          "EXEC",
          "EXEC now",
          "DISCARD",
          "DISCARD now",
          "RESET");

  private final Random random;

  Vocabulary(Random random) {
    this.random = random;
  }

  boolean oneIn(int odds) {
    return random.nextInt(odds) == 0;
  }

  <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  String key() {
    return pick(KEYS);
  }

  List<String> distinctKeys(int count) {
    List<String> keys = new ArrayList<>(KEYS);
    Collections.shuffle(keys, random);
    return keys.subList(0, count);
  }

  /** Around the 10 ms after which a window lingers, so that a release is often under way. */
  int pauseMicros() {
    return oneIn(3) ? 22_000 : 9_000 + random.nextInt(8_000);
  }

  Line pause() {
    return Line.pause(pauseMicros() / 1000);
  }

  Line write(String key) {
    return fill(pick(WRITES), key);
  }

  Line read(String key) {
    return fill(pick(READS), key);
  }

  Line sessionChange() {
    return fill(pick(SESSION_CHANGES), "");
  }

  Line mistake() {
    return fill(pick(MISTAKES), "lock:1");
  }

  Line control() {
    return fill(pick(CONTROLS), key());
  }

  /** Leaves the session and the transaction as they were. */
  Line plain() {
    return switch (random.nextInt(40)) {
      case 0 -> fill(pick(SWEEPS), "");
      case 1, 2 -> Line.raw(pick(List.of("\r\n", "\n", "*0\r\n", "*-1\r\n")));
      case 3, 4, 5, 6, 7, 8, 9 -> fill(pick(QUESTIONS), "");
      default -> oneIn(3) ? write(key()) : read(key());
    };
  }

  /** Sizes on both sides of where the proxy starts to stream, and of where it stops copying. */
  Phrase bulk(String key) {
    Line third = Line.of("SET", "mine:big", "v".repeat(400_000));
    return switch (random.nextInt(6)) {
      case 0 -> Phrase.of(Line.of("SET", "mine:big", "v".repeat(1_100_000)));
      case 1 -> Phrase.of(third, third, third);
      case 2 -> new Phrase(Collections.nCopies(4_500, Line.parse("INCR mine:many")));
      case 3 -> Phrase.of(Line.of("MSET", "mine:big", "v".repeat(70_000), key, "1"));
      default -> Phrase.of(Line.of("SET", key, "v".repeat(16_300 + random.nextInt(100))));
    };
  }

  /** In any of the spellings that Redis accepts. */
  Line fill(String template, String key) {
    String other = key();
    String[] words = template.split(" ");
    for (int i = 1; i < words.length; i++) {
      words[i] = words[i].equals("K") ? key : words[i].equals("L") ? other : words[i];
    }
    words[0] = oneIn(4) ? words[0].toLowerCase(Locale.ROOT) : words[0];
    Line line = Line.of(words);
    return oneIn(8) ? line.inline(oneIn(3) ? "\n" : "\r\n") : line;
  }
}
