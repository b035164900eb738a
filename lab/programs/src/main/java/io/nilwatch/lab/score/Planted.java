package io.nilwatch.lab.score;

import io.nilwatch.lab.score.Trial.Outcome;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.TreeMap;

/** Plants every cause in every kind of window, with and without each decoy. */
final class Planted {
  final Tally plain = new Tally();
  final Tally decoyed = new Tally();
  private final Map<Plant, Tally> byPlant = new EnumMap<>(Plant.class);
  private final Map<Shape, Tally> byShape = new EnumMap<>(Shape.class);
  private final Map<Decoy, Tally> byDecoy = new EnumMap<>(Decoy.class);
  private final Map<String, Tally> byClient = new TreeMap<>();
  private final List<String> faults = new ArrayList<>();

  void run(Stage stage, Login login, int percent, Random random) {
    for (boolean resp3 : List.of(false, true)) {
      for (boolean pipelined : List.of(false, true)) {
        List<Trial> trials = trials(stage, resp3, pipelined);
        Collections.shuffle(trials, random);
        try (Application application =
            new Application(stage.connect(Application.NAME), resp3, pipelined)) {
          List<Outcome> outcomes =
              trials.stream()
                  .limit(Math.max(1, trials.size() * percent / 100))
                  .map(trial -> trial.run(stage, application, random))
                  .toList();
          Map<String, ConflictRecord> records =
              stage.awaitRecords(outcomes.stream().map(Outcome::trace).toList());
          outcomes.forEach(
              outcome ->
                  grade(outcome, Objects.requireNonNull(records.get(outcome.trace())), login));
        }
      }
    }
  }

  private static List<Trial> trials(Stage stage, boolean resp3, boolean pipelined) {
    List<Trial> trials = new ArrayList<>();
    for (Shape shape : Shape.values()) {
      for (Plant plant : Plant.values()) {
        for (Decoy decoy : Decoy.values()) {
          if (decoy.fits(shape, stage)) {
            trials.add(new Trial(shape, plant, decoy, resp3, pipelined));
          }
        }
      }
    }
    return trials;
  }

  private void grade(Outcome outcome, ConflictRecord record, Login login) {
    Trial trial = outcome.trial();
    String client =
        label(login)
            + (trial.resp3() ? ", RESP3" : ", RESP2")
            + (trial.pipelined() ? ", pipelined" : "");
    Tally alone = new Tally();
    List<Tally> rows =
        trial.decoy() == Decoy.NONE
            ? List.of(
                alone,
                plain,
                of(byPlant, trial.plant()),
                of(byShape, trial.shape()),
                of(byClient, client))
            : List.of(alone, decoyed, of(byDecoy, trial.decoy()));
    rows.forEach(row -> row.add(record, outcome.truth()));
    int excused = trial.decoy() == Decoy.NONE ? 0 : alone.keys(Grade.MISSED);
    if (alone.trueKeys() + excused == 0
        || alone.causes(Grade.WRONG) + alone.causes(Grade.MISSED) > 0) {
      faults.add("%s %s: %s".formatted(login, outcome, record));
    }
  }

  private static <K> Tally of(Map<K, Tally> rows, K key) {
    return rows.computeIfAbsent(key, absent -> new Tally());
  }

  /** The trials that count against a target, with what their records said. */
  List<String> faults() {
    return faults;
  }

  void print() {
    System.out.println(Tally.heading("Planted, by cause"));
    byPlant.forEach((plant, tally) -> System.out.println(tally.row(label(plant))));
    System.out.println(plain.row("all"));
    System.out.println(Tally.heading("The same, by window"));
    byShape.forEach((shape, tally) -> System.out.println(tally.row(shape.label)));
    System.out.println(Tally.heading("The same, by client"));
    byClient.forEach((client, tally) -> System.out.println(tally.row(client)));
    System.out.println(Tally.heading("Planted with a decoy"));
    byDecoy.forEach((decoy, tally) -> System.out.println(tally.row(label(decoy))));
    System.out.println(decoyed.row("all"));
  }

  private static String label(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }
}
