package io.nilwatch.guard;

import io.nilwatch.command.Key;
import io.nilwatch.event.Event.Count;
import io.nilwatch.event.EventSink;
import io.nilwatch.event.Obstacle;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.Release;
import io.nilwatch.session.Session;
import io.nilwatch.session.Watch;
import io.nilwatch.session.Watches;
import io.nilwatch.session.Window;
import io.nilwatch.session.Window.State;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Moves a guard between the client's connection and a side connection. A move always watches in the
 * new place, waits for the reply, and only then probes the old place with an empty transaction. So
 * at every instant one of the two is watching, and no write can fall between them.
 *
 * <p>The client's commands must be waiting while either move runs.
 */
final class Parking {
  private static final int MAX_SIDES_PER_CLIENT = 4;
  private static final int MAX_SEPARATE_WINDOWS = 16;
  private static final int MAX_WINDOWS = 32;

  /**
   * The server compares each key of a {@code WATCH} with all that its connection watches, in
   * however many commands they come. So these bound the live and parked windows together, which
   * keeps a move to about 2 ms of the server's time.
   */
  private static final int MAX_KEYS = 512;

  private static final int MAX_KEY_BYTES = 128 * 1024;

  private final Map<Window, SideConnection> sides = new HashMap<>(2);

  /**
   * Resumed windows, with the watches that the node redirected because their slot has left. A
   * direct connection would keep those, so the side connection does until {@code EXEC}.
   */
  private final Map<Window, List<Watch>> redirected = new HashMap<>(0);

  private final Session session;
  private final Watches watches;
  private final Link link;
  private final SidePool pool;
  private final GuardPolicy policy;
  private final EventSink events;
  private final PutBack putBack;
  private String whyLost = "";

  Parking(
      Session session,
      Link link,
      SidePool pool,
      GuardPolicy policy,
      EventSink events,
      Runnable resumeAll) {
    this.session = session;
    this.watches = session.watches();
    this.link = link;
    this.pool = pool;
    this.policy = policy;
    this.events = events;
    this.putBack = new PutBack(session, link, this, resumeAll);
  }

  boolean hasParked() {
    return sides.size() > redirected.size();
  }

  boolean hasRedirected() {
    return !redirected.isEmpty();
  }

  /** The fault that last left a window lost. */
  String whyLost() {
    return whyLost;
  }

  List<Window> parked() {
    return watches.away().stream().filter(this::isParked).toList();
  }

  private boolean isParked(Window window) {
    return sides.containsKey(window) && !redirected.containsKey(window);
  }

  /** Whether every window could still be moved if the client watched this much more. */
  boolean hasRoomFor(int moreKeys, int moreBytes) {
    long keys = moreKeys;
    long bytes = moreBytes;
    for (Window window : watches.all()) {
      if (window.state() == State.LIVE || sides.containsKey(window)) {
        keys += window.watches().size();
        if (window.isIncomplete() || keys > MAX_KEYS) {
          return false;
        }
        bytes += window.keys().stream().mapToLong(key -> key.latin1().length()).sum();
      }
    }
    return bytes <= MAX_KEY_BYTES;
  }

  /** Why the live window cannot be parked at this moment, or null if it can. */
  @Nullable Obstacle obstacleTo(Window live) {
    if (!hasRoomFor(0, 0)) {
      return Obstacle.WINDOW_TOO_LARGE;
    }
    if (!live.isSessionOf(session.profile())) {
      return Obstacle.MIXED_SESSION;
    }
    // A release would also clear those keys of a redirected window that did go back.
    if (watches.away().size() >= MAX_WINDOWS || hasRedirected()) {
      return Obstacle.CONNECTION_LIMIT;
    }
    return session.acceptsInjection() && !session.backlog().mayBeBlocked()
        ? null
        : Obstacle.CONNECTION_BUSY;
  }

