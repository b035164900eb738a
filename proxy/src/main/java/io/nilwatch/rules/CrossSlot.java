package io.nilwatch.rules;

import io.nilwatch.command.HashSlot;
import io.nilwatch.command.Key;
import io.nilwatch.command.Kind;
import io.nilwatch.history.Attempt;
import io.nilwatch.history.Attempt.Ending;
import io.nilwatch.history.Operation;
import io.nilwatch.rules.Finding.Step;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** All keys that a transaction watches or touches belong in one hash slot. */
public final class CrossSlot {
  public static final String FIX = "Give the keys one hash tag, as in {user:1}:a and {user:1}:b.";
  public static final String LEAK =
      "The earlier WATCH may be another caller's leak, and no part of this transaction.";

  private CrossSlot() {}

  static void find(Review review) {
    Attempt attempt = review.attempt;
    boolean on = review.policy.action(review.rule) != Action.DEFAULT || attempt.server().cluster();
    if (!on || attempt.ending() == Ending.STILL_IN_MULTI) {
      return;
    }
    List<Operation> watches =
        attempt.untold().stream()
            .filter(it -> it.is(Kind.WATCH))
            .filter(CrossSlot::counts)
            .toList();
    List<Operation> queued =
        attempt.queued().stream()
            .filter(it -> !it.is(Kind.WATCH))
            .filter(CrossSlot::counts)
            .toList();
    Operation earlier = null;
    for (Operation watch : watches) {
      if (!reportMix(review, watch, List.of(watch), null) && earlier != null) {
        reportMix(review, earlier, List.of(watch), LEAK);
      }
      earlier = watch.failed() ? earlier : watch;
    }
    if (!queued.isEmpty() && !reportMix(review, queued.get(0), queued, null) && earlier != null) {
      reportMix(review, earlier, queued, LEAK);
    }
  }

  private static boolean counts(Operation operation) {
    return !operation.keys().isEmpty()
        && (operation.wasQueued()
            || !operation.failed()
            || operation.error().startsWith("CROSSSLOT"));
  }

  /** Returns whether any of the others has a key outside the slot of the first's first key. */
  private static boolean reportMix(
      Review review, Operation first, List<Operation> others, @Nullable String innocent) {
    Key one = first.keys().get(0);
    int slot = HashSlot.of(one);
    for (Operation other : others) {
      for (Key key : other.keys()) {
        if (HashSlot.of(key) != slot) {
          review.report(key, FIX, innocent, Step.of(first, one), Step.of(other, key));
          return true;
        }
      }
    }
    return false;
  }
}
