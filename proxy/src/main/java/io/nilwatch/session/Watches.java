package io.nilwatch.session;

import io.nilwatch.command.Key;
import io.nilwatch.command.Request;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Every window that would guard a connection's next transaction on a direct connection: the live
 * one, and those that the proxy has taken away. They all end together, when the server would have
 * cleared the watch.
 */
public final class Watches {
  private static final int SMALL_BYTES = 16 * 1024;

  /** The session's, in the order that they were added. */
  SessionListener[] listeners = {};

  CommandListener[] commandListeners = {};

  private final Budget budget;
  private final ArrayDeque<List<Watch>> unanswered = new ArrayDeque<>(1);
  private final List<Window> away = new ArrayList<>(0);
  private final List<Window> awayView = Collections.unmodifiableList(away);

  private @Nullable Window live;
  private long windowsOpened;
  private long spent;
  private long reserved;
  private boolean queuedKey;
  private TurnWait turnWait = TurnWait.NONE;
  private boolean waiting;
  private boolean hasWaited;
  private long waitEndedAt;

  Watches(Budget budget) {
    this.budget = budget;
  }

  public Budget budget() {
    return budget;
  }

  /**
   * Whether the open transaction names no key, so that it can only be there to test the watch.
   * Clients that cannot send an empty one queue a {@code PING}.
   */
  public boolean isTransactionEmpty() {
    return !queuedKey;
  }

  /** The {@link Watch#origin} of the live window once a reply has been seen, or 0 for none. */
  public long originAfter(boolean acceptedWatch) {
    return live != null ? live.id() : acceptedWatch ? windowsOpened + 1 : 0;
  }

  public @Nullable Window live() {
    return live;
  }

  /** The windows that are not on the client's connection, oldest first. */
  public List<Window> away() {
    return awayView;
  }

  public boolean isEmpty() {
    return live == null && away.isEmpty();
  }

  /** Oldest first. */
  public List<Window> all() {
    if (away.isEmpty()) {
      return live == null ? List.of() : List.of(live);
    }
    List<Window> all = new ArrayList<>(away);
    if (live != null) {
      all.add(live);
    }
    return all;
  }

  /** A watch on one of the request's keys, in any window and any database. */
  public @Nullable Watch watchOn(Request request, int key) {
    Watch watch = live == null ? null : live.watchOn(request, key);
    for (int i = 0; watch == null && i < away.size(); i++) {
      watch = away.get(i).watchOn(request, key);
    }
    return watch;
  }

  public boolean anyLingers() {
    boolean any = live != null && live.isLingering();
    for (int i = 0; i < away.size(); i++) {
      any |= away.get(i).isLingering();
    }
    return any;
  }

  /** The current attempt's. */
  public TurnWait turnWait() {
    return turnWait;
  }

  /** Without what the current attempt spent waiting for its turn. */
  public long timeBetween(long start, long end) {
    return end - start - turnWait.within(start, end);
  }

  /** Whether a {@code WATCH} is being held for its turn. */
  public boolean isWaiting() {
    return waiting;
  }

  public void onWaitBegan() {
    waiting = true;
  }

  public void onWaitEnded(TurnWait wait, long now) {
    waiting = false;
    hasWaited = true;
    waitEndedAt = now;
    turnWait = wait;
    if (live != null) {
      live.touch(now);
    }
  }

  /** True the first time only. */
  public boolean markLingering(Window window) {
    boolean first = window.markLingering();
    if (first) {
      for (SessionListener listener : listeners) {
        listener.onWindowLingers(window);
      }
    }
    return first;
  }

  /** A key that there is no memory for goes unlisted, which keeps its window where it is. */
  void onWatchSent(Request request, long owner) {
    List<Watch> sent = new ArrayList<>(request.keyCount());
    for (int i = 0; i < request.keyCount() && hasRoom(); i++) {
      Key key = request.key(i);
      int cost = (int) Budget.costOf(key) + request.note.bytes() / request.keyCount();
      spend(cost);
      sent.add(new Watch(key, request.keyHash(i), owner, startOf(request), request.note, cost));
    }
    unanswered.addLast(sent);
    for (SessionListener listener : listeners) {
      listener.onWatchSent(sent);
    }
  }

  /** A request is dated by its arrival, but a watch starts only once its wait is over. */
  private long startOf(Request watch) {
    return hasWaited && watch.sentAt() - waitEndedAt < 0 ? waitEndedAt : watch.sentAt();
  }

  /** Those of the live window, and of the {@code WATCH}es that are on their way to it. */
  public Stream<Watch> onConnection() {
    return Stream.concat(live == null ? Stream.empty() : live.watches().stream(), unanswered());
  }

  /** Those of the oldest {@code WATCH} that is on its way. */
  public List<Watch> nextAnswered() {
    return unanswered.getFirst();
  }

