package io.nilwatch.promises;

import io.nilwatch.promises.Step.Phrase;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Random;

/**
 * Makes up what one connection does, one scene after another. Every scene ends outside {@code
 * MULTI}, unsubscribed and with replies on, so that any scene can follow.
 */
final class Actor {
  /** A phrase that may join a pipeline, or else steps that nobody else may come between. */
  private record Turn(Phrase phrase, List<Step> steps) {}

  private static final List<Line> LAST_WORDS =
      List.of(
          Line.of("QUIT"),
          Line.raw("*1\r\nX\r\n"),
          Line.raw("*x\r\n"),
          Line.raw("*2\r\n$-5\r\n"),
          Line.raw("SET \"open\r\n"));

  private final Deque<Turn> turns = new ArrayDeque<>();
  private final int connection;
  private final Random random;
  private final Vocabulary words;
  private final boolean obeys;
  private final int lagMicros;
  private final boolean tracks;
  private boolean mayOutliveKey;
  private int queues;

  /** With {@code obeys}, it keeps to the declaration that healing rests on. */
  Actor(int connection, Random random, boolean obeys, int lagMicros) {
    this.connection = connection;
    this.random = random;
    this.words = new Vocabulary(random);
    this.obeys = obeys;
    this.lagMicros = lagMicros;
    tracks = connection == 0 && words.oneIn(2);
    mayOutliveKey = connection == 1 && words.oneIn(2);
    if (tracks) {
      say("HELLO 3");
      say("CLIENT TRACKING ON" + words.pick(List.of("", "", " NOLOOP", " OPTIN")));
    }
    for (int scenes = 0; scenes < 8; scenes++) {
      scene();
    }
    showSession();
  }

  boolean isDone() {
    return turns.isEmpty();
  }

  List<Step> next() {
    if (turns.getFirst().phrase() == null) {
      return turns.removeFirst().steps();
    }
    List<Phrase> pipeline = new ArrayList<>();
    do {
      pipeline.add(turns.removeFirst().phrase());
    } while (!isDone() && turns.getFirst().phrase() != null && !words.oneIn(2));
    return List.of(new Step.Send(connection, pipeline, words.oneIn(4) ? random.nextLong() : 0));
  }

  private void scene() {
    int draw = random.nextInt(40);
    if (draw < 3) {
      say(words.sessionChange());
    } else if (draw < 6 && !obeys) {
      watch(words.distinctKeys(1 + random.nextInt(2)));
    } else if (draw < 11 && !obeys) {
      nonsense();
    } else if (draw == 11 && words.oneIn(2)) {
      say("UNWATCH");
      watch(obeys ? List.of("lock:1") : words.distinctKeys(1));
      act(new Step.Hangup(connection, words.pick(LAST_WORDS)));
    } else if (draw == 12 && words.oneIn(3)) {
      escapeObservation();
    } else if (draw == 13 && !obeys) {
      unwatchInSilence();
    } else if (draw >= 14 && draw < 19 && obeys) {
      checkWithEmptyTransaction();
    } else {
      attempt();
    }
  }

  private void attempt() {
    List<String> keys = new ArrayList<>(words.distinctKeys(words.pick(List.of(1, 1, 1, 2, 2, 4))));
    boolean mortal = mayOutliveKey && words.oneIn(3);
    if (mortal) {
      mayOutliveKey = false;
      keys.add(outliveKey());
    }
    watch(mortal ? keys.subList(0, keys.size() - 1) : keys);
    while (words.oneIn(2)) {
      interlude();
    }
    if (words.oneIn(15)) {
      say(words.oneIn(3) ? "RESET" : "UNWATCH");
      return;
    }
    if (words.oneIn(40)) {
      commitInSilence(keys);
      return;
    }
    provokeResume(Line.of("MULTI"), keys);
    for (String key : keys) {
      while (words.oneIn(4)) {
        queueSomething();
      }
      if ((obeys && key.startsWith(Mode.DECLARED)) || words.oneIn(2)) {
        say(words.oneIn(4) || key.endsWith("mortal") ? words.read(key) : words.write(key));
      }
    }
    say("INCR mine:" + connection);
    say(words.oneIn(12) ? words.pick(List.of("DISCARD", "DISCARD", "RESET", "EXEC now")) : "EXEC");
  }

