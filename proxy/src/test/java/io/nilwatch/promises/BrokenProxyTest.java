package io.nilwatch.promises;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Each tester, with its ordinary programs, must fail a proxy that takes a tempting shortcut. */
@Timeout(value = 5, unit = TimeUnit.MINUTES)
class BrokenProxyTest {
  private static final int MAX_SEEDS = 100;
  private static final int MAX_ROUNDS = 90;

  private static Build bareUnwatch;
  private static Build resumeSwapped;

  @BeforeAll
  static void compile(@TempDir Path first, @TempDir Path second) throws Exception {
    bareUnwatch = Build.withBareUnwatch(first);
    resumeSwapped = Build.withResumeSwapped(second);
  }

  @Test
  void theDifferentialTesterCatchesABareUnwatchAndShrinksTheCase() throws Exception {
    try (Differential tester = new Differential(bareUnwatch, Mode.DEFAULT)) {
      Difference found = firstDifference(tester);
      Difference shrunk = tester.shrink(found);
      System.out.println("A bare UNWATCH shrinks to:\n" + shrunk);

      assertThat(shrunk.isWrongCommit()).as("%s", shrunk).isTrue();
      assertThat(shrunk.program().commands()).isLessThan(found.program().commands());
      assertThat(shrunk.toString())
          .containsIgnoringCase("\n    WATCH ")
          .containsIgnoringCase("\n    EXEC");
    }
  }

  @Test
  void theDifferentialTesterCatchesASwappedResume() throws Exception {
    try (Differential tester = new Differential(resumeSwapped, Mode.DEFAULT)) {
      Difference found = firstDifference(tester);

      assertThat(found.isWrongCommit()).as("%s", found).isTrue();
    }
  }

  @Test
  void theConcurrentCheckerCatchesABareUnwatch() throws Exception {
    assertThat(firstLosses(bareUnwatch)).isNotEmpty();
  }

  @Test
  void theConcurrentCheckerCatchesASwappedResume() throws Exception {
    assertThat(firstLosses(resumeSwapped)).isNotEmpty();
  }

  private static Difference firstDifference(Differential tester) {
    for (long seed = 1; seed <= MAX_SEEDS; seed++) {
      Optional<Difference> found = tester.compare(Generator.generate(Mode.DEFAULT, seed));
      if (found.isPresent()) {
        System.out.println("A broken proxy differs at seed " + seed);
        return found.get();
      }
    }
    throw new AssertionError("A broken proxy passed " + MAX_SEEDS + " programs");
  }

  private static List<String> firstLosses(Build build) throws Exception {
    try (Contention run = new Contention(build, Mode.DEFAULT)) {
      for (int round = 1; round <= MAX_ROUNDS; round++) {
        List<String> losses = run.round();
        if (!losses.isEmpty()) {
          System.out.println(
              "A broken proxy loses an update in round " + round + ": " + losses.get(0));
          return losses;
        }
      }
      return List.of();
    }
  }
}
