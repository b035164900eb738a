package io.nilwatch.guard;

import io.netty.buffer.ByteBuf;
import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.event.Event.Count;
import io.nilwatch.event.EventSink;
import io.nilwatch.resp.Batch;
import io.nilwatch.session.RecentCommands;
import io.nilwatch.session.Release;
import io.nilwatch.session.Session;
import io.nilwatch.session.Watches;
import io.nilwatch.session.Window;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Drops the windows that the operator has declared leaks, for a transaction that does not name
 * them.
 *
 * <p>Whether a window is healed depends on the keys that come after {@code MULTI}, when it is too
 * late to {@code WATCH}. So while a healable window is at stake every guard stays parked, the
 * transaction is copied, and at {@code EXEC} it is queued again under the guards that remain.
 * Nothing is dropped any earlier, because an empty transaction keeps every window.
 */
final class Healer {
  static final int MAX_COPY = 1024 * 1024;

  /** The error for the open transaction, unless the window is dropped for it. */
  private record Refusal(Window window, String error) {}

  private final Session session;
  private final Watches watches;
  private final Link link;
  private final SidePool pool;
  private final GuardPolicy policy;
  private final EventSink events;
  private final Exchanges exchanges;
  private final Parking parking;
  private final Rewinder rewinder;
  private final Releaser releaser;
  private final HealedWindows healed = new HealedWindows();
  private @Nullable Refusal refusal;
  private @Nullable Batch copy;

  /** For the command that is being held, which is asked about again after each try. */
  private boolean triedToPark;

  Healer(
      Session session,
      Link link,
      SidePool pool,
      Parking parking,
      Releaser releaser,
      Rewinder rewinder,
      Exchanges exchanges,
      GuardPolicy policy,
      EventSink events) {
    this.session = session;
    this.watches = session.watches();
    this.link = link;
    this.pool = pool;
    this.parking = parking;
    this.releaser = releaser;
    this.rewinder = rewinder;
    this.exchanges = exchanges;
    this.policy = policy;
    this.events = events;
  }

  boolean isCopying() {
    return copy != null;
  }

  int roomInCopy() {
    return copy == null ? 0 : MAX_COPY - copy.sizeInBytes();
  }

  /** Gives the queued commands, if they were being copied. */
  @Nullable Batch stopCopying() {
    Batch copied = copy;
    copy = null;
    return copied;
  }

  void refuseUnlessHealed(Window window, String error) {
    refusal = new Refusal(window, error);
  }

  /** The error that the open transaction is to get, as things stand. */
  @Nullable String refusal() {
    return refusal == null ? null : refusal.error;
  }

  /** That error, if with this command queued the window can no longer be dropped. */
  @Nullable String refusalOnceQueued(Request request) {
    return refusal != null && (refusal.window.isNamed() || refusal.window.isNamedBy(request))
        ? refusal.error
        : null;
  }

  /** Whether the live window is, or may be about to be, one that is healed with no pause. */
  boolean isAtOnceAtStake() {
    return !policy.healAtOnce().isEmpty()
        && (session.backlog().hasWatch() || healsAtOnce(watches.live()));
  }

  private boolean healsAtOnce(@Nullable Window live) {
    return live != null && !live.isIncomplete() && policy.healsAtOnce(live.keys());
  }

  /** Such a key is watched once per attempt, so a second {@code WATCH} may be somebody else's. */
  Admission beforeWatch() {
    Window live = watches.live();
    if (live == null || !healsAtOnce(live) || !mayTryToPark(live)) {
      return Admission.FORWARD;
    }
    return exchanges.holdFor(
        parking
            .borrowAndPark(live, Release.AT_NEXT_WATCH)
            .thenAccept(
                obstacle -> events.emit(obstacle == null ? Count.WINDOW_RELEASED : obstacle)));
  }

  /** Unless this starts a copy, parked windows are still to be resumed. */
  Admission beforeMulti() {
    copy = null;
    Window live = watches.live();
    boolean undecided = parking.parked().stream().anyMatch(Window::isHealable);
    if (undecided && live != null && mayTryToPark(live)) {
      return exchanges.holdFor(parking.borrowAndPark(live, Release.BEFORE_MULTI));
    }
    if (parking.hasParked()
        ? undecided && live == null
        : healsAtOnce(live) && session.acceptsInjection()) {
      copy = new Batch();
    }
    return Admission.FORWARD;
  }

  private boolean mayTryToPark(Window live) {
    boolean may = !triedToPark && parking.obstacleTo(live) == null;
    triedToPark = true;
    return may;
  }

  void onAdmitted() {
    triedToPark = false;
  }

  /** A command that does not fit ends the copy, and every guard goes back first. */
  Admission addToCopy(Request request, ByteBuf bytes, int at, int length) {
    Batch copied = copy;
    Kind kind = request.kind();
    // A nested MULTI or WATCH is answered with an error and queues nothing.
    if (copied == null || kind == Kind.EMPTY || kind == Kind.MULTI || kind == Kind.WATCH) {
      return Admission.FORWARD;
    }
    if (length >= 0 && length <= roomInCopy() && watches.reserve(length)) {
      copied.addEncoded(bytes, at, length);
      return Admission.FORWARD;
    }
    if (parking.hasParked() && !session.backlog().isEmpty()) {
      return Admission.WAIT;
    }
    copy = null;
    return parking.hasParked() && session.isInMulti() && !session.hasFailedTransaction()
        ? requeueUnderParked(copied)
        : Admission.FORWARD;
  }

  Admission requeueUnderParked(Batch copied) {
    return exchanges.holdFor(rewinder.requeue(copied, releaser::resumeParked));
  }

  /** Whether {@link #healLive} could have work, once every reply is in. */
  boolean mayHealLive() {
    Window live = watches.live();
    return copy != null && live != null && !live.isNamed() && !session.backlog().anyNames(live);
  }

  /** At {@code EXEC}, with every reply in. */
  void healAway() {
    for (Window window : List.copyOf(watches.away())) {
      if (window.isHealable() && isLeftover(window)) {
        drop(window);
      }
    }
  }

  /** The same for the window that is on the client's connection. */
  Admission healLive(Batch copied) {
    Window live = watches.live();
    if (live == null || !isLeftover(live) || !healsAtOnce(live)) {
      return Admission.FORWARD;
    }
    Supplier<CompletableFuture<?>> dropLive =
        () -> {
          drop(live);
          return Exchanges.done();
        };
    return exchanges.holdFor(
        pool.mayInjectAs(session.profile().credentials())
            .thenCompose(may -> may ? rewinder.requeue(copied, dropLive) : Exchanges.done()));
  }

  /** An empty transaction has no purpose but to test its watches. */
  private boolean isLeftover(Window window) {
    return !window.isNamed() && !watches.isTransactionEmpty();
  }

  private void drop(Window window) {
    healed.add(window);
    if (refusal != null && refusal.window.equals(window)) {
      refusal = null;
    }
    watches.drop(window, link.now());
    events.emit(Count.WINDOW_HEALED);
  }

  /** The transaction has run, or may have, without the windows that were dropped for it. */
  void reportHealed(RecentCommands commands) {
    healed.report(session.profile().client(), commands, events);
  }

  void forgetTransaction() {
    healed.clear();
    refusal = null;
    copy = null;
  }
}
