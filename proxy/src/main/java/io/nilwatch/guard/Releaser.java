package io.nilwatch.guard;

import io.nilwatch.event.Event.Count;
import io.nilwatch.event.EventSink;
import io.nilwatch.event.Obstacle;
import io.nilwatch.guard.GuardPolicy.Lingering;
import io.nilwatch.guard.GuardPolicy.ReleaseWith;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.Credentials;
import io.nilwatch.session.Release;
import io.nilwatch.session.Session;
import io.nilwatch.session.Window;
import io.nilwatch.time.BackOff;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Notices when a connection's window lingers, and releases it. */
final class Releaser {
  private static final long SOON = TimeUnit.MILLISECONDS.toNanos(5);
  private static final long AFTER_OBSTACLE = TimeUnit.MILLISECONDS.toNanos(250);
  private static final long RESTORE_PAUSE = TimeUnit.MILLISECONDS.toNanos(100);
  private static final int RESTORE_TRIES = 300;

  /**
   * Behind a longer pipeline the probe's reply could be stuck with a client that is not reading.
   */
  private static final int MAX_BACKLOG = 256;

  private final Session session;
  private final Link link;
  private final SidePool pool;
  private final Parking parking;
  private final Exchanges exchanges;
  private final GuardPolicy policy;
  private final EventSink events;
  private final long releaseAfter;

  /** True from when a check is scheduled until it, and any release that it starts, is over. */
  private boolean active;

  private @Nullable Window obstructed;

  /** For a window that a side connection would not take, since each try costs the server. */
  private final BackOff failedMoves =
      new BackOff(Duration.ofNanos(AFTER_OBSTACLE), Duration.ofSeconds(30));

  /** A client's password may be a token that has expired, and that it will replace. */
  private @Nullable Credentials resetRefusedAs;

  Releaser(
      Session session,
      Link link,
      SidePool pool,
      Parking parking,
      Exchanges exchanges,
      GuardPolicy policy,
      EventSink events) {
    this.session = session;
    this.link = link;
    this.pool = pool;
    this.parking = parking;
    this.exchanges = exchanges;
    this.policy = policy;
    this.events = events;
    this.releaseAfter = policy.releaseAfter().toNanos();
  }

  /** One timer serves window after window, so a prompt transaction rarely sets one. */
  void arm() {
    if (!active && policy.lingering() != Lingering.IGNORE) {
      checkIn(releaseAfter);
    }
  }

  /** Every parked window goes back on the client's connection, where it may linger again. */
  CompletableFuture<?> resumeParked() {
    return parking.resume(parking.parked()).thenRun(this::arm);
  }

  private void checkIn(long delay) {
    active = true;
    link.schedule(this::check, delay);
  }

  private void check() {
    Window live = session.watches().live();
    if (live == null) {
      active = false;
      obstructed = null;
      return;
    }
    long remaining = live.lastUsedAt() + releaseAfter - link.now();
    boolean multiOnItsWay = session.backlog().isMultiSent() && session.backlog().changesSession();
    if (remaining > 0 || session.isInMulti() || multiOnItsWay || session.watches().isWaiting()) {
      checkIn(remaining > 0 ? remaining : releaseAfter);
      return;
    }
    if (session.watches().markLingering(live)) {
      events.emit(Count.WINDOW_LINGERED);
    }
    if (policy.lingering() != Lingering.RELEASE) {
      checkIn(Math.max(releaseAfter, AFTER_OBSTACLE));
    } else if (live.equals(obstructed) && failedMoves.isPausing(link.now())) {
      checkIn(AFTER_OBSTACLE);
    } else if (isReady(live)) {
      prepare(live);
    }
  }

  /** If not, another check is scheduled. */
  private boolean isReady(Window live) {
    boolean moving = exchanges.isRunning() || session.backlog().changesSession();
    Obstacle obstacle = parking.obstacleTo(live);
    if (moving && !session.backlog().mayBeBlocked() && link.isFlowing()) {
      checkIn(SOON);
    } else if (obstacle != null) {
      leaveInPlace(live, obstacle);
    } else if (moving || !link.isFlowing() || session.backlog().size() > MAX_BACKLOG) {
      leaveInPlace(live, Obstacle.CONNECTION_BUSY);
    } else {
      return true;
    }
    return false;
  }