  /** Past its share, a client gets no more side connections, and {@link #park} doubles up. */
  CompletableFuture<SidePool.Loan> borrow(Release why) {
    if (sides.size() >= MAX_SIDES_PER_CLIENT && why.mayShareSideConnection()) {
      return CompletableFuture.completedFuture(SidePool.Loan.denied(Obstacle.CONNECTION_LIMIT));
    }
    Urgency urgency = why == Release.AFTER_PAUSE ? Urgency.IN_BACKGROUND : Urgency.CLIENT_WAITS;
    return pool.borrow(session.profile(), urgency);
  }

  /** For a release that the client waits for. */
  CompletableFuture<@Nullable Obstacle> borrowAndPark(Window live, Release why) {
    return borrow(why).thenCompose(loan -> park(live, loan, why));
  }

  /**
   * Takes the live window off the client's connection. Gives the obstacle if it had to stay.
   * Lacking a side connection, it may join a window that has one: sharing a dirty bit is what the
   * two would do on a direct connection.
   */
  CompletableFuture<@Nullable Obstacle> park(Window live, SidePool.Loan loan, Release why) {
    boolean healable = policy.heals(live.keys(), why);
    SideConnection own = loan.side();
    Window host =
        own == null && why.mayShareSideConnection() ? alike(live, State.PARKED, healable) : null;
    SideConnection side = host == null ? own : sides.get(host);
    if (side == null) {
      return CompletableFuture.completedFuture(loan.obstacle());
    }
    // A probe that fails loses the guard, so first see on the side that probes work right now.
    Batch watch = host == null ? Probe.batch().addAll(watch(live.keys())) : watch(live.keys());
    return side.canProbe(live.keys().get(0))
        .thenCompose(
            can ->
                can
                    ? side.send(watch).thenApply(replies -> !Reply.anyError(replies))
                    : CompletableFuture.completedFuture(false))
        .thenCompose(
            watched -> {
              if (!watched || session.isUnobserved() || isGone(host)) {
                if (own != null) {
                  own.giveBack();
                }
                return CompletableFuture.completedFuture(Obstacle.REFUSED);
              }
              watches.takeAway(live, why, healable);
              return leaveClient(host == null ? hold(live, side) : join(host, live));
            });
  }

  private boolean isGone(@Nullable Window host) {
    return host != null && !sides.containsKey(host);
  }

  private Window hold(Window window, SideConnection side) {
    sides.put(window, side);
    side.hold(
        window.keys().iterator().next(),
        state -> condemn(window, state, "the side connection that held its watch was lost"),
        putBack::start);
    return window;
  }

  private Window join(Window host, Window window) {
    watches.merge(host, window);
    return host;
  }

  private CompletableFuture<@Nullable Obstacle> leaveClient(Window window) {
    return link.inject(Probe.batch().add("UNWATCH"))
        .thenApply(
            replies -> {
              if (!Probe.isClean(replies)) {
                condemn(window, replies);
              }
              return null;
            });
  }

  /** Puts parked windows back on the client's connection. */
  CompletableFuture<?> resume(List<Window> windows) {
    return CompletableFuture.allOf(
        windows.stream().map(this::resume).toArray(CompletableFuture<?>[]::new));
  }

  private CompletableFuture<?> resume(Window window) {
    if (!isParked(window)) {
      return Exchanges.done();
    }
    watches.beginResume(window);
    return link.inject(watch(window.keys())).thenCompose(watched -> afterWatch(window, watched));
  }

  private CompletableFuture<@Nullable Void> afterWatch(Window window, List<Reply> watched) {
    SideConnection side = sides.get(window);
    if (side == null) {
      return Exchanges.done();
    }
    if (!Reply.anyError(watched)) {
      return side.send(Probe.batch()).thenAccept(probed -> finishResume(window, probed));
    }
    List<Reply> refusals = watched.stream().filter(reply -> !isRedirection(reply)).toList();
    if (Reply.anyError(refusals)) {
      condemn(
          window,
          State.LOST,
          "the server refused to restore its watch (" + Probe.firstErrorCode(refusals) + ")");
    } else {
      redirected.put(
          window,
          IntStream.range(0, watched.size())
              .filter(i -> watched.get(i).isError())
              .mapToObj(window.watches()::get)
              .toList());
    }
    return Exchanges.done();
  }

