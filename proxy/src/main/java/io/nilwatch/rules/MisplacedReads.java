package io.nilwatch.rules;

import static java.util.Comparator.comparing;

import io.nilwatch.command.Key;
import io.nilwatch.history.Attempt;
import io.nilwatch.history.Attempt.Ending;
import io.nilwatch.history.Operation;
import io.nilwatch.history.Operation.Guard;
import io.nilwatch.rules.Finding.Step;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A watch guards only what is read after it and before {@code MULTI}. */
final class MisplacedReads {
  private static final String FIX_EARLY =
      "Send WATCH first and read the key after it, on every attempt.";
  private static final String INDEPENDENT =
      "What is written may not depend on that read, or the key may be read again without passing"
          + " this proxy.";
  private static final String LATER_CALL =
      "It writes other values, so it may be no retry, but a later call that needs no read.";
  private static final String FIX_LATE =
      "Read the key after WATCH and before MULTI. Inside MULTI a read answers only QUEUED.";
  private static final String OLD_VALUE =
      "What is written may not depend on that read, which may only fetch the old value.";

  private MisplacedReads() {}

  static void findBeforeWatch(Review review) {
    Attempt attempt = review.attempt;
    boolean mayReadAnyKey =
        attempt.before().stream().anyMatch(it -> it.hasHiddenKeys() && it.keys().isEmpty());
    if (!attempt.wasExecuted() || attempt.cutShort() || mayReadAnyKey || findKeptRead(review)) {
      return;
    }
    review.forEachQueuedWrite(
        (write, key) -> {
          Operation watch = attempt.watchOn(key, write.database());
          long since = workBegan(review, key);
          Operation read = watch == null ? null : unguardedRead(review, watch, write, key, since);
          if (watch != null && read != null) {
            StaleWrite stale = StaleWrite.find(review, write, key);
            StaleWrite proof =
                stale != null && stale.read().sentAt() - since > 0 && !isOfProvokedAttempt(stale)
                    ? stale
                    : null;
            if (proof == null && isExplained(attempt, read, write)) {
              return;
            }
            List<Step> example =
                List.of(Step.of(read, key), Step.of(watch, key), Step.MULTI, Step.of(write, key));
            review.report(review.finding(key, FIX_EARLY, proof, INDEPENDENT, example).at(read));
          }
        });
  }

  /** Only {@link #findKeptRead} can tell whether such a read was kept, or was another call's. */
  private static boolean isOfProvokedAttempt(StaleWrite stale) {
    return stale.overwritten().isProvoked() && stale.read().guard() == Guard.ITS_KEYS;
  }

  /**
   * The provoked attempt needed a read under its watch. A retry that does the same without it has
   * kept the old answer, whatever it writes. Returns whether there is one.
   */
  private static boolean findKeptRead(Review review) {
    Attempt retry = review.attempt;
    for (Key key : retry.watched().stream().limit(Review.MAX_KEYS).toList()) {
      // Only the key's own write shows whether its read was kept. Another may be a time stamp.
      Operation write =
          retry
              .writes()
              .filter(Operation::wasQueued)
              .min(comparing(it -> !(it.writes(key) && StaleWrite.usesReads(it))))
              .orElse(null);
      Attempt aborted = review.earlierOn(key).findFirst().orElse(null);
      Operation rival = aborted == null ? null : aborted.provoked();
      Operation watch = rival == null ? null : retry.watchOn(key, rival.database());
      if (write == null
          || aborted == null
          || rival == null
          || watch == null
          || !ProvokedLoops.isRetryOf(aborted, retry)
          || !ProvokedLoops.isRepeatOf(aborted, write)) {
        continue;
      }
      Operation read =
          review.history.operationsOn(key, aborted.startedAt()).stream()
              .filter(it -> it.isRead() || it.hasHiddenKeys())
              .findFirst()
              .filter(it -> it.isBefore(rival) && aborted.first().isBefore(it))
              .filter(it -> !it.wasQueued() && Callers.seemOne(it, aborted.first()))
              .orElse(null);
      if (read != null && review.history.isComplete(key, aborted.startedAt())) {
        List<Step> example =
            List.of(
                Step.ofWatch(aborted, key),
                Step.of(read, key),
                Step.MULTI,
                Step.NIL,
                Step.of(watch, key),
                Step.MULTI,
                Step.of(write));
        Finding.Race race =
            new Finding.Race(Step.of(read, key), Step.of(rival, key), Step.of(write));
        String innocent = ProvokedLoops.isSureRepeatOf(aborted, write) ? null : LATER_CALL;
        review.report(review.finding(key, FIX_EARLY, innocent, example).with(race).at(read));
        return true;
      }
    }
    return false;
  }