  private void leaveInPlace(Window live, Obstacle obstacle) {
    if (!live.equals(obstructed)) {
      obstructed = live;
      failedMoves.reset();
      events.emit(obstacle);
    }
    checkIn(AFTER_OBSTACLE);
  }

  /** Connecting can take long, so the client's traffic goes on meanwhile and is checked again. */
  private void prepare(Window live) {
    long lastUsedAt = live.lastUsedAt();
    CompletableFuture<?> prepared =
        parking
            .borrow(Release.AFTER_PAUSE)
            .thenCompose(
                loan ->
                    rehearsedReset(loan)
                        .thenAccept(reset -> releaseIfUnchanged(live, lastUsedAt, loan, reset)));
    exchanges.whenOver(prepared, () -> {});
  }

  private CompletableFuture<@Nullable Batch> rehearsedReset(SidePool.Loan loan) {
    Credentials login = session.profile().credentials();
    boolean wanted = policy.releaseWith() == ReleaseWith.RESET && !login.equals(resetRefusedAs);
    Batch reset = wanted && loan.side() != null ? session.profile().undoingReset() : null;
    if (reset == null) {
      return CompletableFuture.completedFuture(null);
    }
    return pool.rehearse(login, reset)
        .thenApply(
            proved -> {
              resetRefusedAs = proved ? null : login;
              return proved ? reset : null;
            });
  }

  private void releaseIfUnchanged(
      Window live, long lastUsedAt, SidePool.Loan loan, @Nullable Batch reset) {
    boolean unchanged = live.equals(session.watches().live()) && live.lastUsedAt() == lastUsedAt;
    if (unchanged && isReady(live)) {
      exchanges.run(
          parking
              .park(live, loan, Release.AFTER_PAUSE)
              .thenCompose(obstacle -> finish(live, loan, obstacle, reset)));
      return;
    }
    if (!unchanged) {
      checkIn(SOON);
    }
    if (loan.side() != null) {
      loan.side().giveBack();
    }
  }

  private CompletableFuture<@Nullable Void> finish(
      Window window, SidePool.Loan loan, @Nullable Obstacle obstacle, @Nullable Batch rehearsed) {
    if (obstacle != null) {
      leaveInPlace(window, obstacle);
      if (loan.side() != null) {
        failedMoves.onFailure(link.now());
      }
      return Exchanges.done();
    }
    active = false;
    events.emit(Count.WINDOW_RELEASED);
    boolean safe =
        rehearsed != null
            && rehearsed.isSameAs(session.profile().undoingReset())
            && window.state() != Window.State.LOST
            && !session.backlog().hasClientRequests();
    return safe && rehearsed != null ? reset(rehearsed, RESTORE_TRIES) : Exchanges.done();
  }

  /** No command may run in a half-restored session, so this ends restored or closed. */
  private CompletableFuture<@Nullable Void> reset(Batch undoing, int triesLeft) {
    return link.inject(Batch.of("RESET"))
        .thenCompose(reset -> link.inject(undoing).thenApply(undone -> errorsIn(reset, undone)))
        .thenCompose(
            errors -> {
              if (errors.isEmpty()) {
                return Exchanges.done();
              }
              if (triesLeft == 0 || !errors.stream().allMatch(error -> error.isError("BUSY"))) {
                link.closeAsLost(
                    "its session could not be restored after RESET ("
                        + Probe.firstErrorCode(errors)
                        + ")");
                return Exchanges.done();
              }
              CompletableFuture<Boolean> pause = new CompletableFuture<>();
              link.schedule(() -> pause.complete(true), RESTORE_PAUSE);
              return pause.thenCompose(over -> reset(undoing, triesLeft - 1));
            });
  }

  private static List<Reply> errorsIn(List<Reply> some, List<Reply> more) {
    return Stream.concat(some.stream(), more.stream()).filter(Reply::isError).toList();
  }
}
