package io.nilwatch.rules;

import io.nilwatch.command.Key;
import io.nilwatch.command.KeyPart;
import io.nilwatch.command.Kind;
import io.nilwatch.history.Attempt;
import io.nilwatch.history.Attempt.Ending;
import io.nilwatch.history.Operation;
import io.nilwatch.history.Operation.Guard;
import io.nilwatch.rules.Finding.Step;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** {@code MULTI} and {@code EXEC} do not enclose the commands that they were meant for. */
public final class BrokenMulti {
  public static final String FIX_ABANDONED =
      "End the block on every path: send DISCARD on an early return or an exception, before the"
          + " connection goes back to its pool.";
  public static final String SLOW_CLIENT =
      "The client may only have been slow to queue its commands, and have gone on to EXEC.";
  private static final String FIX_NO_MULTI =
      "Hold one connection from MULTI to EXEC (in Spring, use a SessionCallback), and turn off the"
          + " client's resending of commands for transactions. Writes sent before this EXEC have"
          + " already run.";
  private static final String FIX_NESTED =
      "Give each transaction a connection of its own, and end it with EXEC or DISCARD on every path.";
  private static final String FIX_REFUSED =
      "Let this user run MULTI and EXEC, or stop when MULTI is refused: commands behind it run at"
          + " once.";
  private static final String FIX_EARLY =
      "Send MULTI after the reads and before the writes. After WATCH, a redis-py pipeline runs each"
          + " command at once until multi() is called.";
  private static final String FIX_DISCARD =
      "Outside MULTI, end a watch with UNWATCH: DISCARD is an error there, and leaves it in place.";
  private static final String FIX_UNWATCH =
      "A queued UNWATCH does nothing, because EXEC tests the watch first. Send it before MULTI.";
  private static final String STOPPED = "The client may have stopped at the error.";
  private static final String NO_GUARD_NEEDED =
      "The write may need no guard, and the transaction may be there only to test the watch.";
  private static final String PRECAUTION =
      "The command may be only a precaution, and the watch may still be wanted.";

  private BrokenMulti() {}

  static void findAbandoned(Review review) {
    Attempt attempt = review.attempt;
    Operation multi = attempt.multi();
    boolean handedOver =
        multi != null
            && attempt.queued().stream().anyMatch(it -> it.note().isOfOtherLease(multi.note()));
    if (multi != null && (handedOver || attempt.ending() == Ending.STILL_IN_MULTI)) {
      Operation first = firstWithKey(attempt.queued());
      Operation named = first == null ? firstWithKey(attempt.before()) : first;
      Step pause = Step.remark("then no EXEC or DISCARD");
      List<Step> example =
          first == null ? List.of(Step.MULTI, pause) : List.of(Step.MULTI, Step.of(first), pause);
      String innocent = handedOver ? null : SLOW_CLIENT;
      review.report(review.finding(keyOf(named), FIX_ABANDONED, innocent, example).at(multi));
    }
  }

  static void find(Review review) {
    Attempt attempt = review.attempt;
    findDiscardOutside(review);
    if (!attempt.ending().isOver()) {
      return;
    }
    if (!findRefusedMulti(review) && attempt.ending() == Ending.NO_MULTI) {
      findExecOutside(review);
    }
    Operation first = firstWithKey(attempt.queued());
    if (attempt.queued().stream().anyMatch(it -> it.is(Kind.MULTI))) {
      review.report(keyOf(first), FIX_NESTED, null, Step.MULTI, stepOf(first), Step.MULTI);
    }
    if (attempt.isGuarded() && attempt.wasExecuted()) {
      findQueuedUnwatch(review);
      findEarlyWrites(review);
    }
  }

  /** A server that is refusing everything refuses the writes too. Returns whether there was one. */
  private static boolean findRefusedMulti(Review review) {
    List<Operation> rest =
        review.attempt.before().stream()
            .dropWhile(it -> !it.is(Kind.MULTI) || !it.failed())
            .toList();
    if (rest.isEmpty()) {
      return false;
    }
    String code = ErrorCode.of(rest.get(0).error());
    Operation write =
        rest.stream()
            .skip(1)
            .takeWhile(it -> it.is(Kind.PLAIN))
            .filter(it -> !it.written().isEmpty() && !it.failed())
            .findFirst()
            .orElse(null);
    Step error = Step.remark("Redis answers " + code);
    boolean aboutMulti = code.equals("NOPERM") || code.equals(ErrorCode.GENERIC);
    if (write != null && (aboutMulti || review.attempt.ending() == Ending.NO_MULTI)) {
      review.report(
          keyOf(write),
          FIX_REFUSED,
          null,
          Step.MULTI,
          error,
          Step.of(write),
          Step.remark("not queued"));
    } else if (aboutMulti) {
      review.report(null, FIX_REFUSED, STOPPED, Step.MULTI, error);
    }
    return true;
  }

