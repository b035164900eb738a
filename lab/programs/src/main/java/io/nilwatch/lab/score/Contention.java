package io.nilwatch.lab.score;

import io.nilwatch.kit.RawClient;
import io.nilwatch.lab.Monitor;
import io.nilwatch.lab.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;

/** Clients that each watch 4 of 12 keys and write one, while outsiders write them too. */
final class Contention {
  private static final int CLIENTS = 8;
  private static final int OUTSIDERS = 2;
  private static final int WATCHED = 4;
  private static final List<String> KEYS =
      IntStream.range(0, 12).mapToObj(number -> "hot:" + number).toList();

  final Tally all = new Tally();
  private final Tally atOnce = new Tally();
  private final Tally oneByOne = new Tally();
  private final LongAdder transactions = new LongAdder();
  private final LongAdder outsideWrites = new LongAdder();
  private Duration elapsed = Duration.ZERO;

  void run(Stage stage, int aborts) {
    for (int round = 0; all.aborts() < aborts; round++) {
      int wanted = Math.min(Stage.MAX_UNREAD_RECORDS, (aborts + 1) / 2);
      runRound(stage, wanted, round % 2 == 1);
    }
  }

  private void runRound(Stage stage, int aborts, boolean incremental) {
    RunOrder order = new RunOrder();
    Monitor monitor = new Monitor(stage.redis, order::onCommand);
    Queue<String> aborted = new ConcurrentLinkedQueue<>();
    long start = System.nanoTime();
    CompletableFuture<Void> clients =
        Threads.start(CLIENTS, number -> compete(stage, number, incremental, aborted, aborts));
    Threads.start(OUTSIDERS, number -> writeUntil(clients, stage)).join();
    clients.join();
    elapsed = elapsed.plusNanos(System.nanoTime() - start);
    monitor.finish();
    Map<String, ConflictRecord> records = stage.awaitRecords(aborted);
    for (String trace : aborted) {
      for (Tally tally : List.of(all, incremental ? oneByOne : atOnce)) {
        tally.add(Objects.requireNonNull(records.get(trace)), order.changesIn(trace));
      }
    }
  }

  private void compete(
      Stage stage, int number, boolean incremental, Queue<String> aborted, int aborts) {
    String name = "client-" + number;
    try (Application client = new Application(stage.connect(name), number % 2 == 1, number >= 4)) {
      List<String> keys = new ArrayList<>(KEYS);
      while (aborted.size() < aborts) {
        Collections.shuffle(keys, ThreadLocalRandom.current());
        String trace = client.begin(stage.nextSerial());
        int step = incremental ? 1 : WATCHED;
        for (int first = 0; first < WATCHED; first += step) {
          client.watchAndRead(keys.subList(first, first + step));
          client.sync();
        }
        transactions.increment();
        if (!client.commit(List.of(List.of("SET", keys.get(0), name)))) {
          aborted.add(trace);
        }
      }
    }
  }

  private void writeUntil(CompletableFuture<?> end, Stage stage) {
    try (RawClient outsider = stage.redis.connect()) {
      while (!end.isDone()) {
        String key = KEYS.get(ThreadLocalRandom.current().nextInt(KEYS.size()));
        outsider.text("SET", key, RunOrder.OUTSIDER);
        outsideWrites.increment();
        Threads.pause(Duration.ofNanos(500_000));
      }
    }
  }

  void print() {
    System.out.println(Tally.heading("Heavy contention"));
    System.out.println(atOnce.row("four keys in one WATCH"));
    System.out.println(oneByOne.row("four WATCHes"));
    System.out.println(all.row("all"));
    System.out.printf(
        "  %d transactions, against %d outside writes a second%n",
        transactions.sum(), outsideWrites.sum() * 1000 / Math.max(1, elapsed.toMillis()));
  }
}
