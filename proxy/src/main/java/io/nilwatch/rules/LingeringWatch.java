package io.nilwatch.rules;

import io.nilwatch.command.Change;
import io.nilwatch.command.Key;
import io.nilwatch.command.Kind;
import io.nilwatch.history.Attempt;
import io.nilwatch.history.Attempt.Ending;
import io.nilwatch.history.Operation;
import io.nilwatch.note.Site;
import io.nilwatch.rules.Finding.Step;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * A watch that may have leaked: its window lingers, or it aborts a transaction that does not name
 * it, or under a check it is still open when its connection closes. The wire cannot tell any of
 * these from correct code, so none is more than possible. An agent shows the hand-over itself.
 */
final class LingeringWatch {
  private static final String FIX =
      "End the watch on every path before the connection goes back to its pool: send UNWATCH on an"
          + " early return or an exception.";
  private static final String FIX_HAND_OVER =
      "Hold one connection from WATCH to EXEC (in Spring, use a SessionCallback), and send UNWATCH on"
          + " an early return or an exception, before the connection goes back to its pool.";
  private static final String RETURNED = "the connection goes back to its pool with the watch open";
  private static final String SLOW_OWNER =
      "This is harmless if the owner was only slow and went on to its transaction, which stays"
          + " guarded.";
  private static final String NOT_REUSED =
      "This is harmless if the connection may never be used for another transaction.";
  private static final String CLEARED =
      "This is harmless if the pool sends UNWATCH or RESET whenever it lends the connection, as it"
          + " seems to.";
  private static final String GUARD =
      "The key may be meant to guard this transaction, and the client may have chosen to give up.";

  private LingeringWatch() {}

  static void find(Review review) {
    Attempt attempt = review.attempt;
    if (findHandOvers(review)) {
      return;
    }
    if (attempt.ending() == Ending.LINGERING) {
      reportOpen(review, SLOW_OWNER, "then no MULTI, UNWATCH or use of these keys");
    } else if (attempt.ending() == Ending.NIL && !isOfOneLease(attempt)) {
      findDroppedWrite(review);
    } else if (attempt.ending() == Ending.CLOSED
        && review.policy.forCheck()
        && attempt.isGuarded()
        && !attempt.lingered()) {
      reportOpen(review, NOT_REUSED, "still open when the connection closed");
    }
  }

  /** Reports the first watch of each lease that outlived it. Returns whether the last one did. */
  private static boolean findHandOvers(Review review) {
    Attempt attempt = review.attempt;
    long lease = 0;
    boolean outlived = false;
    for (Operation watch : attempt.watches().toList()) {
      if (watch.note().lease() != lease) {
        lease = watch.note().lease();
        outlived = lease != 0 && findHandOver(review, watch);
      }
    }
    return outlived;
  }

  /**
   * A borrower that begins with {@code UNWATCH} has ended the attempt, and is not among these. A
   * {@code DISCARD} ahead of that is the pool's too.
   */
  private static boolean findHandOver(Review review, Operation watch) {
    Attempt attempt = review.attempt;
    Operation next =
        attempt.before().stream()
            .filter(it -> watch.isBefore(it) && it.note().isOfOtherLease(watch.note()))
            .filter(it -> !it.is(Kind.DISCARD))
            .findFirst()
            .orElse(null);
    boolean idle = attempt.ending() == Ending.LINGERING || attempt.ending() == Ending.CLOSED;
    if (next == null
        && !(idle && attempt.lease() != 0 && attempt.lease() != watch.note().lease())) {
      return false;
    }
    if (attempt.untold().contains(next == null ? watch : next)
        || (next == null && attempt.ending() == Ending.CLOSED)) {
      List<Step> example = new ArrayList<>(List.of(Step.of(watch), Step.remark(RETURNED)));
      if (next != null) {
        example.add(Step.of(next));
      }
      if (attempt.ending() == Ending.NIL) {
        example.add(Step.NIL);
      }
      String innocent = next == null && attempt.clearedWhenLent() ? CLEARED : null;
      review.report(review.finding(watch.firstKey(), FIX_HAND_OVER, innocent, example).at(watch));
    }
    return true;
  }

  private static boolean isOfOneLease(Attempt attempt) {
    Operation multi = attempt.multi();
    return multi != null && attempt.first().note().isOfSameLease(multi.note());
  }

