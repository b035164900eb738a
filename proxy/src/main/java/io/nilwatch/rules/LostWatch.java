package io.nilwatch.rules;

import io.nilwatch.command.Key;
import io.nilwatch.command.Kind;
import io.nilwatch.history.Attempt;
import io.nilwatch.history.Attempt.Ending;
import io.nilwatch.history.Operation;
import io.nilwatch.history.Operation.Guard;
import io.nilwatch.rules.Finding.Step;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A transaction writes a key unguarded while the {@code WATCH} that was meant for it is elsewhere:
 * used up by an earlier {@code EXEC}, gone with a closed connection, or on another connection of
 * the pool. Unrelated callers look the same, unless the connection is seen to have had two at once.
 */
public final class LostWatch {
  public static final String AFTER_DISCONNECT =
      "A watch ends with its connection. Start the attempt again from WATCH after a reconnect, and"
          + " turn off the client's resending of commands for transactions.";
  public static final String UNRELATED =
      "The transaction may have nothing to do with that WATCH, and need no guard.";
  private static final String OWN_CONNECTION =
      "Hold one connection, shared with no other caller, from WATCH to EXEC.";
  private static final String USED_UP =
      "EXEC ends a watch, so each transaction needs its own WATCH and reads. " + OWN_CONNECTION;
  private static final String ENDED =
      "Write inside MULTI while the watch stands: any EXEC or UNWATCH on its connection ends it. "
          + OWN_CONNECTION;
  private static final String READ_IN_MULTI =
      "EXEC ends a watch, even after a transaction that only reads. Do not read inside MULTI: read"
          + " after WATCH, and queue only the writes.";

  private LostWatch() {}

  static void find(Review review) {
    if (review.attempt.ending().isOver()) {
      review.forEachQueuedWrite((write, key) -> findBefore(review, write, key));
    }
    findStrayWrite(review);
  }

  /** The caller's attempt whose watch on the key this transaction comes too late for. */
  static @Nullable Attempt usedUpBy(Review review, Operation write, Key key) {
    List<Attempt> own =
        review
            .earlierOn(key)
            .filter(it -> Callers.seemOne(it.first(), write) || isShared(it, write))
            .toList();
    for (int between = 0; between < own.size(); between++) {
      Attempt earlier = own.get(between);
      if (earlier.watchOn(key, write.database()) != null) {
        return earlier.wasExecuted() && between < callersOf(earlier, key) ? earlier : null;
      }
    }
    return null;
  }

  /** With no pool between them, two callers use up each other's watches. */
  private static boolean isShared(Attempt earlier, Operation write) {
    return earlier.isBy(write.client()) && write.note().lease() == 0;
  }

  private static void findBefore(Review review, Operation write, Key key) {
    if (review.attempt.watchOn(key, write.database()) != null) {
      return;
    }
    Attempt earlier = review.attempt.isGuarded() ? null : usedUpBy(review, write, key);
    if (earlier == null) {
      findDisconnect(review, write, key);
    } else if (RetryWithoutWatch.abortedBefore(review, write, key) == null) {
      judgeUsedUp(review, earlier, write, key);
    }
  }

  private static void judgeUsedUp(Review review, Attempt earlier, Operation write, Key key) {
    boolean committed = earlier.ending() == Ending.COMMITTED;
    boolean wroteIt = earlier.keysQueuedForWriting().anyMatch(key::equals);
    boolean overtaken = wroteIt && committed && isOvertaken(earlier, key);
    boolean twice = callersOf(earlier, key) > 1;
    StaleWrite stale = StaleWrite.find(review, write, key, twice || overtaken);
    // Otherwise the watch has done its work, and this is the connection's next piece of work.
    boolean wasted = committed && (!wroteIt || stale != null);
    if (!twice && !overtaken && !wasted && (stale == null || !stale.known())) {
      return;
    }
    // One caller may watch a key twice all the same, but two would each have read it.
    boolean sameCode =
        twice
            && earlier.reads().filter(read -> read.names(key)).count() > 1
            && review.attempt.commands().equals(earlier.commands());
    boolean proven =
        stale != null
            && (stale.isOneWork(review, key)
                || ((sameCode || overtaken)
                    && (!committed || stale.overwritten().isBy(write.client()))));
    Operation first = BrokenMulti.firstWithKey(earlier.queued());
    boolean readOnly = !wroteIt && earlier.queued().stream().anyMatch(it -> it.names(key));
    List<Step> example =
        List.of(
            Step.ofWatch(earlier, key),
            Step.MULTI,
            first == null ? Step.remark("no key") : Step.of(first),
            committed ? Step.EXEC : Step.NIL,
            Step.MULTI,
            Step.of(write, key));
    String fix = readOnly ? READ_IN_MULTI : USED_UP;
    review.report(review.finding(key, fix, proven ? stale : null, UNRELATED, example));
  }