  /** Healing must leave it alone, even with a key watched twice or written in the window. */
  private void checkWithEmptyTransaction() {
    List<String> keys = words.distinctKeys(1 + random.nextInt(2));
    watch(keys);
    if (words.oneIn(2)) {
      say(words.pause());
    }
    Line write = Line.of("SET", keys.get(0), "changed");
    switch (random.nextInt(3)) {
      case 0 -> say(write);
      case 1 -> act(new Step.Outside(write));
      default -> interlude();
    }
    if (words.oneIn(2)) {
      watch(keys);
    }
    provokeResume(Line.of("MULTI"), keys);
    if (words.oneIn(3)) {
      say("PING");
    }
    say("EXEC");
  }

  /** Only the data shows whether it committed. */
  private void commitInSilence(List<String> keys) {
    List<Line> lines = new ArrayList<>(Phrase.of("CLIENT REPLY OFF", "MULTI").lines());
    keys.forEach(key -> lines.add(words.read(key)));
    lines.addAll(
        Phrase.of("INCR mine:silent", "EXEC", "CLIENT REPLY ON", "GET mine:silent").lines());
    say(new Phrase(lines));
  }

  /** At once, or key by key with time for a release in between. */
  private void watch(List<String> keys) {
    if (words.oneIn(2)) {
      List<String> command = new ArrayList<>(List.of("WATCH"));
      command.addAll(keys);
      say(Line.of(command.toArray(String[]::new)));
      return;
    }
    for (String key : keys) {
      say(words.fill("WATCH K", key));
      if (words.oneIn(2)) {
        say(words.read(key));
      }
    }
  }

  private String outliveKey() {
    String key = "cart:mortal";
    Step pause = new Step.Pause(words.pauseMicros());
    Step watch = Step.Send.of(connection, "WATCH " + key);
    act(new Step.Mortal(key), watch, words.oneIn(3) ? new Step.Pause(0) : pause, new Step.Lapse());
    return key;
  }

  /** Often writes a watched key just as this command makes the proxy take the guard back. */
  private void provokeResume(Line command, List<String> keys) {
    // An invalidation would race with the reply.
    if (tracks || lagMicros == 0 || !words.oneIn(5)) {
      say(words.fill(String.join(" ", command.words()), ""));
      return;
    }
    Step.Outside write = new Step.Outside(Line.of("SET", keys.get(0), "raced"));
    act(
        new Step.Pause(14_000 + 3 * lagMicros),
        new Step.Race(connection, command, random.nextInt(3 * lagMicros), write));
  }

  private void interlude() {
    switch (random.nextInt(24)) {
      case 0, 1, 2, 3 -> say(words.sessionChange());
      case 4 -> say(words.mistake());
      case 5 -> say(words.pick(List.of("EXEC", "DISCARD")));
      case 6 -> subscribe();
      case 7 -> block();
      case 8 -> say(silenced(words.plain()));
      case 9 -> say(Line.parse("CLIENT CACHING YES"), words.pause(), words.read(words.key()));
      case 10 -> say(words.oneIn(4) ? words.bulk(words.key()) : Phrase.of("PING"));
      case 11 -> provokeResume(Line.parse("SELECT " + random.nextInt(2)), List.of(words.key()));
      case 12 -> failToAuthenticate();
      default -> say(words.plain());
    }
  }

  private void queueSomething() {
    switch (random.nextInt(16)) {
      case 0 -> say(words.mistake());
      case 1, 2 -> say(words.sessionChange());
      case 3 -> say(words.pick(List.of("MULTI", "UNWATCH", "WATCH lock:1", "BLPOP mine:none 0")));
      case 4 -> say(words.bulk(words.key()));
      default -> say(words.plain());
    }
  }

