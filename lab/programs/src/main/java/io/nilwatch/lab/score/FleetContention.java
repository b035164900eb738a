package io.nilwatch.lab.score;

import io.nilwatch.kit.RawClient;
import io.nilwatch.lab.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

/**
 * Two clients behind each sidecar, which watch a third of the keys and write one, without a pause.
 */
record FleetContention(FleetStage stage, int watched, boolean withOutsider) {
  private static final int CLIENTS = 2 * FleetStage.SIDECARS;
  private static final int KEYS_FOR_EACH_WATCHED = 3;
  private static final Duration OUTSIDERS_PAUSE = Duration.ofMillis(10);

  String row() {
    return "%s %d of %d keys"
        .formatted(withOutsider ? "outsider: contended," : "contended:", watched, keys().size());
  }

  /** Gives the aborts a second. */
  long run(int aborts, FleetTally tally) {
    AtomicLong left = new AtomicLong(aborts);
    AtomicLong endedAt = new AtomicLong();
    long start = System.nanoTime();
    stage
        .observe(
            () -> {
              CompletableFuture<Void> clients =
                  Threads.start(CLIENTS, number -> compete(number, left))
                      .thenRun(() -> endedAt.set(System.nanoTime()));
              return CompletableFuture.allOf(
                  clients, Threads.start(withOutsider ? 1 : 0, only -> writeUntil(clients)));
            })
        .values()
        .forEach(outcome -> tally.add(row(), outcome));
    return Math.round(aborts * 1e9 / (double) (endedAt.get() - start));
  }

  private List<String> keys() {
    return IntStream.range(0, KEYS_FOR_EACH_WATCHED * watched).mapToObj(i -> "hot:" + i).toList();
  }

  private void compete(int number, AtomicLong left) {
    FleetStage.Sidecar sidecar = stage.sidecars.get(number % FleetStage.SIDECARS);
    String name = "client-" + number;
    try (Application client =
        new Application(sidecar.connect(name), number % 2 == 1, number >= FleetStage.SIDECARS)) {
      List<String> keys = new ArrayList<>(keys());
      while (left.get() > 0) {
        sidecar.feed().awaitRoom();
        Collections.shuffle(keys, ThreadLocalRandom.current());
        String trace = client.begin(stage.nextSerial());
        client.watchAndRead(keys.subList(0, watched));
        client.sync();
        if (!client.commit(List.of(List.of("SET", keys.get(0), sidecar.signature(name))))) {
          sidecar.feed().expect(trace);
          left.decrementAndGet();
        }
      }
    }
  }

  private void writeUntil(CompletableFuture<?> end) {
    List<String> keys = keys();
    try (RawClient outsider = stage.redis.connect()) {
      while (!end.isDone()) {
        String key = keys.get(ThreadLocalRandom.current().nextInt(keys.size()));
        outsider.text("SET", key, RunOrder.OUTSIDER);
        Threads.pause(OUTSIDERS_PAUSE);
      }
    }
  }
}
