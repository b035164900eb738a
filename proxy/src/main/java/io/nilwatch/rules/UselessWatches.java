package io.nilwatch.rules;

import io.nilwatch.command.Key;
import io.nilwatch.command.Kind;
import io.nilwatch.history.Attempt;
import io.nilwatch.history.Operation;
import io.nilwatch.rules.Finding.Step;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Redis answers these watches with an error, and commits the transaction all the same. */
public final class UselessWatches {
  public static final String FIX_INSIDE_MULTI =
      "Send WATCH, then read, then MULTI. If the MULTI is another caller's, give each transaction a"
          + " connection of its own.";
  public static final String FIX_FAILED =
      "Wait for the reply to WATCH, and stop if it is an error.";
  public static final String OTHER_WORK =
      "The client may have handled the error, and this transaction may be other work that needs no"
          + " guard.";

  private UselessWatches() {}

  static void findInsideMulti(Review review) {
    for (Operation watch : review.attempt.queued()) {
      if (watch.is(Kind.WATCH) && review.attempt.ending().isOver()) {
        review.report(watch.firstKey(), FIX_INSIDE_MULTI, null, Step.MULTI, Step.of(watch));
      }
    }
  }

  static void findFailed(Review review) {
    Attempt attempt = review.attempt;
    Operation multi = attempt.multi();
    Operation failed = multi == null ? null : standingFailure(attempt.before(), multi.sentAt());
    if (multi == null || failed == null || !attempt.ending().isOver()) {
      return;
    }
    boolean waited = failed.canInform(multi);
    attempt.queued().stream()
        .filter(it -> it.wasQueued() && isMeantFor(failed, waited, it.keys()))
        .findFirst()
        .ifPresent(
            first ->
                review.report(
                    failed.firstKey(),
                    FIX_FAILED,
                    waited ? OTHER_WORK : null,
                    example(failed, Step.of(first))));
  }

  /** The latest refused {@code WATCH} among these commands, unless the client has started over. */
  public static @Nullable Operation standingFailure(List<Operation> commands, long now) {
    Operation failed = null;
    for (Operation watch : commands) {
      // A WATCH that was sent before the error came back is part of the same attempt.
      if (watch.is(Kind.WATCH) && watch.failed()) {
        failed = watch;
      } else if (watch.is(Kind.WATCH)
          && failed != null
          && (failed.canInform(watch) || failed.keys().stream().allMatch(watch::names))) {
        failed = null;
      }
    }
    return failed != null && now - failed.answeredAt() <= History.RECENT ? failed : null;
  }

  /** A cluster client takes its attempt to another node, and this connection goes on. */
  public static boolean isMeantFor(Operation failed, boolean waited, List<Key> queuedKeys) {
    return !waited
        || !ErrorCode.isRedirect(ErrorCode.of(failed.error()))
        || queuedKeys.stream().anyMatch(failed::names);
  }

  public static List<Step> example(Operation failed, Step queued) {
    Step error = Step.remark("Redis answers " + ErrorCode.of(failed.error()));
    return List.of(Step.of(failed), error, Step.MULTI, queued);
  }
}