  /** The watch that the write's caller sent for it, as far as an agent shows. */
  static @Nullable Operation ownWatchOf(Review review, StaleWrite stale, Key key) {
    return review.history.operationsOn(key, review.since()).stream()
        .filter(it -> it.isBefore(stale.read()) && Callers.areOne(it, stale.write()))
        .findFirst()
        .filter(it -> it.is(Kind.WATCH))
        .orElse(null);
  }

  /** For a stale write whose own watch had ended, or was on another connection. */
  static Finding ofStale(Review review, Operation watch, StaleWrite stale, Key key) {
    Operation write = stale.write();
    List<Step> example =
        List.of(
            Step.of(watch, key), Step.of(stale.read(), key), Step.of(write, key), stale.remark());
    String innocent = stale.isOneWork(review, key) ? null : MissingWatch.NEXT_JOB;
    return new Finding(Rule.LOST_WATCH, key, write.client(), example, ENDED, innocent, false)
        .with(stale.race(key));
  }

  /** One caller has no need to watch a key twice. */
  static long callersOf(Attempt attempt, Key key) {
    return attempt.watches().filter(watch -> watch.names(key)).count();
  }

  /** Whether the transaction went out behind a read that it cannot have waited for. */
  private static boolean isOvertaken(Attempt attempt, Key key) {
    Operation last = attempt.queued().get(attempt.queued().size() - 1);
    return attempt.watches().allMatch(watch -> watch.canInform(last))
        && attempt.reads().anyMatch(it -> it.names(key) && it.answeredAt() - last.sentAt() > 0);
  }

  private static void findDisconnect(Review review, Operation write, Key key) {
    Attempt last = review.earlierOn(key).findFirst().orElse(null);
    Operation watch = last == null ? null : last.watchOn(key, write.database());
    if (last == null
        || watch == null
        || last.ending() != Ending.CLOSED
        || Callers.areTwo(watch, write)
        || review.attempt.startedAt() - last.endedAt() < 0) {
      return;
    }
    // With nothing read, there is nothing that the write could have taken from the old connection.
    if (review.history.operationsOn(key, watch.sentAt()).stream()
        .anyMatch(it -> it.isRead() && it.sentAt() - last.endedAt() < 0)) {
      StaleWrite stale = StaleWrite.find(review, write, key);
      StaleWrite proof = stale != null && stale.isOneWork(review, key) ? stale : null;
      List<Step> example = afterDisconnect(Step.of(watch, key), Step.of(write, key));
      review.report(review.finding(key, AFTER_DISCONNECT, proof, UNRELATED, example));
    }
  }

  public static List<Step> afterDisconnect(Step watch, Step write) {
    Step closes = Step.remark("the connection closes; then on another");
    return List.of(watch, closes, Step.MULTI, write);
  }

  /** This is an ordinary conflict if the window goes on to a transaction of its own. */
  private static void findStrayWrite(Review review) {
    Attempt attempt = review.attempt;
    boolean left =
        attempt.ending() == Ending.LINGERING
            || (attempt.ending() == Ending.CLOSED && !attempt.lingered());
    if (!left && !(attempt.wasExecuted() && runsUnderAnothersWatch(review))) {
      return;
    }
    for (Key key : attempt.watched().stream().limit(Review.MAX_KEYS).toList()) {
      for (Operation write : review.history.operationsOn(key, attempt.startedAt())) {
        Operation watch = attempt.watchOn(key, write.database());
        if (watch != null
            && write.wasQueued()
            && write.writes(key)
            && write.guard() != Guard.ITS_KEYS
            && !write.isBy(attempt.client())
            && !Callers.areTwo(watch, write)
            && watch.isBefore(write)) {
          List<Step> example =
              List.of(
                  Step.of(watch, key),
                  Step.remark("that connection sends no transaction on it; on another"),
                  Step.MULTI,
                  Step.of(write, key));
          String fix = "A watch guards only its own connection. " + OWN_CONNECTION;
          review.report(
              new Finding(review.rule, key, write.client(), example, fix, UNRELATED, false));
          return;
        }
      }
    }
  }

  /**
   * In a pool that lends a connection for each command, a transaction has nothing to do with the
   * watch that it runs under, and its own is on another connection.
   */
  private static boolean runsUnderAnothersWatch(Review review) {
    Attempt attempt = review.attempt;
    return attempt.isGuarded()
        && attempt.reads().noneMatch(read -> read.guard() == Guard.ITS_KEYS)
        && attempt.watched().stream().noneMatch(attempt::queues)
        && attempt
            .keysQueuedForWriting()
            .limit(Review.MAX_KEYS)
            .anyMatch(key -> isWatchedElsewhere(review, key));
  }

  private static boolean isWatchedElsewhere(Review review, Key key) {
    return review.history.operationsOn(key, review.since()).stream()
        .filter(watch -> watch.is(Kind.WATCH) && !watch.isBy(review.attempt.client()))
        .anyMatch(
            watch ->
                review
                    .earlierOn(key)
                    .noneMatch(
                        it -> it.isBy(watch.client()) && it.endedAt() - watch.sentAt() >= 0));
  }
}
