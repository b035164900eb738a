package io.nilwatch.attribution;

import io.nilwatch.command.Key;
import io.nilwatch.session.Budget;
import io.nilwatch.session.Session;
import io.nilwatch.session.TurnWait;
import io.nilwatch.session.Watches;
import io.nilwatch.session.Window;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Links the attempts of each retry loop, and delivers their events in order. */
final class RetryLoops {

  private static final int MAX_ENTRIES = 8192;
  private static final long MAX_PAUSE = RetryLoop.MAX_PAUSE.toNanos();
  private static final long MAX_ATTEMPT = TimeUnit.MINUTES.toNanos(1);
  private static final long SWEEP = TimeUnit.MILLISECONDS.toNanos(500);
  private static final int TRACE_ID_END = 35;

  /**
   * One try, before it has a number.
   *
   * @param ownKeys the keys of its latest window, without any that an earlier borrower left
   */
  record Try(
      Session session,
      @Nullable String traceparent,
      Set<Key> ownKeys,
      List<Key> watched,
      long watchedAt,
      long endedAt,
      TurnWait turnWait) {
    /** When the client sent its first {@code WATCH}, which may have been held. */
    long startedAt() {
      return turnWait.length() > 0 && turnWait.from() - watchedAt < 0 ? turnWait.from() : watchedAt;
    }
  }

  /** A loop is found by its keys and either its connection's number or its traceparent. */
  private record Handle(Object scope, Set<Key> keys) {
    // Written out, since the generated ones go through method handles.
    @Override
    public boolean equals(Object other) {
      return other instanceof Handle that && scope.equals(that.scope) && keys.equals(that.keys);
    }

    @Override
    public int hashCode() {
      return 31 * scope.hashCode() + keys.hashCode();
    }
  }

  private static final class OpenLoop {
    Attempt last;
    Try lastTry;
    List<Handle> handles = List.of();
    long spent;
    CompletableFuture<?> delivered = CompletableFuture.completedFuture(true);

    OpenLoop(Attempt last, Try lastTry) {
      this.last = last;
      this.lastTry = lastTry;
    }
  }

  private final Map<Handle, OpenLoop> open = new HashMap<>();
  private final TransactionEvents events;
  private final ServerAccess access;
  private boolean sweeping;

  RetryLoops(TransactionEvents events, ServerAccess access) {
    this.events = events;
    this.access = access;
  }

  void onCommit(Try attempt) {
    OpenLoop loop = takeLoopOf(attempt);
    if (loop != null) {
      Attempt last = number(attempt, loop);
      deliver(loop, loop.delivered.thenRun(() -> events.onLoopCommitted(last)));
    } else if (attempt.traceparent != null || attempt.turnWait.length() > 0) {
      events.onLoopCommitted(number(attempt, null));
    } else {
      events.onFirstTryCommit();
    }
  }

  void onConflict(Try attempt, CompletableFuture<Verdict> verdict, Judge judge) {
    OpenLoop earlier = takeLoopOf(attempt);
    Attempt numbered = number(attempt, earlier);
    OpenLoop loop = earlier == null ? new OpenLoop(numbered, attempt) : earlier;
    loop.last = numbered;
    loop.lastTry = attempt;
    // The keys outlive their window: until the verdict is in, and while the loop may go on.
    Budget budget = attempt.session.watches().budget();
    long cost = Budget.costOf(attempt.watched);
    boolean affordable = budget.hasPlenty();
    budget.spend(cost);
    deliver(
        loop,
        loop.delivered
            .thenAcceptBoth(
                verdict, (previous, found) -> events.onConflict(judge.record(numbered, found)))
            .whenComplete((result, failure) -> budget.refund(cost)));
    if (open.size() >= MAX_ENTRIES || !affordable) {
      abandon(loop);
      return;
    }
    loop.handles = handles(attempt, numbered.loop().traceparent());
    for (Handle handle : loop.handles) {
      OpenLoop displaced = open.get(handle);
      if (displaced != null) {
        abandon(displaced);
      }
      open.put(handle, loop);
    }
    loop.spent = cost;
    budget.spend(cost);
    scheduleSweep();
  }

  /** Makes the conflict record. */
  @FunctionalInterface
  interface Judge {
    Conflict record(Attempt attempt, Verdict verdict);
  }

  private Attempt number(Try attempt, @Nullable OpenLoop loop) {
    return new Attempt(
        loop == null ? RetryLoop.start(attempt.traceparent, attempt.startedAt()) : loop.last.loop(),
        loop == null ? 1 : loop.last.number() + 1,
        attempt.session.profile().client(),
        access.server(),
        attempt.session.profile().database(),
        attempt.watched,
        attempt.watchedAt,
        attempt.endedAt,
        attempt.turnWait);
  }

  private static List<Handle> handles(Try attempt, @Nullable String traceparent) {
    Handle connection = new Handle(attempt.session.profile().client().id(), attempt.ownKeys);
    return traceparent == null
        ? List.of(connection)
        : List.of(new Handle(traceparent, attempt.ownKeys), connection);
  }

  private @Nullable OpenLoop takeLoopOf(Try attempt) {
    for (Handle handle : handles(attempt, attempt.traceparent)) {
      OpenLoop loop = open.get(handle);
      if (loop != null
          && attempt.startedAt() - loop.last.endedAt() <= MAX_PAUSE
          && isInTrace(attempt.traceparent, loop.last.loop())) {
        forget(loop);
        return loop;
      }
    }
    return null;
  }

  /** A client may send its traceparent once per loop, or a child span's once per attempt. */
  private static boolean isInTrace(@Nullable String traceparent, RetryLoop loop) {
    return traceparent == null
        || (loop.traceparent() != null
            && traceparent.regionMatches(0, loop.traceparent(), 0, TRACE_ID_END));
  }

  private void forget(OpenLoop loop) {
    loop.lastTry.session.watches().budget().refund(loop.spent);
    loop.spent = 0;
    for (Handle handle : loop.handles) {
      open.remove(handle, loop);
    }
    loop.handles = List.of();
  }

  private void abandon(OpenLoop loop) {
    forget(loop);
    deliver(loop, loop.delivered.thenRun(() -> events.onLoopAbandoned(loop.last)));
  }

  private void deliver(OpenLoop loop, CompletableFuture<?> delivery) {
    loop.delivered =
        delivery.handle(
            (result, failure) -> {
              if (failure != null) {
                access.fail(failure);
              }
              return true;
            });
  }

  private void scheduleSweep() {
    if (!sweeping && !open.isEmpty()) {
      sweeping = true;
      access.schedule(this::sweep, SWEEP);
    }
  }

  private void sweep() {
    sweeping = false;
    long now = access.now();
    open.values().stream()
        .distinct()
        .filter(loop -> isOver(loop, now))
        .toList()
        .forEach(this::abandon);
    scheduleSweep();
  }

  private static boolean isOver(OpenLoop loop, long now) {
    long since = now - loop.last.endedAt();
    Watches watches = loop.lastTry.session.watches();
    boolean tryingAgain = watches.isWaiting();
    for (Window window : watches.all()) {
      tryingAgain |= watches.timeBetween(loop.last.endedAt(), window.openedAt()) <= MAX_PAUSE;
    }
    return since > (tryingAgain ? MAX_ATTEMPT : MAX_PAUSE);
  }
}
