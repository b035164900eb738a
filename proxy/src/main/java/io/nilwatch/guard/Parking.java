package io.nilwatch.guard;

import io.nilwatch.command.Key;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.Profile;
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

  private final Map<Window, SideConnection> sides = new HashMap<>(2);
  private final Session session;
  private final Watches watches;
  private final Link link;
  private final SidePool pool;
  private final GuardPolicy policy;
  private final GuardEvents events;

  Parking(Session session, Link link, SidePool pool, GuardPolicy policy, GuardEvents events) {
    this.session = session;
    this.watches = session.watches();
    this.link = link;
    this.pool = pool;
    this.policy = policy;
    this.events = events;
  }

  boolean hasParked() {
    return !sides.isEmpty();
  }

  List<Window> parked() {
    return watches.away().stream().filter(sides::containsKey).toList();
  }

  /** Why the live window cannot be parked at this moment, or null if it can. */
  @Nullable Obstacle obstacleTo(Window live) {
    if (live.isIncomplete()) {
      return Obstacle.WINDOW_TOO_LARGE;
    }
    if (!live.isSessionOf(session.profile())) {
      return Obstacle.MIXED_SESSION;
    }
    if (watches.away().size() >= MAX_WINDOWS) {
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
    Profile profile = session.profile();
    Urgency urgency = why == Release.AFTER_PAUSE ? Urgency.IN_BACKGROUND : Urgency.CLIENT_WAITS;
    return pool.borrow(profile.credentials(), profile.database(), urgency);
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
    Batch watch = host == null ? probe().addAll(watch(live)) : watch(live);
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
    side.hold(window.keys().iterator().next(), state -> condemn(window, state));
    return window;
  }

  private Window join(Window host, Window window) {
    watches.merge(host, window);
    return host;
  }

  private CompletableFuture<@Nullable Obstacle> leaveClient(Window window) {
    return link.inject(probe().add("UNWATCH"))
        .thenApply(
            replies -> {
              State state = verdict(replies);
              if (state != State.PARKED) {
                condemn(window, state);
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
    if (!sides.containsKey(window)) {
      return Exchanges.done();
    }
    watches.beginResume(window);
    return link.inject(watch(window))
        .thenCompose(watched -> Reply.anyError(watched) ? lost() : probeSide(window))
        .thenAccept(state -> finishResume(window, state));
  }

  private CompletableFuture<State> probeSide(Window window) {
    SideConnection side = sides.get(window);
    return side == null ? lost() : side.send(probe()).thenApply(Parking::verdict);
  }

  private static CompletableFuture<State> lost() {
    return CompletableFuture.completedFuture(State.LOST);
  }

  private void finishResume(Window window, State state) {
    if (state != State.PARKED) {
      condemn(window, state);
    } else if (free(window)) {
      if (window.watches().stream().anyMatch(Watch::lingered)) {
        events.onResumed();
      }
      watches.bringBack(window, link.now());
    }
  }

  private void condemn(Window window, State state) {
    if (!free(window)) {
      return;
    }
    if (state == State.LOST) {
      events.onGuardLost();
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
    SideConnection side = sides.remove(window);
    if (side != null) {
      side.giveBack();
    }
    return side != null;
  }

  void onWindowEnded(Window window) {
    if (hasParked()) {
      free(window);
    }
  }

  private static Batch probe() {
    return Batch.of("MULTI").add("EXEC");
  }

  private static State verdict(List<Reply> probe) {
    Reply exec = probe.get(1);
    return exec.isNil() ? State.DOOMED : exec.type() == '*' ? State.PARKED : State.LOST;
  }

  /** A cluster refuses one {@code WATCH} of several slots, and of several keys while they move. */
  private Batch watch(Window window) {
    Batch batch = new Batch();
    if (pool.isCluster()) {
      window.keys().forEach(key -> batch.add("WATCH", key.latin1()));
      return batch;
    }
    List<String> command = new ArrayList<>(List.of("WATCH"));
    window.keys().stream().map(Key::latin1).forEach(command::add);
    return batch.add(command);
  }
}