  public Stream<Watch> unanswered() {
    return unanswered.stream().flatMap(List::stream);
  }

  /** Takes memory from the budget until the watches are cleared. False if there is none. */
  public boolean reserve(int bytes) {
    if (!hasRoom()) {
      return false;
    }
    reserved += bytes;
    spend(bytes);
    return true;
  }

  private boolean hasRoom() {
    return spent < SMALL_BYTES ? budget.hasRoom() : budget.hasPlenty();
  }

  private void spend(long bytes) {
    spent += bytes;
    budget.spend(bytes);
  }

  private void end(Watch watch) {
    spend(-watch.cost);
    for (CommandListener listener : commandListeners) {
      listener.onWatchEnded(watch);
    }
  }

  void onWatchRefused() {
    unanswered.removeFirst().forEach(this::end);
  }

  void onWatchAccepted(Request request, Profile profile, long now) {
    List<Watch> listed = unanswered.removeFirst();
    Window window = live;
    if (window == null) {
      String user = profile.credentials().effectiveUser();
      window =
          new Window(++windowsOpened, profile.database(), user, startOf(request), listed.size());
      live = window;
    }
    int earlier = window.watches().size();
    boolean keysKnown =
        !request.hasHiddenKeys() && !listed.isEmpty() && listed.size() == request.keyCount();
    window.onWatch(profile, keysKnown, now);
    for (Watch watch : listed) {
      watch.database = profile.database();
      watch.acceptedAt = now;
      watch.origin = window.id();
      for (int i = 0; i < away.size(); i++) {
        away.get(i).supersede(watch);
      }
      if (!window.add(watch)) {
        end(watch);
      }
    }

    List<Watch> all = window.watches();
    List<Watch> added = earlier == 0 ? all : all.subList(earlier, all.size());
    for (SessionListener listener : listeners) {
      listener.onWatchAccepted(added, now);
    }
  }

  void onRan(Request request, long now) {
    if (live != null && live.isUsedBy(request)) {
      live.touch(now);
    }
  }

  void onQueued(Request request) {
    if (isEmpty()) {
      return;
    }
    if (live != null) {
      live.onQueued(request);
    }
    for (int i = 0; i < away.size(); i++) {
      away.get(i).onQueued(request);
    }
    queuedKey |= request.keyCount() > 0 || request.hasHiddenKeys();
    for (CommandListener listener : commandListeners) {
      listener.onQueued(request);
    }
  }

  /**
   * The live window has left the client's connection.
   *
   * @param healable whether the operator's declaration covers such a release of these keys
   */
  public void takeAway(Window window, Release why, boolean healable) {
    boolean lingered = why == Release.AFTER_PAUSE;
    live = null;
    window.moveTo(Window.State.PARKED);
    if (healable) {
      window.allowHealing();
    }
    window.watches().forEach(watch -> watch.lingered |= lingered);
    away.add(window);

    if (why != Release.BEFORE_MULTI || healable) {
      for (SessionListener listener : listeners) {
        listener.onWindowReleased(window);
      }
    }
  }

  /** A parked window's keys are about to be watched on the client's connection again. */
  public void beginResume(Window window) {
    window.moveTo(Window.State.RESUMING);
  }

  /** A parked window is doomed or lost. */
  public void condemn(Window window, Window.State state) {
    window.moveTo(state);
  }

  /** A parked window is on the client's connection again, where it shares the live one's fate. */
  public void bringBack(Window window, long now) {
    away.remove(window);
    for (Watch watch : window.watches()) {
      watch.superseded = false;
    }
    if (live != null) {
      merge(window, live);
    }
    window.moveTo(Window.State.LIVE);
    window.touch(now);
    live = window;
  }

  /** Two windows have come to share one dirty bit, or one fate. The second ceases to be. */
  public void merge(Window window, Window other) {
    away.remove(other);
    window.inherit(other);
    for (Watch watch : other.watches()) {
      if (!window.add(watch)) {
        end(watch);
      }
    }
  }

  /** Ends one window ahead of the others. */
  public void drop(Window window, long now) {
    if (window.equals(live)) {
      live = null;
    }
    away.remove(window);
    for (Watch watch : window.watches()) {
      end(watch);
    }
    for (SessionListener listener : listeners) {
      listener.onWindowEnded(window, now);
    }
  }

  void clear(long now) {
    spend(-reserved);
    reserved = 0;
    queuedKey = false;
    if (!away.isEmpty()) {
      all().forEach(window -> drop(window, now));
    } else if (live != null) {
      drop(live, now);
    }
    turnWait = TurnWait.NONE;
  }

  /** Also ends the watches whose replies will never be seen. */
  void abandon(long now) {
    clear(now);
    while (!unanswered.isEmpty()) {
      onWatchRefused();
    }
  }
}
