package io.nilwatch.lab.score;

import io.nilwatch.lab.Launcher;
import io.nilwatch.lab.SetUp;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Grades the writers that a fleet names against the order that {@code MONITOR} shows. */
@Command(
    name = "score --fleet",
    showDefaultValues = true,
    description = "Grades the writers that five sidecars name. Exits 1 on a missed target.")
public final class FleetScore extends Scorer {
  private static final int CONTENDED_PERCENT = 95;
  private static final int FAULTS_SHOWN = 5;

  @Option(names = "--contended", description = "Aborts to collect for each kind of contention.")
  int contended = 2000;

  @Option(names = "--conditions", split = ",", description = "Any of ${COMPLETION-CANDIDATES}.")
  List<Conditions> conditions = List.of(Conditions.values());

  public static void main(String[] args) {
    Launcher.run(new FleetScore(), args);
  }

  @Override
  public Integer call() {
    if (percent < 1 || percent > 100 || contended < 1) {
      System.err.println("score: --percent is 1 to 100, and --contended is positive");
      return 2;
    }
    for (Conditions these : conditions) {
      try (FleetStage stage = new FleetStage(these, proxyFlags)) {
        if (these == conditions.get(0)) {
          System.out.println(SetUp.describe(stage.redis));
        }
        grade(stage, these);
      }
    }
    return exitStatus();
  }

  private void grade(FleetStage stage, Conditions these) {
    FleetTally tally = new FleetTally();
    new FleetPlanted(stage).run(percent, seed, tally);
    List<Long> rates = new ArrayList<>();
    double worst = 100;
    for (int watched : List.of(1, 4)) {
      for (boolean withOutsider : List.of(false, true)) {
        FleetContention contention = new FleetContention(stage, watched, withOutsider);
        rates.add(contention.run(contended, tally));
        // No sidecar can name an outsider, so its rows count only towards the first target.
        worst = withOutsider ? worst : Math.min(worst, tally.percentTrue(contention.row()));
      }
    }
    tally.print(these.label);
    System.out.printf(
        "  Contention made %d to %d aborts a second.%n%n",
        Collections.min(rates), Collections.max(rates));
    target("no wrong confirmed key or writer", tally.select("", FleetGrade.WRONG::equals));
    target(
        "the right instance, client and command for every planted write",
        tally.select(FleetPlanted.ALONE, grade -> !grade.isTrue()));
    target(
        "a true writer in at least %d%% of each kind of contention (%.1f%%)"
            .formatted(CONTENDED_PERCENT, worst),
        worst >= CONTENDED_PERCENT);
  }

  private void target(String text, List<FleetStage.Outcome> faults) {
    target(text, faults.isEmpty());
    faults.stream().limit(FAULTS_SHOWN).forEach(fault -> System.out.println("    " + fault));
  }
}