  private boolean isRedirection(Reply reply) {
    return pool.isCluster() && (reply.isError("MOVED ") || reply.isError("ASK "));
  }

  /** Ends the resume of redirected windows. The {@code EXEC} must follow at once. */
  CompletableFuture<?> settleRedirected() {
    return CompletableFuture.allOf(
        List.copyOf(redirected.keySet()).stream()
            .map(this::settle)
            .toArray(CompletableFuture<?>[]::new));
  }

  /**
   * After this probe nothing watches the redirected keys. That is safe only while the node still
   * turns their writers away, and for a transaction that has nothing to do with them.
   */
  private CompletableFuture<?> settle(Window window) {
    SideConnection side = sides.get(window);
    if (side == null) {
      return Exchanges.done();
    }
    List<Watch> unwatched =
        redirected.getOrDefault(window, List.of()).stream()
            .filter(watch -> !isWatchedLive(watch))
            .toList();
    int count = unwatched.size();
    return side.send(watch(unwatched.stream().map(Watch::key).toList()).addAll(Probe.batch()))
        .thenAccept(
            replies -> {
              List<Reply> probed = replies.subList(count, replies.size());
              boolean outOfReach =
                  replies.subList(0, count).stream().allMatch(this::isRedirection)
                      && unwatched.stream().noneMatch(Watch::isNamed);
              if (outOfReach || !Probe.isClean(probed)) {
                finishResume(window, probed);
              } else {
                condemn(
                    window,
                    State.LOST,
                    "its watch could not be restored while a key's slot was moving");
              }
            });
  }

  private boolean isWatchedLive(Watch watch) {
    Window live = watches.live();
    Watch again = live == null ? null : live.watchOn(watch.key());
    return again != null && again.database() == watch.database();
  }

  private void finishResume(Window window, List<Reply> probed) {
    if (!Probe.isClean(probed)) {
      condemn(window, probed);
    } else if (free(window)) {
      if (window.watches().stream().anyMatch(Watch::lingered)) {
        events.emit(Count.WINDOW_RESUMED);
      }
      watches.bringBack(window, link.now());
    }
  }

  private void condemn(Window window, List<Reply> probed) {
    State state = Probe.isDirty(probed) ? State.DOOMED : State.LOST;
    condemn(window, state, "the check of its watch failed (" + Probe.firstErrorCode(probed) + ")");
  }

  private void condemn(Window window, State state, String fault) {
    if (!free(window)) {
      return;
    }
    if (state == State.LOST) {
      whyLost = fault;
      events.emit(Count.GUARD_LOST);
    }
    Window host = alike(window, state, window.isHealable());
    watches.condemn(window, state);
    if (host != null && watches.away().size() > MAX_SEPARATE_WINDOWS) {
      watches.merge(host, window);
    }
  }

  /** The oldest window that this one could be merged into. */
  private @Nullable Window alike(Window window, State state, boolean healable) {
    for (Window other : watches.away()) {
      if (other.state() == state && other.isHealable() == healable && other.hasRoomFor(window)) {
        return other;
      }
    }
    return null;
  }

  private boolean free(Window window) {
    redirected.remove(window);
    SideConnection side = sides.remove(window);
    if (side != null) {
      side.giveBack();
    }
    return side != null;
  }

  void onWindowEnded(Window window) {
    if (!sides.isEmpty()) {
      free(window);
    }
  }

  /** A cluster refuses one {@code WATCH} of several slots, and of several keys while they move. */
  private Batch watch(List<Key> keys) {
    Batch batch = new Batch();
    if (pool.isCluster()) {
      keys.forEach(key -> batch.add("WATCH", key.latin1()));
      return batch;
    }
    List<String> command = new ArrayList<>(List.of("WATCH"));
    keys.stream().map(Key::latin1).forEach(command::add);
    return batch.add(command);
  }
}
