package io.nilwatch.rules;

import io.nilwatch.command.Change;
import io.nilwatch.command.Key;
import io.nilwatch.history.Attempt;
import io.nilwatch.history.Attempt.Ending;
import io.nilwatch.history.Operation;
import io.nilwatch.rules.Finding.Step;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A connection's own write aborts its transaction like anyone else's. One that replaces the key is
 * a mistake at once. Any other is atomic by itself, and does harm only if it is stale, or the abort
 * is for good.
 */
public final class WriteInWindow {
  public static final String FIX =
      "Queue the write after MULTI. If it is another caller's, end the watch with UNWATCH before the"
          + " connection is used for anything else.";
  private static final String NEXT_BORROWER =
      "The watch is old, so the write may be that of a later borrower, whose code is correct.";
  private static final String NO_CHANGE =
      "The reply does not show whether this command changed the key; another client may have.";
  private static final String NEEDS_NO_GUARD =
      "This write replaces nothing, so it may need no guard, and no transaction was lost to it.";

  private WriteInWindow() {}

  static void find(Review review) {
    Attempt attempt = review.attempt;
    Operation write =
        writesIn(attempt, attempt.untold())
            .limit(Review.MAX_KEYS)
            .max(
                Comparator.comparing((Operation it) -> staleIn(review, it) != null)
                    .thenComparing(StaleWrite::replaces)
                    .thenComparing(it -> it.change() == Change.YES))
            .orElse(null);
    if (write == null) {
      return;
    }
    Key key = watchedKeyOf(attempt, write).orElseThrow();
    Operation watch = Objects.requireNonNull(attempt.watchOn(key, write.database()));
    boolean nil = attempt.ending() == Ending.NIL;
    List<Step> example = example(Step.of(watch, key), Step.of(write, key));
    StaleWrite stale = staleIn(review, write);
    if (write.change() == Change.MAYBE && stale == null) {
      if (nil) {
        review.report(key, FIX, NO_CHANGE, example);
      }
    } else if (review.isStale(watch, write) && !Callers.areOne(watch, write)) {
      review.report(key, FIX, NEXT_BORROWER, example);
    } else if (stale != null) {
      review.report(review.finding(key, FIX, stale, NEEDS_NO_GUARD, example));
    } else if (StaleWrite.replaces(write)) {
      review.report(key, FIX, null, example);
    } else if (!nil || !review.mustWait()) {
      review.report(key, FIX, nil && isGivenUp(review, key) ? null : NEEDS_NO_GUARD, example);
    }
  }

  /** Only a read in the window belongs to the attempt. */
  private static @Nullable StaleWrite staleIn(Review review, Operation write) {
    StaleWrite stale =
        StaleWrite.find(review, write, watchedKeyOf(review.attempt, write).orElseThrow());
    return stale != null && review.attempt.before().contains(stale.read()) ? stale : null;
  }

  public static List<Step> example(Step watch, Step write) {
    return List.of(watch, write, Step.remark("on the same connection, before MULTI"));
  }

  private static Stream<Operation> writesIn(Attempt attempt, List<Operation> commands) {
    return commands.stream()
        .filter(it -> it.change() != Change.NO && watchedKeyOf(attempt, it).isPresent());
  }

  private static Optional<Key> watchedKeyOf(Attempt attempt, Operation write) {
    return write.written().stream()
        .filter(
            key -> {
              Operation watch = attempt.watchOn(key, write.database());
              return watch != null && watch.isBefore(write);
            })
        .findFirst();
  }

  /** A retry that writes in its window again makes nothing good. */
  private static boolean isGivenUp(Review review, Key key) {
    return review.history.isComplete(key, review.attempt.endedAt())
        && !review.attempt.cutShort()
        && review
            .laterOn(key)
            .noneMatch(it -> it.isGuarded() && writesIn(it, it.before()).findAny().isEmpty());
  }
}
