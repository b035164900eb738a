package io.nilwatch.retry;

import io.nilwatch.command.Key;
import io.nilwatch.command.Request;
import io.nilwatch.event.Conflict;
import io.nilwatch.event.Event.Count;
import io.nilwatch.event.LoopAttempt;
import io.nilwatch.event.LoopEnd.Result;
import io.nilwatch.event.RetryLoop;
import io.nilwatch.event.Withdrawal.Way;
import io.nilwatch.note.Note;
import io.nilwatch.note.Sameness;
import io.nilwatch.note.Traceparent;
import io.nilwatch.session.Profile;
import io.nilwatch.session.Session;
import io.nilwatch.session.TurnWait;
import io.nilwatch.session.Watch;
import io.nilwatch.session.Window;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Finds the retry loop of each attempt on one connection. */
public final class LoopFollower {
  private record Waiting(OpenLoop loop, LoopGroup group) {}

  private record Start(List<Key> keys, long time) {}

  private final RetryLoops loops;
  private final Session session;

  /** The loop whose last attempt failed here. */
  private @Nullable Waiting waiting;

  // The rest is about the current attempt. Only one that an agent has named can lack a window.
  private @Nullable Window window;
  private int keysOfFirstWatch;
  private Note note = Note.NONE;

  /** Set if it began under what other work left behind, or with no watch. */
  private @Nullable Start start;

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

  /** A new window, trace or lease begins an attempt: what came before was another borrower's. */
  public void onWatch(Request watch, @Nullable String echoed) {
    Window live = session.watches().live();
    Note next = watch.note;
    boolean inherited = live != null && live.equals(window);
    boolean sameWork =
        !next.isOfOtherLease(note)
            && next.compareRequest(note) != Sameness.DIFFERENT
            && (echoed == null || next.trace() != null || echoed.equals(traceparent));
    if (live == null || (inherited && sameWork)) {
      return;
    }
    boolean named = next.isNamed();
    String parent =
        next.trace() != null ? next.trace() : echoed != null || named ? echoed : traceparent;
    dropAttempt();
    window = live;
    keysOfFirstWatch = live.watches().size();
    traceparent = parent;
    note = next;
    TurnWait wait = session.watches().turnWait();
    if (inherited && named) {
      boolean held = wait.length() > 0 && wait.until() - watch.sentAt() > 0;
      start = new Start(keysOf(watch, live), held ? wait.until() : watch.sentAt());
    }
    if (!loops.isEmpty()) {
      findLoop(LoopAttempt.startOf(start == null ? live.openedAt() : start.time, wait));
    }
    keyChanged = false;
    windowUsed = false;
  }

  /** A request that has watched nothing can still get nil from a leak, and try again. */
  public void onMulti(Note multi, long sentAt) {
    if (multi.isNamed() && (window == null || note.compareRequest(multi) == Sameness.DIFFERENT)) {
      dropAttempt();
      traceparent = multi.trace();
      note = multi;
      start = new Start(List.of(), sentAt);
      if (!loops.isEmpty()) {
        findLoop(sentAt);
      }
    }
  }

  private LoopIdentity identityUnder(@Nullable String parent) {
    Profile profile = session.profile();
    List<Key> keys =
        start != null
            ? start.keys
            : window == null ? List.of() : window.keys().subList(0, keysOfFirstWatch);
    int database = window == null ? profile.database() : window.database();
    return LoopIdentity.of(keys, database, profile.client(), parent, note);
  }

  private void findLoop(long startedAt) {
    LoopIdentity identity = identityUnder(traceparent);
    Window live = window;
    LoopGroup found = loops.find(identity);
    if (found != null) {
      found.expire(startedAt);
    }
    Waiting own = waiting;
    // An agent's notes can begin after a connection's first attempt.
    if (own != null
        && live != null
        && !own.loop.isOverdueAt(startedAt)
        && (identity.isNamed()
            ? !own.group.identity.isNamed()
            : identity.mayBeInTraceOf(own.group.identity))) {
      if (!identity.isNamed() && identity.hasKeysOf(own.group.identity)) {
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
          identity.isNamed()
              || (traceparent == null
                  ? !found.isCrowded()
                  : other != null && other.last().loop().isUnder(traceparent));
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
    if (retried == null && session.watches().isEmpty()) {
      endAttempt();
      return;
    }
    if (retried == null
        && !Traceparent.isSampled(traceparent)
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

  /** An attempt with a window ends when that does. */
  public void onTransactionDropped() {
    if (window == null) {
      dropAttempt();
    }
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
    boolean stale = way == Way.UNWATCH && !windowUsed && (keyChanged || hasRecentRace(now));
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

  private boolean hasRecentRace(long now) {
    LoopGroup races =
        note.isNamed() && !loops.isEmpty()
            ? loops.find(identityUnder(traceparent).ofRaces())
            : group;
    return races != null && races.hasRecentRace(now);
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
    LoopIdentity identity = identityUnder(parent);
    LoopGroup home = loops.open(identity, session);
    LoopGroup races = raced ? loops.open(identity.ofRaces(), session) : null;
    if (races != null) {
      races.onRace(loop.last().endedAt());
    }
    if (note.trace() != null && (raced || retried != null)) {
      loop.waitLonger();
    }
    endAttempt();
    if (home == null) {
      loop.end(Result.UNKNOWN);
    } else {
      waiting = new Waiting(loop, home);
      loop.connection = this;
      home.awaitRetry(loop);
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
    note = Note.NONE;
    start = null;
    group = null;
    retried = null;
  }

  private OpenLoop addAttempt(List<Window> windows, long now) {
    long watchedAt = start != null ? start.time : window == null ? now : watchedAt(window);
    TurnWait wait = session.watches().turnWait();
    LoopAttempt previous = retried != null && retried.hasOpenTrace() ? retried.last() : null;
    LoopAttempt attempt =
        new LoopAttempt(
            previous == null
                ? RetryLoop.start(traceparent, LoopAttempt.startOf(watchedAt, wait), note.site())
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

  private static List<Key> keysOf(Request watch, Window live) {
    return IntStream.range(0, watch.keyCount())
        .mapToObj(i -> live.watchOn(watch, i))
        .filter(Objects::nonNull)
        .map(Watch::key)
        .distinct()
        .toList();
  }

  private static List<Key> keysOf(List<Window> windows) {
    return windows.size() == 1
        ? List.copyOf(windows.get(0).keys())
        : windows.stream().flatMap(each -> each.keys().stream()).distinct().toList();
  }
}
