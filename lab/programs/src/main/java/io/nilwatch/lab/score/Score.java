package io.nilwatch.lab.score;

import io.nilwatch.lab.Launcher;
import io.nilwatch.lab.SetUp;
import java.util.List;
import java.util.Random;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Grades the proxy's conflict records against what really happened. */
@Command(
    name = "score",
    showDefaultValues = true,
    description =
        "Grades the key, cause and writer that nilwatch names. Exits 1 on a missed target.",
    footer = "score --fleet grades five sidecars instead, and has its own --help.")
public final class Score extends Scorer {
  private static final int CONTENDED_PERCENT = 97;
  private static final int MOST_ENTRIES = 50_000;
  private static final int FAULTS_SHOWN = 10;

  @Option(names = "--contended", description = "Aborts to collect under heavy contention.")
  int contended = 18_000;

  @Option(names = "--idle-keys", description = "Keys to watch and never write.")
  int idleKeys = 1_000_000;

  public static void main(String[] args) {
    Launcher.run(new Score(), args);
  }

  @Override
  public Integer call() {
    if (percent < 1 || percent > 100 || contended < 1 || idleKeys < 1) {
      System.err.println("score: --percent is 1 to 100; --contended and --idle-keys are positive");
      return 2;
    }
    Planted planted = new Planted();
    Random random = new Random(seed);
    for (Login login : Login.values()) {
      try (Stage stage = new Stage(login, proxyFlags)) {
        planted.run(stage, login, percent, random);
      }
    }
    try (Stage stage = new Stage(Login.OPEN, proxyFlags)) {
      System.out.println(SetUp.describe(stage.redis));
      planted.print();
      Cost cost = new Cost(stage);
      cost.run(idleKeys);
      stage.outsider.text("FLUSHALL");
      Contention contention = new Contention();
      contention.run(stage, contended);
      contention.print();
      judge(planted, contention.all, cost);
    }
    planted.faults().stream().limit(FAULTS_SHOWN).forEach(System.out::println);
    return exitStatus();
  }

  private void judge(Planted planted, Tally busy, Cost cost) {
    Tally plain = planted.plain;
    Tally decoyed = planted.decoyed;
    List<Tally> all = List.of(plain, decoyed, busy);
    System.out.printf("%nTargets%n");
    target("the right key whenever one key changed", plain.trueKeys() == plain.aborts());
    target(
        "the right key, or a probable one, with decoys",
        decoyed.trueKeys() + decoyed.keys(Grade.MISSED) == decoyed.aborts());
    target(
        "a key that changed in at least %d%% of contended aborts (%.2f%%)"
            .formatted(CONTENDED_PERCENT, 100.0 * busy.trueKeys() / busy.aborts()),
        100L * busy.trueKeys() >= (long) CONTENDED_PERCENT * busy.aborts());
    target("no wrong confirmed key", all.stream().allMatch(row -> row.keys(Grade.WRONG) == 0));
    target(
        "no wrong cause or writer, and no innocent writer in a planted case",
        all.stream().allMatch(row -> row.causes(Grade.WRONG) == 0)
            && plain.causes(Grade.MISSED) + decoyed.causes(Grade.MISSED) == 0);
    target("no extra command for a one-key commit", cost.extraForOneKeyCommits == 0);
    target("at most " + MOST_ENTRIES + " tracking entries", cost.mostEntries <= MOST_ENTRIES);
  }
}
