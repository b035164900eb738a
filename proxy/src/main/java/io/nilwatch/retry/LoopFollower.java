package io.nilwatch.retry;

import io.nilwatch.command.Key;
import io.nilwatch.event.Conflict;
import io.nilwatch.event.Event.Count;
import io.nilwatch.event.LoopAttempt;
import io.nilwatch.event.LoopEnd.Result;
import io.nilwatch.event.RetryLoop;
import io.nilwatch.event.Withdrawal.Way;
import io.nilwatch.session.Session;
import io.nilwatch.session.TurnWait;
import io.nilwatch.session.Window;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Finds the retry loop of each attempt on one connection. */
public final class LoopFollower {
  private record Waiting(OpenLoop loop, LoopGroup group) {}

  private final RetryLoops loops;
  private final Session session;

  /** The loop whose last attempt failed here. */
  private @Nullable Waiting waiting;

  // The rest is about the current attempt, which has a window.
  private @Nullable Window window;
  private int keysOfFirstWatch;
  private @Nullable String traceparent;
  private @Nullable LoopGroup group;
  private @Nullable OpenLoop retried;
  private boolean keyChanged;

  /** Spring reads on its shared connection, and so sends nothing inside its windows. */
  private boolean windowUsed;

  public LoopFollower(RetryLoops loops, Session session) {
    this.loops = loops;
    this.session = session;
  }

  /** A new window or traceparent begins an attempt: what came before was another borrower's. */
  public void onWatch(Window live, @Nullable String echoed) {
    if (live.equals(window) && (echoed == null || echoed.equals(traceparent))) {
      return;
    }
    String parent = echoed == null ? traceparent : echoed;
    dropAttempt();
    window = live;
    keysOfFirstWatch = live.watches().size();
    traceparent = parent;
    if (!loops.isEmpty()) {
      findLoop(live, LoopAttempt.startOf(live.openedAt(), session.watches().turnWait()));
    }
    keyChanged = false;
    windowUsed = false;
  }

  private LoopIdentity identityOf(Window own, @Nullable String parent) {
    return LoopIdentity.of(
        own.keys().subList(0, keysOfFirstWatch),
        own.database(),
        session.profile().client(),
        parent);
  }

  private void findLoop(Window live, long startedAt) {
    LoopIdentity identity = identityOf(live, traceparent);
    LoopGroup found = loops.find(identity);
    if (found != null) {
      found.expire(startedAt);
    }
    Waiting own = waiting;
    if (own != null
        && !own.loop.isOverdueAt(startedAt)
        && identity.mayBeInTraceOf(own.group.identity)) {
      if (identity.hasKeysOf(own.group.identity)) {
        // Spring borrows for each attempt, so the connection may have another caller by now.
        boolean sure = windowUsed || !own.group.isCrowded() || traceparent != null;
        join(own.group, own.loop, sure, startedAt);
        return;
      }
      if ((found == null || !found.awaitsRetry()) && sharesKey(live, own.loop.last())) {
        join(own.group, own.loop, false, startedAt);
        return;
      }
    }
    detach();
    if (found != null) {
      OpenLoop other = found.loopFor(traceparent);
      boolean sure =
          traceparent == null
              ? !found.isCrowded()
              : other != null && other.last().loop().isUnder(traceparent);
      join(found, other, sure, startedAt);
    }
  }

  private static boolean sharesKey(Window live, LoopAttempt earlier) {
    return earlier.database() == live.database()
        && earlier.watched().stream().anyMatch(key -> live.watchOn(key) != null);
  }

  private void join(LoopGroup joined, @Nullable OpenLoop earlier, boolean sure, long startedAt) {
    group = joined;
    retried = earlier;
    joined.onAttemptBegan(earlier);
    if (earlier != null) {
      earlier.onRetry(startedAt);
      if (!sure) {
        earlier.endTrace(Result.UNKNOWN);
      }
    }
  }

  /** Those before the current attempt. */
  public Retries retries() {
    return retried == null ? Retries.NONE : retried.retries();
  }

  public void onKeyCommand() {
    windowUsed |= window != null;
  }