  private static void findExecOutside(Review review) {
    Attempt attempt = review.attempt;
    Operation exec = attempt.before().get(attempt.before().size() - 1);
    if (!exec.error().startsWith("ERR EXEC without") || followsNestedMulti(review)) {
      return;
    }
    Operation write =
        Stream.concat(
                attempt.before().stream(),
                review.history.latestBy(attempt.client(), review.since(), Operation.class))
            .filter(it -> !it.written().isEmpty() && !it.wasQueued())
            .findFirst()
            .orElse(null);
    Step remark = Step.remark("no MULTI is open on this connection");
    List<Step> example =
        write == null ? List.of(Step.EXEC, remark) : List.of(Step.of(write), Step.EXEC, remark);
    review.report(keyOf(write), FIX_NO_MULTI, null, example);
  }

  /** The second of two callers on one connection has been reported already. */
  private static boolean followsNestedMulti(Review review) {
    return review
        .history
        .latestBy(review.attempt.client(), review.since(), Attempt.class)
        .findFirst()
        .filter(last -> last.queued().stream().anyMatch(it -> it.is(Kind.MULTI)))
        .isPresent();
  }

  /** Pools send {@code DISCARD} to be safe, so one counts only if a watch outlives it. */
  private static void findDiscardOutside(Review review) {
    Attempt attempt = review.attempt;
    Operation watch = attempt.watches().findFirst().orElse(null);
    boolean outlived =
        attempt.ending() == Ending.LINGERING
            || (attempt.ending().isOver() && attempt.multi() != null && !attempt.lingered());
    if (outlived
        && watch != null
        && attempt.before().stream()
            .anyMatch(it -> watch.isBefore(it) && it.error().startsWith("ERR DISCARD without"))) {
      Step remark = Step.remark("no MULTI is open, so the watch stays");
      review.report(
          keyOf(watch), FIX_DISCARD, PRECAUTION, Step.of(watch), Step.of("DISCARD", null), remark);
    }
  }

  private static void findQueuedUnwatch(Review review) {
    Attempt attempt = review.attempt;
    if (attempt.queued().stream().anyMatch(it -> it.is(Kind.UNWATCH))) {
      Operation watch = attempt.watches().findFirst().orElseThrow();
      boolean nil = attempt.ending() == Ending.NIL;
      // Where the transaction names a watched key, the nil may be just what the client wants.
      boolean harmed = nil && attempt.watched().stream().noneMatch(attempt::queues);
      Step end = nil ? Step.NIL : Step.EXEC;
      review.report(
          keyOf(watch),
          FIX_UNWATCH,
          harmed ? null : PRECAUTION,
          Step.of(watch),
          Step.MULTI,
          Step.of("UNWATCH", null),
          end);
    }
  }

  /** Read-only code also counts, logs or takes a lock before its empty transaction. */
  private static void findEarlyWrites(Review review) {
    Attempt attempt = review.attempt;
    List<Operation> writes =
        attempt.before().stream()
            .filter(
                it -> it.command().isMeantToChange() && !it.failed() && it.guard() != Guard.NONE)
            .filter(it -> attempt.endedAt() - it.sentAt() <= History.RECENT)
            .toList();
    if (writes.isEmpty()
        || attempt.cutShort()
        || attempt.queued().stream().anyMatch(it -> !it.keys().isEmpty() || it.hasHiddenKeys())
        || writes.stream().anyMatch(it -> it.guard() == Guard.ITS_KEYS)) {
      return;
    }
    Operation first =
        writes.stream()
            .filter(it -> !StaleWrite.adds(it) && it.command().part() != KeyPart.EXPIRY)
            .findFirst()
            .orElse(writes.get(0));
    Key key = keyOf(first);
    review.report(
        key,
        FIX_EARLY,
        NO_GUARD_NEEDED,
        Step.of(attempt.watches().findFirst().orElseThrow()),
        Step.of(first, key),
        Step.MULTI,
        stepOf(attempt.queued().isEmpty() ? null : attempt.queued().get(0)),
        Step.EXEC);
  }

  static @Nullable Operation firstWithKey(List<Operation> operations) {
    return operations.stream().filter(it -> !it.keys().isEmpty()).findFirst().orElse(null);
  }

  private static @Nullable Key keyOf(@Nullable Operation operation) {
    return operation == null ? null : operation.firstKey();
  }

  private static Step stepOf(@Nullable Operation queued) {
    return queued == null ? Step.remark("nothing is queued") : Step.of(queued);
  }
}