  /**
   * With no harm seen, an early read says nothing if it is another caller's, or if it may only have
   * picked a member to work on, while the decision has a guarded read to rest on.
   */
  private static boolean isExplained(Attempt attempt, Operation read, Operation write) {
    return Callers.isHiddenFrom(read, write)
        || (!StaleWrite.replacesAllOf(write, read)
            && attempt
                .reads()
                .anyMatch(it -> it.guard() == Guard.ITS_KEYS && !StaleWrite.hidesValue(it)));
  }

  /** Reads up to the caller's last attempt on the key were for that, unless this repeats it. */
  private static long workBegan(Review review, Key key) {
    Attempt attempt = review.attempt;
    return review
        .earlierOn(key)
        .filter(it -> Callers.seemOne(it.first(), attempt.first()))
        .filter(
            it ->
                it.ending() != Ending.NIL
                    || !it.commands().equals(attempt.commands())
                    || (it.provoked() != null && !ProvokedLoops.isRetryOf(it, attempt)))
        .findFirst()
        .map(Attempt::endedAt)
        .orElse(review.since());
  }

  private static @Nullable Operation unguardedRead(
      Review review, Operation watch, Operation write, Key key, long since) {
    return review.history.operationsOn(key, since).stream()
        .filter(it -> Callers.seemOne(it, watch) && it.isBefore(watch) && it.sentAt() - since > 0)
        .filter(it -> it.database() == write.database())
        .takeWhile(it -> !StaleWrite.usesReads(it))
        .filter(it -> it.isRead() && it.canInform(write) && StaleWrite.mayTouch(write, it))
        .findFirst()
        .filter(read -> review.history.isComplete(key, watch.sentAt()))
        .filter(
            read ->
                review
                    .readsUnder(watch, key)
                    .filter(it -> !Callers.areOne(read, write) || !Callers.isHiddenFrom(it, write))
                    .noneMatch(it -> mayReplace(it, read, write)))
        .orElse(null);
  }

  /** Whether a read under the watch gives the write what it needs, so that the first was a look. */
  private static boolean mayReplace(Operation guarded, Operation early, Operation write) {
    return StaleWrite.mayRead(guarded, early)
        || ((!StaleWrite.hidesValue(guarded) || !StaleWrite.mayUndo(write))
            && StaleWrite.mayTouch(write, guarded));
  }

  /** A read that is queued behind the write only fetches the result. */
  static void findInsideMulti(Review review) {
    Attempt attempt = review.attempt;
    if (!attempt.ending().isOver()) {
      return;
    }
    review.forEachQueuedWrite(
        (write, key) -> {
          Operation watch = attempt.watchOn(key, write.database());
          Operation first =
              attempt.queued().stream().filter(it -> it.names(key)).findFirst().orElseThrow();
          if (watch != null
              && first.isRead()
              && !first.hasHiddenKeys()
              && write.command().isMeantToChange()
              && review.isUnread(watch, key)) {
            Step read = Step.of(first, key);
            review.report(
                key,
                FIX_LATE,
                OLD_VALUE,
                Step.ofWatch(review.attempt, key),
                Step.MULTI,
                read,
                Step.of(write, key));
          }
        });
  }
}
