package io.nilwatch.attribution;

import io.nilwatch.attribution.LoopEnd.Result;
import io.nilwatch.attribution.Withdrawal.Way;
import io.nilwatch.command.Key;
import io.nilwatch.session.Session;
import io.nilwatch.session.Watch;
import io.nilwatch.session.Window;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * Finds the retry loop of each attempt on one connection. Where the link is a guess, the attempt
 * takes over the earlier loop's count, but not its trace.
 */
public final class LoopFollower {
  private final RetryLoops loops;
  private final Session session;
  private final LoopIdentity identity;

  /** The loop whose last attempt failed here. */
  private @Nullable OpenLoop waiting;

  // The rest is about the current attempt, which has a window.
  private @Nullable Window window;
  private @Nullable LoopGroup group;
  private @Nullable OpenLoop continued;
  private int inherited;
  private Retries retries = Retries.NONE;
  private boolean keyChanged;

  /** Spring reads on its shared connection, and so sends nothing inside its windows. */
  private boolean windowUsed;

  LoopFollower(RetryLoops loops, Session session) {
    this.loops = loops;
    this.session = session;
    identity = new LoopIdentity(session.profile().client());
  }

  /** A new window or traceparent begins an attempt: what came before was another borrower's. */
  void onWatch(Window live, @Nullable String echoed) {
    if (live.equals(window) && (echoed == null || echoed.equals(identity.traceparent))) {
      return;
    }
    String traceparent = echoed == null ? identity.traceparent : echoed;
    if (continued != null) {
      continued.end(Result.UNKNOWN);
    }
    endAttempt();
    window = live;
    identity.fill(live.watches(), session.profile(), traceparent);
    LoopGroup found = loops.find(identity);
    if (found != null || waiting != null) {
      findLoop(live, found, Attempt.startOf(live.openedAt(), session.watches().turnWait()));
    }
    keyChanged = false;
    windowUsed = false;
  }

  private void findLoop(Window live, @Nullable LoopGroup found, long startedAt) {
    if (found != null) {
      found.expire(startedAt);
    }
    OpenLoop own = waiting;
    if (own != null) {
      LoopGroup home = Objects.requireNonNull(own.group);
      boolean fits =
          !own.isOverdueAt(startedAt)
              && (identity.traceparent == null || identity.hasTraceOf(home.identity));
      if (fits && identity.hasKeysOf(home.identity)) {
        // Spring borrows for each attempt, so the connection may have another caller by now.
        boolean sure = windowUsed || !home.isCrowded() || identity.traceparent != null;
        join(home, own, sure, startedAt);
        return;
      }
      if (fits && (found == null || !found.awaitsRetry()) && sharesKey(live, own.last())) {
        join(home, own, false, startedAt);
        return;
      }
      detach();
    }
    if (found != null) {
      String traceparent = identity.traceparent;
      OpenLoop other = found.loopFor(traceparent);
      boolean sure =
          other != null
              && (traceparent == null
                  ? !found.isCrowded()
                  : other.last().loop().isUnder(traceparent));
      join(found, other, sure, startedAt);
    }
  }

  private boolean sharesKey(Window live, Attempt earlier) {
    return earlier.database() == session.profile().database()
        && earlier.watched().stream().anyMatch(key -> live.watchOn(key) != null);
  }

  private void join(LoopGroup joined, @Nullable OpenLoop earlier, boolean sure, long startedAt) {
    group = joined;
    joined.onAttemptBegan(earlier);
    if (earlier != null) {
      earlier.onRetry(startedAt);
      retries =
          earlier.gotNil()
              ? earlier.retries.afterNil(startedAt - earlier.last().endedAt())
              : retries;
      if (sure) {
        continued = earlier;
      } else {
        inherited = earlier.attempts();
        earlier.end(Result.UNKNOWN);
      }
    }
  }

  /** Those before the current attempt. */
  public Retries retries() {
    return retries;
  }

  void onKeyCommand() {
    windowUsed |= window != null;
  }

  /** Another connection has written one of the attempt's keys since its {@code WATCH}. */
  void onKeyChanged() {
    keyChanged = true;
  }

