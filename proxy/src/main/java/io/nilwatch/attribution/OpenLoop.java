package io.nilwatch.attribution;

import io.nilwatch.session.Budget;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The attempts that are known to be one loop's. Tells their events in order. */
final class OpenLoop {
  private static final long MAX_PAUSE = RetryLoop.MAX_PAUSE.toNanos();

  private final RetryLoops loops;
  private final Budget budget;
  private Attempt last;
  private boolean gotNil;
  private long wasted;
  private long spent;

  /** Done once the latest conflict has its verdict, and every event so far has been told. */
  private @Nullable CompletableFuture<?> told;

  /** Attempts of other loops that count towards this one's commit. */
  int inherited;

  /** Those before its last attempt. */
  Retries retries = Retries.NONE;

  /** While it waits for a retry. */
  @Nullable LoopGroup group;

  /** While it waits, the connection of its last attempt, until that closes or moves on. */
  @Nullable LoopFollower connection;

  OpenLoop(RetryLoops loops, Budget budget, Attempt first) {
    this.loops = loops;
    this.budget = budget;
    last = first;
    add(first);
  }

  void add(Attempt attempt) {
    last = attempt;
    gotNil = false;
    long cost = Budget.costOf(attempt.watched()) + LoopIdentity.costOf(attempt.client());
    budget.spend(cost - spent);
    spent = cost;
  }

  Attempt last() {
    return last;
  }

  boolean gotNil() {
    return gotNil;
  }

  int attempts() {
    return inherited + last.number();
  }

  boolean isOverdueAt(long time) {
    return time - last.endedAt() > MAX_PAUSE;
  }

  /** Only a retry shows that a withdrawn attempt was wasted. */
  void onRetry(long startedAt) {
    long pause = Math.max(0, Math.min(startedAt - last.endedAt(), MAX_PAUSE));
    wasted += pause + (gotNil ? 0 : last.length());
  }

  void onNil(CompletableFuture<Verdict> verdict, Function<Verdict, Conflict> record) {
    gotNil = true;
    wasted += last.length();
    Runnable event = () -> loops.events.onConflict(record.apply(verdict.join()));
    if (!verdict.isDone()) {
      told = told == null || told.isDone() ? verdict : CompletableFuture.allOf(told, verdict);
    }
    tell(event);
  }

  void onWithdrawn(Withdrawal withdrawal) {
    tell(() -> loops.events.onWithdrawal(withdrawal));
  }

  void end(LoopEnd.Result result) {
    LoopEnd end = new LoopEnd(last, result, attempts(), wasted);
    tell(() -> loops.events.onLoopEnded(end));
    budget.refund(spent);
    spent = 0;
  }

  private void tell(Runnable event) {
    if (told == null || told.isDone()) {
      told = null;
      run(event);
      return;
    }
    // The event keeps its attempt's keys for longer than the loop may.
    long cost = spent;
    budget.spend(cost);
    told =
        told.handle(
            (result, failure) -> {
              budget.refund(cost);
              run(event);
              return true;
            });
  }

  private void run(Runnable event) {
    try {
      event.run();
    } catch (RuntimeException bug) {
      loops.access.fail(bug);
    }
  }
}
