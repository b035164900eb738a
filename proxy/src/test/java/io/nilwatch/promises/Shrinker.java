package io.nilwatch.promises;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Drops connections, then steps, then commands, for as long as a difference remains. */
final class Shrinker {
  private static final Duration BUDGET = Duration.ofSeconds(60);

  private final Function<Program, Optional<Difference>> test;
  private final long deadline = System.nanoTime() + BUDGET.toNanos();
  private Difference smallest;

  private Shrinker(Difference found, Function<Program, Optional<Difference>> test) {
    this.smallest = found;
    this.test = test;
  }

  static Difference shrink(Difference found, Function<Program, Optional<Difference>> test) {
    Shrinker shrinker = new Shrinker(found, test);
    Difference before;
    do {
      before = shrinker.smallest;
      shrinker.dropConnections();
      shrinker.dropSteps();
      shrinker.dropPhrases();
    } while (!shrinker.smallest.equals(before));
    return shrinker.smallest;
  }

  private List<Step> steps() {
    return new ArrayList<>(smallest.program().steps());
  }

  private void dropConnections() {
    for (int connection = 0; connection < Program.CONNECTIONS; connection++) {
      int dropped = connection;
      List<Step> steps = steps();
      if (steps.removeIf(step -> step.connection() == dropped)) {
        stillDiffers(steps);
      }
    }
  }

  private void dropSteps() {
    for (int length = steps().size() / 2; length > 0; length /= 2) {
      for (int from = 0; from + length < steps().size(); ) {
        List<Step> steps = steps();
        steps.subList(from, from + length).clear();
        from += stillDiffers(steps) ? 0 : length;
      }
    }
  }

  private void dropPhrases() {
    for (int index = 0; index < steps().size(); index++) {
      for (int phrase = 0; hasSparePhrase(index, phrase); ) {
        List<Step> steps = steps();
        Step.Send send = (Step.Send) steps.get(index);
        List<Step.Phrase> phrases = new ArrayList<>(send.phrases());
        phrases.remove(phrase);
        steps.set(index, new Step.Send(send.connection(), phrases, send.cutSeed()));
        phrase += stillDiffers(steps) ? 0 : 1;
      }
    }
  }

  private boolean hasSparePhrase(int index, int phrase) {
    return index < steps().size()
        && steps().get(index) instanceof Step.Send send
        && send.phrases().size() > Math.max(1, phrase);
  }

  private boolean stillDiffers(List<Step> steps) {
    if (System.nanoTime() - deadline > 0) {
      return false;
    }
    // A late reply on a busy machine differs too, and must not replace a wrong commit.
    Optional<Difference> difference =
        test.apply(smallest.program().with(steps))
            .filter(smaller -> smaller.isWrongCommit() || !smallest.isWrongCommit());
    difference.ifPresent(smaller -> smallest = smaller);
    return difference.isPresent();
  }
}
