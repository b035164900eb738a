package io.nilwatch.guard;

import io.netty.buffer.ByteBuf;
import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.event.Event.Count;
import io.nilwatch.event.EventSink;
import io.nilwatch.note.Note;
import io.nilwatch.resp.Batch;
import io.nilwatch.session.RecentCommands;
import io.nilwatch.session.Release;
import io.nilwatch.session.Session;
import io.nilwatch.session.Watch;
import io.nilwatch.session.Watches;
import io.nilwatch.session.Window;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Drops the windows that the operator has declared leaks, or that a {@link Rescue} knows for leaks,
 * for a transaction that does not name them.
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
  private final Rescue rescue;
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
      Rescue rescue,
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
    this.rescue = rescue;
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
  boolean isAtOnceAtStake(Note next) {
    return (!policy.healAtOnce().isEmpty() && session.backlog().hasWatch())
        || dropsAtOnce(watches.live(), next);
  }

  private boolean dropsAtOnce(@Nullable Window live, Note borrower) {
    return live != null && (isDeclaredAtOnce(live) || isLeftBehind(live, borrower));
  }

  private boolean isDeclaredAtOnce(Window live) {
    return !live.isIncomplete() && policy.healsAtOnce(live.keys());
  }

  /** A window that is half way back can abort whatever is decided. */
  private boolean isLeftBehind(Window window, Note borrower) {
    return policy.lingering() == GuardPolicy.Lingering.RELEASE
        && window.state() != Window.State.RESUMING
        && rescue.isLeftBehind(window, borrower);
  }

  /** A second {@code WATCH} may be somebody else's, and must not share the leak's dirty bit. */
  Admission beforeWatch(Note next) {
    Window live = watches.live();
    if (live == null || !dropsAtOnce(live, next) || !mayTryToPark(live)) {
      return Admission.FORWARD;
    }
    return exchanges.holdFor(
        parking
            .borrowAndPark(live, Release.AT_NEXT_WATCH)
            .thenAccept(
                obstacle -> events.emit(obstacle == null ? Count.WINDOW_RELEASED : obstacle)));
  }

  /** Unless this starts a copy, parked windows are still to be resumed. */
  Admission beforeMulti(Note multi) {
    copy = null;
    Window live = watches.live();
    boolean undecided =
        parking.parked().stream().anyMatch(it -> it.isHealable() || isLeftBehind(it, multi));
    if (undecided && live != null && mayTryToPark(live)) {
      return exchanges.holdFor(parking.borrowAndPark(live, Release.BEFORE_MULTI));
    }
    if (parking.hasParked()
        ? undecided && live == null
        : dropsAtOnce(live, multi) && session.acceptsInjection()) {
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
      if (mayDrop(window, window.isHealable())) {
        drop(window);
      }
    }
  }

  /** The same for the window that is on the client's connection. */
  Admission healLive(Batch copied) {
    Window live = watches.live();
    if (live == null || !mayDrop(live, isDeclaredAtOnce(live))) {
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
  private boolean mayDrop(Window window, boolean declared) {
    return !window.isNamed() && !watches.isTransactionEmpty() && (declared || isRescued(window));
  }

  /** Only a declaration says that a key which is watched afresh needs no earlier watch. */
  private boolean isRescued(Window window) {
    return isLeftBehind(window, session.noteOfMulti())
        && window.watches().stream().noneMatch(Watch::isNamed);
  }

  private void drop(Window window) {
    boolean rescued = isRescued(window);
    healed.add(window, rescued ? window.watches().get(0).note().site() : null);
    if (refusal != null && refusal.window.equals(window)) {
      refusal = null;
    }
    watches.drop(window, link.now());
    events.emit(rescued ? Count.WINDOW_RESCUED : Count.WINDOW_HEALED);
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
