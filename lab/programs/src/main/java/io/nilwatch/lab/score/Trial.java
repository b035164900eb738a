package io.nilwatch.lab.score;

import io.nilwatch.kit.RawClient;
import java.time.Duration;
import java.util.List;
import java.util.Random;

/** One planted abort. */
record Trial(Shape shape, Plant plant, Decoy decoy, boolean resp3, boolean pipelined) {
  private static final Duration SHORTEST_LIFETIME = Duration.ofMillis(20);

  /** What was planted, and the trace id of the nil that followed. */
  record Outcome(Trial trial, String trace, List<Change> truth) {}

  Outcome run(Stage stage, Application application, Random random) {
    // On a slow machine a key can expire ahead of its WATCH, which aborts nothing.
    for (int doublings = 0; doublings < (plant.expires() ? 10 : 1); doublings++) {
      Outcome outcome =
          attempt(stage, application, random, SHORTEST_LIFETIME.multipliedBy(1L << doublings));
      if (!outcome.truth.isEmpty()) {
        return outcome;
      }
    }
    throw new IllegalStateException(this + " did not abort its transaction");
  }

  /** The truth is empty if the transaction committed. */
  private Outcome attempt(Stage stage, Application application, Random random, Duration lifetime) {
    long serial = stage.nextSerial();
    List<String> keys = List.of("cart:" + serial, "stock:" + serial, "price:" + serial);
    int guilty =
        switch (shape) {
          case ONE_WATCH -> random.nextInt(3);
          case LATER_KEY -> 1 + random.nextInt(2);
          default -> 0;
        };
    String key = keys.get(guilty);
    String innocent = keys.get((guilty + 1 + random.nextInt(2)) % 3);
    String bait = shape == Shape.ONE_KEY ? key : innocent;
    RawClient baiter = shape == Shape.ONE_KEY ? stage.rival : stage.outsider;
    if (!plant.flushes() && random.nextBoolean()) {
      stage.outsider.text("SET", innocent, "1");
    }
    plant.prepare(stage, key, lifetime);
    decoy.beforeWatch(application, baiter, bait, keys);

    String trace = application.begin(serial);
    application.watchAndRead(shape == Shape.ONE_WATCH ? keys : keys.subList(0, 1));
    if (shape == Shape.FIRST_KEY_EARLY) {
      plant.apply(stage, application, key);
    }
    if (shape != Shape.ONE_KEY && shape != Shape.ONE_WATCH) {
      application.watchAndRead(keys.subList(1, 3));
    }
    decoy.insideWindow(application, baiter, bait);
    if (shape != Shape.FIRST_KEY_EARLY) {
      plant.apply(stage, application, key);
    }
    int exec = application.transact(List.of(List.of("SET", key, "0")));
    decoy.afterExec(application, baiter, bait, shape);

    // A flush also takes the key that this decoy has created.
    boolean baitFlushed =
        plant.flushes() && decoy == Decoy.JUST_BEFORE_WATCH && shape != Shape.FIRST_KEY_EARLY;
    List<Change> truth = List.of(plant.changeOf(key), plant.changeOf(baitFlushed ? bait : key));
    return new Outcome(this, trace, application.isNil(exec) ? truth : List.of());
  }
}
