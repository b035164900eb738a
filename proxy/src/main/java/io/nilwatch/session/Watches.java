package io.nilwatch.session;

import io.nilwatch.command.Request;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Every window that would guard a connection's next transaction on a direct connection: the live
 * one, and those that the proxy has taken away. They all end together, when the server would have
 * cleared the watch.
 */
public final class Watches {
  private final SessionListener listener;
  private final ArrayDeque<List<Watch>> unanswered = new ArrayDeque<>(1);
  private final List<Window> away = new ArrayList<>(0);
  private final List<Window> awayView = Collections.unmodifiableList(away);
  private @Nullable Window live;
  private long windowsOpened;

  Watches(SessionListener listener) {
    this.listener = listener;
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

  /** False if no window has a key with this hash. */
  public boolean mayHave(int keyHash) {
    boolean may = live != null && live.mayHave(keyHash);
    for (int i = 0; i < away.size(); i++) {
      may |= away.get(i).mayHave(keyHash);
    }
    return may;
  }

  /** True the first time only. */
  public boolean markLingering(Window window) {
    boolean first = window.markLingering();
    if (first) {
      listener.onWindowLingers(window);
    }
    return first;
  }

  void onWatchSent(Request request) {
    List<Watch> sent = new ArrayList<>(request.keyCount());
    for (int i = 0; i < request.keyCount(); i++) {
      sent.add(new Watch(request.key(i), request.sentAt()));
    }
    unanswered.addLast(sent);
    listener.onWatchSent(sent);
  }

  void onWatchRefused() {
    unanswered.removeFirst().forEach(listener::onWatchEnded);
  }

  void onWatchAccepted(Request request, Profile profile, long now) {
    Window window = live;
    if (window == null) {
      String user = profile.credentials().effectiveUser();
      window = new Window(++windowsOpened, profile.database(), user, request.sentAt());
      live = window;
    }
    window.onWatch(profile, !request.hasHiddenKeys(), now);
    for (Watch watch : unanswered.removeFirst()) {
      watch.database = profile.database();
      watch.acceptedAt = now;
      watch.origin = window.id();
      for (int i = 0; i < away.size(); i++) {
        away.get(i).supersede(watch);
      }
      if (!window.add(watch)) {
        listener.onWatchEnded(watch);
      }
    }
    listener.onWatchAccepted(window, now);
  }

  void onRan(Request request, long now) {
    if (live != null && live.isUsedBy(request)) {
      live.touch(now);
    }
  }

  void onQueued(Request request) {
    if (live != null) {
      live.onQueued(request);
    }
    for (int i = 0; i < away.size(); i++) {
      away.get(i).onQueued(request);
    }
  }

  /**
   * The live window has left the client's connection.
   *
   * @param lingered whether it left because of a pause
   */
  public void takeAway(Window window, boolean lingered, boolean healable) {
    live = null;
    window.state = Window.State.PARKED;
    window.setHealable(healable);
    window.watches().forEach(watch -> watch.lingered |= lingered);
    away.add(window);
    if (lingered || healable) {
      listener.onWindowReleased(window);
    }
  }

  /** A parked window is doomed or lost. */
  public void condemn(Window window, Window.State state) {
    window.state = state;
  }

  /** A parked window is on the client's connection again, where it shares the live one's fate. */
  public void bringBack(Window window, long now) {
    away.remove(window);
    for (Watch watch : window.watches()) {
      watch.repeated |= watch.superseded;
      watch.superseded = false;
    }
    if (live != null) {
      merge(window, live);
    }
    window.state = Window.State.LIVE;
    window.setHealable(false);
    window.touch(now);
    live = window;
  }

  /** Two windows have come to share one dirty bit, or one fate. The second ceases to be. */
  public void merge(Window window, Window other) {
    away.remove(other);
    window.inherit(other);
    for (Watch watch : other.watches()) {
      if (!window.add(watch)) {
        listener.onWatchEnded(watch);
      }
    }
  }

  /** Ends one window ahead of the others. */
  public void drop(Window window, long now) {
    if (window.equals(live)) {
      live = null;
    }
    away.remove(window);
    window.watches().forEach(listener::onWatchEnded);
    listener.onWindowEnded(window, now);
  }

  void clear(long now) {
    if (!isEmpty()) {
      all().forEach(window -> drop(window, now));
    }
  }

  /** Also ends the watches whose replies will never be seen. */
  void abandon(long now) {
    clear(now);
    while (!unanswered.isEmpty()) {
      onWatchRefused();
    }
  }
}