  /** Another connection has written one of the attempt's keys since its {@code WATCH}. */
  public void onKeyChanged() {
    keyChanged = true;
  }

  public void onCommit(long now) {
    if (retried == null
        && traceparent == null
        && session.watches().turnWait().length() == 0
        && (group == null || !group.needsCommit())) {
      loops.events.emit(Count.FIRST_TRY_COMMIT);
    } else if (group == null) {
      addAttempt(session.watches().all(), now).end(Result.COMMITTED);
    } else {
      group.onCommit(addAttempt(session.watches().all(), now));
    }
    endAttempt();
  }

  public void onNil(Function<LoopAttempt, CompletableFuture<Conflict>> explain, long now) {
    OpenLoop loop = addAttempt(session.watches().all(), now);
    loop.onNil(explain.apply(loop.last()));
    awaitRetry(loop, true);
  }

  /**
   * A client that withdraws has either lost a race or found nothing to do. Its loop only stays open
   * with a sign of the first.
   */
  public void onWithdrawn(Way way, long now) {
    if (window == null) {
      return;
    }
    // A compare-and-set also fails on a change from before its WATCH, which no window shows.
    boolean stale =
        way == Way.UNWATCH
            && !windowUsed
            && (keyChanged || (group != null && group.hasRecentRace(now)));
    boolean cutShort = retried != null && (way == Way.DISCONNECT || way == Way.EXECABORT);
    boolean mayRetry = keyChanged || stale || cutShort || traceparent != null;
    if (mayRetry || retried != null) {
      OpenLoop loop = addAttempt(List.of(window), now);
      loop.onWithdrawn(way, stale);
      if (mayRetry) {
        awaitRetry(loop, keyChanged);
      } else {
        loop.end(Result.WITHDRAWN);
      }
    }
    endAttempt();
  }

  /** After this no loop refers to the connection. */
  public void onClosed() {
    dropAttempt();
    detach();
  }

  void onLoopTaken() {
    waiting = null;
  }

  boolean isWaitingForTurn() {
    return session.watches().isWaiting();
  }

  private void awaitRetry(OpenLoop loop, boolean raced) {
    String parent = loop.last().loop().traceparent();
    LoopGroup home = window == null ? null : loops.open(identityOf(window, parent), session);
    endAttempt();
    if (home == null) {
      loop.end(Result.UNKNOWN);
    } else {
      waiting = new Waiting(loop, home);
      loop.connection = this;
      home.awaitRetry(loop, raced);
    }
  }

  private void detach() {
    if (waiting != null) {
      waiting.group.detach(waiting.loop);
      waiting = null;
    }
  }

  /** For an attempt whose end will not be seen. */
  private void dropAttempt() {
    if (retried != null) {
      retried.end(Result.UNKNOWN);
    }
    endAttempt();
  }

  private void endAttempt() {
    if (group != null) {
      group.onAttemptEnded();
    }
    window = null;
    traceparent = null;
    group = null;
    retried = null;
  }

  private OpenLoop addAttempt(List<Window> windows, long now) {
    long watchedAt = window == null ? now : watchedAt(window);
    TurnWait wait = session.watches().turnWait();
    LoopAttempt previous = retried != null && retried.hasOpenTrace() ? retried.last() : null;
    LoopAttempt attempt =
        new LoopAttempt(
            previous == null
                ? RetryLoop.start(traceparent, LoopAttempt.startOf(watchedAt, wait))
                : previous.loop(),
            previous == null ? 1 : previous.number() + 1,
            session.profile().client(),
            loops.server.get(),
            session.profile().database(),
            keysOf(windows),
            watchedAt,
            now,
            wait);
    if (retried == null) {
      return new OpenLoop(loops, session.watches().budget(), attempt);
    }
    retried.add(attempt);
    return retried;
  }

  private static long watchedAt(Window own) {
    return own.watches().isEmpty() ? own.openedAt() : own.watches().get(0).sentAt();
  }

  private static List<Key> keysOf(List<Window> windows) {
    return windows.size() == 1
        ? List.copyOf(windows.get(0).keys())
        : windows.stream().flatMap(each -> each.keys().stream()).distinct().toList();
  }
}
