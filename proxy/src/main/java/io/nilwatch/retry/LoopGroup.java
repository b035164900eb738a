package io.nilwatch.retry;

import io.nilwatch.event.LoopEnd.Result;
import io.nilwatch.event.RetryLoop;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The open loops of one {@link LoopIdentity}. A pool hides which of them an attempt continues, so
 * failures are kept apart from loops: each attempt answers the oldest failure, and only a nil that
 * stays unanswered shows that a loop was given up.
 *
 * <p>A loop stays with its connection even when another has answered its failure, since its client
 * may only be pausing. A commit is held back for each such loop, to take its attempts if it never
 * returns.
 */
final class LoopGroup {
  final LoopIdentity identity;

  /** The loops that wait for a retry, oldest first. */
  private final Set<OpenLoop> waiting = new LinkedHashSet<>(2);

  /** Those of them whose connection has closed or gone on to other work. */
  private final Set<OpenLoop> detached = new LinkedHashSet<>(2);

  // When the unanswered failures were. There are never more than loops that wait.
  private final ArrayDeque<Long> nils = new ArrayDeque<>(1);
  private final ArrayDeque<Long> withdrawals = new ArrayDeque<>(1);

  private final ArrayDeque<OpenLoop> heldCommits = new ArrayDeque<>(1);

  /** The attempts of loops that went on as others that have not committed yet. */
  private int unclaimed;

  private int running;
  private boolean crowded;

  /** When a key last changed inside a window. */
  private @Nullable Long racedAt;

  LoopGroup(LoopIdentity identity) {
    this.identity = identity;
  }

  /** Whether several loops have been open at once. */
  boolean isCrowded() {
    return crowded;
  }

  boolean hasRecentRace(long now) {
    return racedAt != null && now - racedAt <= RetryLoop.MAX_PAUSE;
  }

  boolean awaitsRetry() {
    return !nils.isEmpty() || !withdrawals.isEmpty();
  }

  boolean isOver(long now) {
    return running == 0 && waiting.isEmpty() && !hasRecentRace(now);
  }

  /** How many loops wait although their failures have been answered. */
  private int answered() {
    return waiting.size() - nils.size() - withdrawals.size();
  }

  /** The loop that an attempt takes over when its own connection has none, if any. */
  @Nullable OpenLoop loopFor(@Nullable String traceparent) {
    if (!awaitsRetry()) {
      return null;
    }
    OpenLoop oldest = waiting.iterator().next();
    if (identity.isNamed() || oldest.last().loop().isUnder(traceparent)) {
      return oldest;
    }
    return detached.isEmpty() ? null : detached.iterator().next();
  }

  /** Each call needs one of {@link #onAttemptEnded}. */
  void onAttemptBegan(@Nullable OpenLoop retried) {
    if (retried != null) {
      remove(retried);
    }
    // Nils first, so that doubt never leaves one over.
    (nils.isEmpty() ? withdrawals : nils).poll();
    running++;
    crowded |= running + waiting.size() > 1;
    releaseCommits();
  }

  void onAttemptEnded() {
    running--;
  }

  void onRace(long time) {
    racedAt = time;
  }

  void awaitRetry(OpenLoop loop) {
    Long failedAt = loop.last().endedAt();
    waiting.add(loop);
    (loop.gotNil() ? nils : withdrawals).add(failedAt);

    crowded |= running + waiting.size() > 1;
  }

  void detach(OpenLoop loop) {
    loop.connection = null;
    detached.add(loop);
  }

  /** Whether the next commit may turn out to be another loop's. */
  boolean needsCommit() {
    return unclaimed > 0 || heldCommits.size() < answered();
  }

  void onCommit(OpenLoop loop) {
    loop.inherited += unclaimed;
    unclaimed = 0;
    heldCommits.add(loop);
    releaseCommits();
  }

  private void releaseCommits() {
    while (heldCommits.size() > Math.max(0, answered())) {
      heldCommits.remove().end(Result.COMMITTED);
    }
  }

  /** Ends the loops that an attempt which starts at this time is too late to continue. */
  void expire(long time) {
    while (!waiting.isEmpty()) {
      OpenLoop loop = waiting.iterator().next();
      if (!loop.isOverdueAt(time)
          || (loop.connection != null && loop.connection.isWaitingForTurn())) {
        return;
      }
      if (answered() > 0) {
        handOn(loop);
      } else if (loop.gotNil() && pollOverdue(nils, time)) {
        loop.end(Result.ABANDONED);
      } else if (pollOverdue(withdrawals, time) || pollOverdue(nils, time)) {
        loop.end(loop.gotNil() ? Result.UNKNOWN : Result.WITHDRAWN);
      } else {
        return;
      }
      remove(loop);
    }
  }

  private void handOn(OpenLoop loop) {
    OpenLoop commit = heldCommits.poll();
    loop.onRetry(commit == null ? loop.last().endedAt() : commit.last().loop().startedAt());
    int attempts = loop.end(Result.UNKNOWN);
    if (commit == null) {
      unclaimed += attempts;
    } else {
      commit.inherited += attempts;
      commit.end(Result.COMMITTED);
    }
  }

  private static boolean pollOverdue(ArrayDeque<Long> failures, long time) {
    return !failures.isEmpty()
        && time - failures.element() > RetryLoop.MAX_PAUSE
        && failures.poll() != null;
  }

  private void remove(OpenLoop loop) {
    waiting.remove(loop);
    detached.remove(loop);
    if (loop.connection != null) {
      loop.connection.onLoopTaken();
      loop.connection = null;
    }
  }
}
