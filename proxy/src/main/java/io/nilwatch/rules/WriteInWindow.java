package io.nilwatch.rules;

import io.nilwatch.command.Change;
import io.nilwatch.command.Key;
import io.nilwatch.history.Attempt;
import io.nilwatch.history.Attempt.Ending;
import io.nilwatch.history.Operation;
import io.nilwatch.rules.Finding.Step;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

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
  private static final Set<String> REPLACING =
      Set.of(
          "SET", "SETEX", "PSETEX", "GETSET", "MSET", "HSET", "HMSET", "LSET", "RESTORE", "DEL",
          "UNLINK");

  private WriteInWindow() {}

  /** Whether it has put something in the place of what the key held, whatever that was. */
  static boolean replaces(Operation write) {
    return REPLACING.contains(write.command().name())
        && write.change() == Change.YES
        && !write.isConditional();
  }

  static void find(Review review) {
    Attempt attempt = review.attempt;
    Operation write =
        writesIn(attempt, attempt.untold())
            .max(Comparator.comparing(it -> replaces(it) ? 2 : it.change() == Change.YES ? 1 : 0))
            .orElse(null);
    if (write == null) {
      return;
    }
    Key key = watchedKeyOf(attempt, write).orElseThrow();
    Operation watch = Objects.requireNonNull(attempt.watchOn(key, write.database()));
    boolean nil = attempt.ending() == Ending.NIL;
    List<Step> example = new ArrayList<>(example(Step.of(write, key), key));
    if (write.change() == Change.MAYBE) {
      if (nil) {
        review.report(key, FIX, NO_CHANGE, example);
      }
      return;
    }
    if (review.isStale(watch, write)) {
      review.report(key, FIX, NEXT_BORROWER, example);
      return;
    }
    StaleWrite stale = StaleWrite.find(review, write, key);
    if (stale != null && watch.isBefore(stale.read())) {
      example.add(stale.remark());
      review.report(key, FIX, null, example);
    } else if (replaces(write)) {
      review.report(key, FIX, null, example);
    } else if (!nil || !review.mustWait()) {
      review.report(key, FIX, nil && isGivenUp(review, key) ? null : NEEDS_NO_GUARD, example);
    }
  }

  public static List<Step> example(Step write, Key key) {
    return List.of(
        Step.of("WATCH", key), write, Step.remark("on the same connection, before MULTI"));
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
