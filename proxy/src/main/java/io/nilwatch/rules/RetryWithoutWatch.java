package io.nilwatch.rules;

import io.nilwatch.command.Key;
import io.nilwatch.history.Attempt;
import io.nilwatch.history.Attempt.Ending;
import io.nilwatch.history.Operation;
import io.nilwatch.history.Operation.Guard;
import io.nilwatch.rules.Finding.Step;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A nil clears the watches, so a retry without {@code WATCH} always commits. A retry is known by
 * repeating one of the aborted writes; code that gives up and cleans up does something else.
 */
public final class RetryWithoutWatch {
  public static final String FIX =
      "EXEC ends a watch, even when it answers nil. Put WATCH and the reads inside the retry loop.";
  public static final String OVERWRITES =
      "The client may mean to overwrite the key after one guarded try, or this may be another"
          + " caller's unguarded write.";
  private static final String OTHER_WORK =
      "The transaction does not write the watched key. The watch may have been another caller's"
          + " leak, or the client may be recording that it lost its lock.";

  private RetryWithoutWatch() {}

  static void find(Review review) {
    if (!review.attempt.isGuarded() && review.attempt.ending().isOver()) {
      review.reportOneWrite(
          (write, key) ->
              Optional.ofNullable(abortedBefore(review, write, key))
                  .map(aborted -> judge(review, aborted, write, key)));
    }
  }

  /** The caller's last attempt on the key, if it got nil for the same write. */
  static @Nullable Attempt abortedBefore(Review review, Operation write, Key key) {
    Attempt retry = review.attempt;
    return review
        .earlierOn(key)
        .filter(earlier -> Callers.seemOne(earlier.first(), write))
        .findFirst()
        .filter(last -> last.ending() == Ending.NIL && retry.startedAt() - last.endedAt() >= 0)
        .filter(last -> last.queued().stream().anyMatch(first -> repeats(write, first, key)))
        .filter(last -> !isSecondCaller(last, write))
        .orElse(null);
  }

  /** One who watched in that attempt while another sent its transaction has yet to try. */
  static boolean isSecondCaller(Attempt aborted, Operation write) {
    Operation multi = aborted.multi();
    return multi != null
        && multi.note().isOfOtherCaller(write.note())
        && aborted.watches().anyMatch(watch -> watch.note().isOfSameCaller(write.note()));
  }

  private static boolean repeats(Operation write, Operation first, Key key) {
    return first.command().name().equals(write.command().name())
        && first.database() == write.database()
        && first.writes(key);
  }

  private static @Nullable Finding judge(Review review, Attempt aborted, Operation write, Key key) {
    boolean own = aborted.isWatching(key);
    // After a leak, a transaction that never had a watch is right to try again without one.
    if (!own
        && (!aborted.isGuarded()
            || aborted.keysQueuedForWriting().anyMatch(aborted::isWatching)
            || LingeringWatch.isWrittenUnguarded(review.earlierOn(key)))) {
      return null;
    }
    Key guard =
        own ? key : aborted.watches().flatMap(it -> it.keys().stream()).findFirst().orElse(key);
    StaleWrite stale = own ? StaleWrite.find(review, write, key) : null;
    Step reread =
        review.history.operationsOn(guard, aborted.endedAt()).stream()
            .filter(it -> it.isRead() && Callers.seemOne(it, write) && it.canInform(write))
            .findFirst()
            .map(read -> Step.of(read, guard))
            .orElse(Step.remark("no new WATCH"));
    List<Step> example = example(Step.ofWatch(aborted, guard), Step.of(write, key), reread);
    boolean same =
        stale != null && (stale.isOneWork(review, key) || isSameWork(review, aborted, stale, key));
    if (!same && isProvokedRetry(review, aborted, write, guard, !reread.keys().isEmpty())) {
      return review.finding(guard, FIX, null, example);
    }
    return review.finding(guard, FIX, same ? stale : null, own ? OVERWRITES : OTHER_WORK, example);
  }

  /**
   * A provoked nil stands for a rival that may come at any time, so reading again does not help.
   * The watch has to be this code's own, and no leak: the attempt read its key or queued it.
   */
  private static boolean isProvokedRetry(
      Review review, Attempt aborted, Operation write, Key guard, boolean reread) {
    return aborted.provoked() != null
        && LostWatch.callersOf(aborted, guard) == 1
        && review.attempt.commands().equals(aborted.commands())
        && (reread || ProvokedLoops.isSureRepeatOf(aborted, write))
        && (aborted.queues(guard)
            || aborted.reads().anyMatch(read -> read.names(guard))
            || Callers.areOne(aborted.first(), write));
  }

  public static List<Step> example(Step watch, Step write, Step between) {
    return List.of(watch, Step.MULTI, write, Step.NIL, between, Step.MULTI, write);
  }

  /**
   * The connection's next borrower may write the key with the same commands. It would not read the
   * key first or send the same values, nor would a rival that read the key too also be writing it
   * with no watch.
   */
  private static boolean isSameWork(Review review, Attempt aborted, StaleWrite stale, Key key) {
    Operation rival = stale.overwritten();
    return review.attempt.commands().equals(aborted.commands())
        && aborted.queued().stream()
            .anyMatch(
                it -> repeats(stale.write(), it, key) && !StaleWrite.areApart(stale.write(), it))
        && (stale.read().sentAt() - aborted.endedAt() >= 0
            || ProvokedLoops.isSureRepeatOf(aborted, stale.write())
            || (rival.wasQueued()
                && rival.guard() == Guard.NONE
                && stale.rivalReadItToo(review, key)));
  }
}