  private static void reportOpen(Review review, String innocent, String remark) {
    List<Key> keys = review.attempt.watched();
    Key first = keys.isEmpty() ? null : keys.get(0);
    Site site = first == null ? null : Step.ofWatch(review.attempt, first).site();
    review.report(first, FIX, innocent, new Step("WATCH", keys, site), Step.remark(remark));
  }

  private static void findDroppedWrite(Review review) {
    Attempt attempt = review.attempt;
    List<Key> suspects = attempt.abortedBy().stream().limit(Review.MAX_KEYS).toList();
    Operation write =
        attempt.queued().stream().filter(it -> !it.written().isEmpty()).findFirst().orElse(null);
    // A write in the window and a queued UNWATCH have rules of their own.
    if (suspects.isEmpty()
        || write == null
        || suspects.stream().anyMatch(attempt::queues)
        || attempt.before().stream().anyMatch(it -> suspects.stream().anyMatch(it::writes))
        || attempt.queued().stream().anyMatch(it -> it.is(Kind.UNWATCH))
        || review.mustWait()) {
      return;
    }
    Key written = write.written().get(0);
    Key watched =
        suspects.stream()
            .filter(key -> hasChanged(review, key))
            .findFirst()
            .orElse(suspects.get(0));
    if (review.laterOn(watched).anyMatch(later -> startsAgain(later, attempt, watched))
        || isOwnerAtWork(review, watched)) {
      return;
    }
    boolean needsNoGuard = isWrittenUnguarded(review.earlierOn(written));
    boolean retried = review.laterOn(written).findAny().isPresent();
    if (needsNoGuard || (!retried && !isUsedAsGuard(review, watched))) {
      List<Step> example =
          new ArrayList<>(
              List.of(
                  Step.ofWatch(attempt, watched), Step.MULTI, Step.of(write, written), Step.NIL));
      if (!retried && review.history.isComplete(written, attempt.endedAt())) {
        example.add(Step.remark("nobody retried, so the write was dropped"));
      }
      review.report(review.finding(watched, FIX, GUARD, example).at(attempt.first()));
    }
  }

  /** A caller who shares the connection, and goes on with the key, has not leaked its watch. */
  private static boolean isOwnerAtWork(Review review, Key watched) {
    Attempt attempt = review.attempt;
    Operation multi = attempt.multi();
    return multi != null
        && attempt
            .watches()
            .filter(watch -> watch.names(watched) && watch.note().isOfOtherCaller(multi.note()))
            .anyMatch(
                watch ->
                    review.history.operationsOn(watched, multi.sentAt()).stream()
                        .anyMatch(it -> Callers.areOne(it, watch)));
  }

  static boolean isWrittenUnguarded(Stream<Attempt> attempts) {
    return attempts.anyMatch(it -> it.ending() == Ending.COMMITTED && !it.isGuarded());
  }

  private static boolean hasChanged(Review review, Key key) {
    return review.history.operationsOn(key, review.attempt.startedAt()).stream()
        .anyMatch(it -> it.change() != Change.NO && it.sentAt() - review.attempt.endedAt() < 0);
  }

  /** A retry watches again, and then writes some of the same keys or thinks better of it. */
  private static boolean startsAgain(Attempt later, Attempt aborted, Key watched) {
    return later.ending() == Ending.WITHDRAWN
        ? later.watched().equals(aborted.watched())
        : later.isWatching(watched) && aborted.keysQueuedForWriting().anyMatch(later::queues);
  }

  /**
   * Whether the attempt read the key, or a watch on it has let the same work through. A guard
   * always stands before the same work, and a leak before whatever comes next.
   */
  private static boolean isUsedAsGuard(Review review, Key watched) {
    Attempt attempt = review.attempt;
    List<Attempt> others =
        Stream.concat(review.earlierOn(watched), review.laterOn(watched))
            .filter(other -> other.wasExecuted() && !other.queues(watched))
            .toList();
    return attempt.reads().anyMatch(read -> read.names(watched))
        || (others.stream().anyMatch(other -> other.ending() == Ending.COMMITTED)
            && others.stream()
                .allMatch(
                    other ->
                        other.commands().equals(attempt.commands())
                            && other.watched().size() == attempt.watched().size()));
  }
}