  /** Alone, because in a pipeline Redis 8 answers or not depending on how the bytes arrive. */
  private void failToAuthenticate() {
    act(
        Step.Send.of(
            connection, words.pick(List.of("AUTH alice wrong", "HELLO 2 AUTH bob wrong"))));
  }

  private void subscribe() {
    say(words.pick(List.of("SUBSCRIBE news", "SUBSCRIBE news sport", "PSUBSCRIBE n*")));
    while (!words.oneIn(3)) {
      say(words.oneIn(3) ? Line.parse("PUBLISH news own") : words.plain());
    }
    act(new Step.Outside(Line.parse("PUBLISH news outside")));
    // Left with two channels, the server would confirm them in the order of its hash table.
    say(Phrase.of("UNSUBSCRIBE sport", "UNSUBSCRIBE", "PUNSUBSCRIBE"));
  }

  private void block() {
    String queue = "mine:queue:" + connection + ":" + queues++;
    List<Phrase> pipeline = List.of(Phrase.of("BLPOP " + queue + " 0"), Phrase.of(words.plain()));
    act(
        new Step.Send(connection, pipeline, 0),
        new Step.Pause(words.pauseMicros()),
        new Step.Outside(words.write(words.key())),
        new Step.Outside(Line.of("RPUSH", queue, "job")));
  }

  /** Ends on a reply, which shows that the silent commands have run. */
  private Phrase silenced(Line line) {
    Line pause = words.oneIn(2) ? words.pause() : Line.pause(0);
    return words.oneIn(2)
        ? Phrase.of(Line.parse("CLIENT REPLY OFF"), pause, line, Line.parse("CLIENT REPLY ON"))
        : Phrase.of(Line.parse("CLIENT REPLY SKIP"), pause, line, Line.of("PING"));
  }

  /** Starts clean, because with another user's window this ends observation. */
  private void unwatchInSilence() {
    List<Line> lines = new ArrayList<>(Phrase.of("MULTI", "EXEC", "WATCH cart:1").lines());
    lines.add(words.write("cart:1"));
    lines.add(words.pause());
    lines.addAll(silenced(Line.of("UNWATCH")).lines());
    say(new Phrase(lines));
  }

  /** Controls in any order, as no client library would send them. */
  private void nonsense() {
    for (int left = 3 + random.nextInt(8); left > 0; left--) {
      say(
          words.oneIn(4)
              ? words.plain()
              : words.oneIn(6) ? words.sessionChange() : words.control());
    }
    say("EXEC");
  }

  /** Makes the proxy stop following the connection, while a guard that nobody writes is parked. */
  private void escapeObservation() {
    List<Line> lines = new ArrayList<>(Phrase.of("MULTI", "EXEC", "WATCH mine:untouched").lines());
    lines.add(words.pause());
    Phrase escape =
        words.oneIn(2)
            ? Phrase.of("CLIENT REPLY OFF", "SELECT 1", "CLIENT REPLY ON")
            : Phrase.of("MULTI", "SUBSCRIBE a b", "EXEC", "UNSUBSCRIBE a b");
    lines.addAll(escape.lines());
    say(new Phrase(lines));
  }

  /** The guard, user, name, database and protocol that the connection ends with. */
  private void showSession() {
    List.of("MULTI", "EXEC", "ACL WHOAMI", "CLIENT GETNAME", "INCR mine:end", "GET mine:none")
        .forEach(this::say);
  }

  private void say(String command) {
    say(words.fill(command, ""));
  }

  private void say(Line... lines) {
    say(Phrase.of(lines));
  }

  private void say(Phrase phrase) {
    turns.add(new Turn(phrase, null));
  }

  private void act(Step... steps) {
    turns.add(new Turn(null, List.of(steps)));
  }
}