  void onCommit(long now) {
    if (!isRetry()
        && identity.traceparent == null
        && session.watches().turnWait().length() == 0
        && (group == null || !group.needsCommit())) {
      endAttempt();
      loops.events.onFirstTryCommit();
      return;
    }
    LoopGroup joined = group;
    OpenLoop loop = addAttempt(session.watches().all(), now);
    if (joined == null) {
      loop.end(Result.COMMITTED);
    } else {
      joined.onCommit(loop);
    }
    endAttempt();
  }

  void onNil(
      CompletableFuture<Verdict> verdict, BiFunction<Attempt, Verdict, Conflict> record, long now) {
    OpenLoop loop = addAttempt(session.watches().all(), now);
    Attempt attempt = loop.last();
    loop.onNil(verdict, found -> record.apply(attempt, found));
    awaitRetry(loop, true, now);
  }

  /**
   * A client that withdraws has either lost a race or found nothing to do. Its loop only stays open
   * with a sign of the first.
   */
  void onWithdrawn(Way way, long now) {
    if (window == null) {
      return;
    }
    // A compare-and-set also fails on a change from before its WATCH, which no window shows.
    boolean stale =
        way == Way.UNWATCH
            && !windowUsed
            && (keyChanged || (group != null && group.hasRecentRace(now)));
    boolean cutShort = isRetry() && (way == Way.DISCONNECT || way == Way.EXECABORT);
    boolean mayRetry = keyChanged || stale || cutShort || identity.traceparent != null;
    if (!mayRetry && !isRetry()) {
      endAttempt();
      return;
    }
    OpenLoop loop = addAttempt(List.of(window), now);
    loop.onWithdrawn(new Withdrawal(loop.last(), way, stale));
    if (mayRetry) {
      awaitRetry(loop, keyChanged, now);
    } else {
      loop.end(Result.WITHDRAWN);
      endAttempt();
    }
  }

  /** After this no loop refers to the connection. */
  void onClosed() {
    if (continued != null) {
      continued.end(Result.UNKNOWN);
    }
    endAttempt();
    detach();
  }

  void onLoopTaken() {
    waiting = null;
  }

  boolean isWaitingForTurn() {
    return session.watches().isWaiting();
  }

  private boolean isRetry() {
    return continued != null || inherited > 0;
  }

  private void awaitRetry(OpenLoop loop, boolean raced, long now) {
    identity.traceparent = loop.last().loop().traceparent();
    LoopGroup home = loops.open(identity, session.watches().budget());
    endAttempt();
    if (home == null) {
      loop.end(Result.UNKNOWN);
      return;
    }
    detach();
    waiting = loop;
    home.awaitRetry(loop, this);
    if (raced) {
      home.onRace(now);
    }
  }

  private void detach() {
    if (waiting != null) {
      Objects.requireNonNull(waiting.group).detach(waiting);
      waiting = null;
    }
  }

  private void endAttempt() {
    if (group != null) {
      group.onAttemptEnded();
    }
    window = null;
    group = null;
    continued = null;
    inherited = 0;
    retries = Retries.NONE;
    identity.clear();
  }

  private OpenLoop addAttempt(List<Window> windows, long now) {
    long watchedAt = window == null ? now : watchedAt(window);
    OpenLoop loop = continued;
    Attempt attempt =
        new Attempt(
            loop == null
                ? RetryLoop.start(
                    identity.traceparent, Attempt.startOf(watchedAt, session.watches().turnWait()))
                : loop.last().loop(),
            loop == null ? 1 : loop.last().number() + 1,
            session.profile().client(),
            loops.access.server(),
            session.profile().database(),
            keysOf(windows),
            watchedAt,
            now,
            session.watches().turnWait());
    if (loop == null) {
      loop = new OpenLoop(loops, session.watches().budget(), attempt);
      loop.inherited = inherited;
    } else {
      loop.add(attempt);
    }
    loop.retries = retries;
    return loop;
  }

  private static long watchedAt(Window own) {
    return own.watches().isEmpty() ? own.openedAt() : own.watches().get(0).sentAt();
  }

  private static List<Key> keysOf(List<Window> windows) {
    if (windows.size() == 1) {
      List<Watch> watches = windows.get(0).watches();
      return watches.size() == 1
          ? List.of(watches.get(0).key())
          : List.copyOf(windows.get(0).keys());
    }
    Set<Key> keys = new LinkedHashSet<>();
    windows.forEach(each -> keys.addAll(each.keys()));
    return List.copyOf(keys);
  }
}
