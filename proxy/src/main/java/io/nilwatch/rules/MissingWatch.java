package io.nilwatch.rules;

import io.nilwatch.command.Key;
import io.nilwatch.history.Attempt;
import io.nilwatch.history.Attempt.Ending;
import io.nilwatch.history.Details;
import io.nilwatch.history.Operation;
import io.nilwatch.history.Operation.Guard;
import io.nilwatch.note.Site;
import io.nilwatch.rules.Finding.Step;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A read, a change and a write back, with no {@code WATCH}, over another caller's write. */
final class MissingWatch {
  private static final String FIX =
      "Send WATCH before the read, write inside MULTI, and start again on nil. MULTI alone does not"
          + " guard what was read before it. Or use one atomic command or a script.";
  private static final String OTHER_CALLERS =
      "The read and the write may be those of different callers of a pool, or the last writer may"
          + " be meant to win.";

  static final String NEXT_JOB =
      "With no trace, the thread may have read for one job and written for the next.";

  private static final String OTHER_FIELDS =
      "The fields that are written may not depend on the read, and the last writer may be meant to"
          + " win, as with a time stamp.";

  private static final String REFRESH =
      "The value is written with an expiry, so it may be a cache entry that is made afresh, and not"
          + " from what was read.";

  private static final String ONE_CALL =
      "Both may come from one call, such as a map's put, that reads only to return the old value.";

  private MissingWatch() {}

  static void find(Review review) {
    Attempt attempt = review.attempt;
    if (attempt.ending() == Ending.LONE_WRITE) {
      Operation write = attempt.before().get(0);
      write.written().stream().limit(Review.MAX_KEYS).forEach(key -> judge(review, write, key));
    } else if (attempt.ending() == Ending.COMMITTED
        && (!attempt.isGuarded() || attempt.first().note().caller() != null)) {
      review.forEachQueuedWrite((write, key) -> judge(review, write, key));
    }
  }

  private static void judge(Review review, Operation write, Key key) {
    // To add loses nothing, and to empty a cache or fill it after a miss is no update.
    if (!StaleWrite.replaces(write) || write.is("DEL", "UNLINK")) {
      return;
    }
    StaleWrite stale = StaleWrite.find(review, write, key);
    if (stale == null) {
      stale = StaleWrite.findAcrossLayers(review, write, key);
    }
    if (stale == null
        || stale.read().missed()
        || StaleWrite.hidesValue(stale.read())
        || review.attempt.watchOn(key, write.database()) != null
        || !matters(review, stale, key)
        || (write.wasQueued() && LostWatch.usedUpBy(review, write, key) != null)) {
      return;
    }
    Operation watch = stale.known() ? LostWatch.ownWatchOf(review, stale, key) : null;
    if (watch != null) {
      if (review.policy.action(Rule.LOST_WATCH) != Action.IGNORE) {
        review.report(LostWatch.ofStale(review, watch, stale, key));
      }
      return;
    }
    List<Step> example = new ArrayList<>(List.of(Step.of(stale.read(), key)));
    if (write.wasQueued()) {
      example.add(Step.MULTI);
    }
    example.addAll(List.of(Step.of(write, key), stale.remark()));
    String innocent = innocentReading(review, stale, key);
    review.report(review.finding(key, FIX, innocent, example).with(stale.race(key)));
  }

  /** An agent shows who the caller is, but not that what it wrote came from what it read. */
  private static @Nullable String innocentReading(Review review, StaleWrite stale, Key key) {
    Operation read = stale.read();
    Operation write = stale.write();
    boolean provokedRetry =
        stale.overwritten().isProvoked()
            && abortedWith(review, read, key)
                .filter(aborted -> ProvokedLoops.isSureRepeatOf(aborted, write))
                .isPresent();
    if (!provokedRetry && !stale.isOneWork(review, key)) {
      return stale.known() ? NEXT_JOB : OTHER_CALLERS;
    }
    if (read.guard() == Guard.ITS_KEYS) {
      return null;
    }
    if (setsExpiry(write)) {
      return REFRESH;
    }
    if (!StaleWrite.replacesAllOf(write, read)) {
      return OTHER_FIELDS;
    }
    Site line = write.note().site();
    boolean codeBetween =
        line != null && read.note().site() != null && !line.equals(read.note().site());
    // For the old value of a string, one call would send GETSET. A field has no such command.
    return codeBetween || write.wasQueued() || read.is("GET") ? null : ONE_CALL;
  }

  private static boolean setsExpiry(Operation write) {
    Details details = write.details();
    return write.is("SETEX", "PSETEX") || (write.is("SET") && details != null && details.setsTtl());
  }

  private static Optional<Attempt> abortedWith(Review review, Operation read, Key key) {
    return review
        .earlierOn(key)
        .filter(it -> it.ending() == Ending.NIL && it.before().contains(read))
        .findFirst();
  }

  private static boolean matters(Review review, StaleWrite stale, Key key) {
    Attempt aborted = abortedWith(review, stale.read(), key).orElse(null);
    // The nil has told that caller of the change, so only a repeat of its write rests on the read.
    if (aborted != null) {
      return ProvokedLoops.isRepeatOf(aborted, stale.write());
    }
    // A provoked nil tests one loop, and no other code that happens to use its key.
    if (stale.overwritten().isProvoked()) {
      return false;
    }
    return stale.known()
        || (!review.attempt.isGuarded()
            && stale.read().guard() != Guard.ITS_KEYS
            && stale.rivalReadItToo(review, key));
  }
}
