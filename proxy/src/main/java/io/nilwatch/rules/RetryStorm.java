package io.nilwatch.rules;

import io.nilwatch.command.Key;
import io.nilwatch.history.Attempt;
import io.nilwatch.history.Attempt.Ending;
import io.nilwatch.rules.Finding.Step;
import java.util.List;

/** A run of nils on one key, most of them answered by watching it again at once. */
public final class RetryStorm {
  public static final String FIX =
      "Sleep for a random, growing time after each nil, and give up after a set number of attempts."
          + " For a key this busy, use an atomic command or a script.";

  private RetryStorm() {}

  static void find(Review review) {
    Attempt attempt = review.attempt;
    int length = review.policy.stormAfter();
    if (attempt.ending() == Ending.NIL
        && attempt.retries().nils() + 1 == length
        && attempt.retries().makeStorm(length)) {
      List<Key> keys = attempt.watched();
      Key key =
          keys.stream()
              .filter(attempt::queues)
              .findFirst()
              .orElse(keys.isEmpty() ? null : keys.get(0));
      review.report(key, FIX, null, example(Step.of(attempt.first(), key), length));
    }
  }

  public static List<Step> example(Step watch, int nils) {
    Step remark = Step.remark(nils + " times in a row, with no pause");
    return List.of(watch, Step.MULTI, Step.NIL, remark);
  }
}
