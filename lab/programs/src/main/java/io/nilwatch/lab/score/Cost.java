package io.nilwatch.lab.score;

import io.nilwatch.lab.Info;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** What attribution makes the server do, and what it leaves there. */
final class Cost {
  private static final int TRANSACTIONS = 500;
  private static final int KEYS_PER_WATCH = 100;

  private final Stage stage;
  long extraForOneKeyCommits;
  long mostEntries;

  Cost(Stage stage) {
    this.stage = stage;
  }

  void run(int idleKeys) {
    try (Application proxied = new Application(stage.connect(Application.NAME));
        Application direct = new Application(stage.redis.connect())) {
      System.out.printf("%nExtra commands per transaction%19s%9s%n", "commit", "nil");
      for (int keys : List.of(1, 2, 4)) {
        long commits = count(proxied, keys, false) - count(direct, keys, false);
        long nils = count(proxied, keys, true) - count(direct, keys, true);
        extraForOneKeyCommits += keys == 1 ? commits : 0;
        System.out.printf(
            "  %-38s%9.2f%9.2f%n",
            keys + " watched", (double) commits / TRANSACTIONS, (double) nils / TRANSACTIONS);
      }
      System.out.printf(
          "%nAfter watching %d keys that are never written%n%-40s%9s%11s  %s%n",
          idleKeys, "", "entries", "bytes", "a new window's conflict, then its retry's");
      flood("one pattern", proxied, idleKeys, number -> "lock:" + number);
      flood("each its own pattern", proxied, idleKeys, Cost::word);
    }
  }

  /** The commands that the server runs for so many transactions. */
  private long count(Application application, int keys, boolean spoiled) {
    List<String> window = IntStream.range(0, keys).mapToObj(number -> "cost:" + number).toList();
    long before = Info.commandsRun(stage.outsider);
    for (int i = 0; i < TRANSACTIONS; i++) {
      application.begin(stage.nextSerial());
      application.watchAndRead(window);
      if (spoiled) {
        stage.outsider.text("INCR", window.get(0));
      }
      application.commit(List.of(List.of("INCR", window.get(0))));
    }
    return Info.commandsRun(stage.outsider) - before;
  }

  private void flood(String label, Application application, int keys, IntFunction<String> name) {
    // This empties the tracking table too.
    stage.outsider.text("FLUSHALL");
    long before = dataBytes();
    for (int first = 0; first < keys; first += KEYS_PER_WATCH) {
      application.begin(stage.nextSerial());
      application.watchAndRead(
          IntStream.range(first, first + KEYS_PER_WATCH).mapToObj(name).toList());
      application.commit();
    }
    long bytes = dataBytes() - before;
    long entries = Info.field(stage.outsider, "tracking_total_keys");
    mostEntries = Math.max(mostEntries, entries);
    long serial = stage.nextSerial();
    List<String> window = List.of("cart:" + serial, name.apply(keys + KEYS_PER_WATCH));
    System.out.printf(
        "  %-38s%9d%11d  %s, %s%n",
        label, entries, bytes, conflict(application, window), conflict(application, window));
  }

  private long dataBytes() {
    return Info.field(stage.outsider, "used_memory")
        - Info.field(stage.outsider, "mem_clients_normal");
  }

  private String conflict(Application application, List<String> window) {
    String trace = application.begin(stage.nextSerial());
    application.watchAndRead(window);
    stage.outsider.text("INCR", window.get(0));
    application.commit();
    ConflictRecord record = Objects.requireNonNull(stage.awaitRecords(List.of(trace)).get(trace));
    Grade grade = Grade.ofKey(record, List.of(Plant.OUTSIDE_WRITE.changeOf(window.get(0))));
    return grade.name().toLowerCase(Locale.ROOT);
  }

  /** A name of letters only, which does not fold into a pattern. */
  private static String word(int number) {
    StringBuilder word = new StringBuilder("lock:");
    Integer.toString(number).chars().forEach(digit -> word.append((char) (digit - '0' + 'a')));
    return word.toString();
  }
}
