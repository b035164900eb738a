package io.nilwatch.lab.score;

import io.nilwatch.kit.RawClient;
import io.nilwatch.lab.Threads;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

/**
 * Plants one write in a window, for each pair of sidecars, with and without decoys through a third.
 * Each step follows the reply to the last at once, so the writes lie as close as they can.
 */
final class FleetPlanted {
  static final String ALONE = "planted: ";
  private static final String DECOYED = "with decoys: ";

  private static final String RIVAL = "rival";
  private static final String DECOY = "decoy";
  private static final String SCRIPT = "return redis.call('SET', KEYS[1], ARGV[1])";

  private enum Write {
    PLAIN,
    TRANSACTION,
    SCRIPT,
    OUTSIDER
  }

  private record Case(Write write, int distance, int keys, boolean decoyed) {
    String row() {
      if (write == Write.OUTSIDER) {
        return decoyed ? "outsider: with decoys" : "outsider: alone";
      }
      return (decoyed ? DECOYED : ALONE) + write.name().toLowerCase(Locale.ROOT);
    }
  }

  private final FleetStage stage;
  private final Map<String, Case> byTrace = new ConcurrentHashMap<>();

  FleetPlanted(FleetStage stage) {
    this.stage = stage;
  }

  void run(int percent, long seed, FleetTally tally) {
    Map<String, FleetStage.Outcome> outcomes =
        stage.observe(
            () ->
                Threads.start(
                    1,
                    only ->
                        IntStream.range(0, FleetStage.SIDECARS)
                            .forEach(loser -> loseAt(loser, percent, seed))));
    outcomes.forEach(
        (trace, outcome) -> {
          if (outcome.truth().size() != 1) {
            throw new IllegalStateException("MONITOR shows more than was planted: " + outcome);
          }
          tally.add(Objects.requireNonNull(byTrace.get(trace)).row(), outcome);
        });
  }

  private void loseAt(int loser, int percent, long seed) {
    Random random = new Random(seed + loser);
    List<Case> cases = new ArrayList<>();
    for (Write write : Write.values()) {
      for (int distance = 0; distance < FleetStage.SIDECARS; distance++) {
        for (int keys : List.of(1, 3)) {
          cases.add(new Case(write, distance, keys, false));
          cases.add(new Case(write, distance, keys, true));
        }
      }
    }
    Collections.shuffle(cases, random);
    for (Case one : cases.subList(0, Math.max(1, cases.size() * percent / 100))) {
      plant(loser, one, random);
    }
  }

  private void plant(int loser, Case one, Random random) {
    FleetStage.Sidecar losing = stage.sidecars.get(loser);
    FleetStage.Sidecar writing = stage.sidecars.get((loser + one.distance) % FleetStage.SIDECARS);
    FleetStage.Sidecar baiting = stage.sidecars.get(random.nextInt(FleetStage.SIDECARS));
    long serial = stage.nextSerial();
    List<String> keys =
        List.of("cart:" + serial, "stock:" + serial, "price:" + serial).subList(0, one.keys);
    String key = keys.get(random.nextInt(one.keys));
    String bait = keys.get(random.nextInt(one.keys));
    try (Application application =
            new Application(
                losing.connect(Application.NAME), random.nextBoolean(), random.nextBoolean());
        RawClient rival = writing.connect(RIVAL);
        RawClient decoy = baiting.connect(DECOY);
        RawClient outsider = stage.redis.connect()) {
      outsider.text("SET", key, RunOrder.OUTSIDER);
      String trace = application.begin(serial);
      if (one.decoyed) {
        decoy.text("SET", bait, baiting.signature(DECOY));
      }
      application.watchAndRead(keys);
      application.sync();
      if (one.decoyed) {
        decoy.text("SETNX", key, baiting.signature(DECOY));
      }
      String signature = writing.signature(RIVAL);
      switch (one.write) {
        case PLAIN -> rival.text("SET", key, signature);
        case TRANSACTION -> {
          rival.text("MULTI");
          rival.text("SETNX", key, signature);
          rival.text("APPEND", key, signature);
          rival.call("EXEC");
        }
        case SCRIPT -> rival.text("EVAL", SCRIPT, "1", key, signature);
        case OUTSIDER -> outsider.text("SET", key, RunOrder.OUTSIDER);
      }
      if (application.commit()) {
        throw new IllegalStateException(one + " did not abort its transaction");
      }
      if (one.decoyed) {
        decoy.text("SET", bait, baiting.signature(DECOY));
      }
      byTrace.put(trace, one);
      losing.feed().expect(trace);
    }
  }
}
