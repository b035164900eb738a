package io.nilwatch.retry;

import io.nilwatch.event.Conflict;
import io.nilwatch.event.Event;
import io.nilwatch.event.LoopAttempt;
import io.nilwatch.event.LoopEnd;
import io.nilwatch.event.RetryLoop;
import io.nilwatch.event.Withdrawal;
import io.nilwatch.event.Withdrawal.Way;
import io.nilwatch.session.Budget;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A retry loop that has not ended. It reports its events in order, although a conflict must wait
 * for its verdict.
 */
final class OpenLoop {
  private static final CompletableFuture<?> DONE = CompletableFuture.completedFuture(true);

  private static final long PAUSE_IN_TRACE = TimeUnit.SECONDS.toNanos(10);
  private static final long LONGEST_PAUSE = TimeUnit.MINUTES.toNanos(2);

  private final RetryLoops loops;
  private final Budget budget;
  private LoopAttempt last;
  private boolean gotNil;
  private Retries retries = Retries.NONE;
  private long wasted;
  private long spent;
  private boolean traceEnded;
  private long patience = RetryLoop.MAX_PAUSE;

  /** Done once every event so far has been reported. */
  private CompletableFuture<?> reported = DONE;

  /** Attempts outside its trace that count towards its commit. */
  int inherited;

  /** While it waits, the connection of its last attempt, until that closes or moves on. */
  @Nullable LoopFollower connection;

  OpenLoop(RetryLoops loops, Budget budget, LoopAttempt first) {
    this.loops = loops;
    this.budget = budget;
    last = first;
    add(first);
  }

  void add(LoopAttempt attempt) {
    last = attempt;
    gotNil = false;
    traceEnded = false;
    patience = RetryLoop.MAX_PAUSE;
    long cost = Budget.costOf(attempt.watched()) + Budget.costOf(attempt.client());
    budget.spend(cost - spent);
    spent = cost;
  }

  LoopAttempt last() {
    return last;
  }

  boolean gotNil() {
    return gotNil;
  }

  /** Whether its next attempt belongs in the trace of the last. */
  boolean hasOpenTrace() {
    return !traceEnded;
  }

  Retries retries() {
    return retries;
  }

  /** For a loop that no other request can be taken for. A backoff grows as its loop goes on. */
  void waitLonger() {
    long age = last.endedAt() - last.loop().startedAt();
    patience = Math.min(PAUSE_IN_TRACE + 2 * age, LONGEST_PAUSE);
  }

  boolean isOverdueAt(long time) {
    return time - last.endedAt() > patience;
  }

  /** Only a retry shows that a withdrawn attempt was wasted. */
  void onRetry(long startedAt) {
    long pause = Math.max(0, Math.min(startedAt - last.endedAt(), patience));
    wasted += pause + (gotNil ? 0 : last.length());
    retries = gotNil ? retries.afterNil(pause) : Retries.NONE;
  }

  void onNil(CompletableFuture<Conflict> conflict) {
    gotNil = true;
    wasted += last.length();
    report(conflict);
  }

  void onWithdrawn(Way way, boolean stale) {
    report(CompletableFuture.completedFuture(new Withdrawal(last, way, stale)));
  }

  /** An attempt that is only guessed to be its retry carries on its count, in a new trace. */
  void endTrace(LoopEnd.Result result) {
    if (!traceEnded) {
      traceEnded = true;
      inherited += last.number();
      report(CompletableFuture.completedFuture(new LoopEnd(last, result, inherited, wasted)));
      wasted = 0;
    }
  }

  /** Returns how many attempts it has made. */
  int end(LoopEnd.Result result) {
    endTrace(result);
    budget.refund(spent);
    spent = 0;
    return inherited;
  }

  private void report(CompletableFuture<? extends Event> event) {
    // The event keeps its attempt's keys for longer than the loop may.
    long cost = spent;
    budget.spend(cost);
    reported =
        reported
            .thenCompose(earlier -> event.thenAccept(loops.events::emit))
            .handle(
                (done, bug) -> {
                  budget.refund(cost);
                  if (bug != null) {
                    loops.events.onBug(bug);
                  }
                  return true;
                });
  }
}
