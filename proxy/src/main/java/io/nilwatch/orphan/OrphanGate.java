package io.nilwatch.orphan;

import io.nilwatch.command.EarlyKeys;
import io.nilwatch.command.Key;
import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.command.SideEffects;
import io.nilwatch.guard.Admission;
import io.nilwatch.guard.Gate;
import io.nilwatch.guard.Guards;
import io.nilwatch.guard.Link;
import io.nilwatch.guard.Rewinder;
import io.nilwatch.resp.Header;
import io.nilwatch.session.Budget;
import io.nilwatch.session.Outcome;
import io.nilwatch.session.Profile;
import io.nilwatch.session.Session;
import io.nilwatch.session.SessionListener;
import io.nilwatch.session.UnobservedReason;
import io.nilwatch.session.Window;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Stands before a connection that is newer than an orphaned window, and so may be its client's
 * second. Nothing else tells: a client's name, user and database can all change as it reconnects.
 *
 * <p>The doubt ends with the first command that would have cleared the orphan's watch. Until then a
 * transaction is refused unless it has a watch of its own, on each of the orphans' keys that it
 * names. A command whose keys are not known names them all.
 *
 * <p>A client that was cut inside {@code MULTI} sends the rest with no {@code MULTI} before it, and
 * Redis would run each command at once. The {@code EXEC} behind them gives such commands away.
 * Reads are not held for that: they harm nothing, and cannot be told from a client's handshake.
 */
public final class OrphanGate extends SessionListener implements Gate {
  private static final long LOOK_AHEAD = TimeUnit.MILLISECONDS.toNanos(250);
  private static final int MAX_LOOK_AHEAD_BYTES = 1024 * 1024;
  private static final int MAX_KEYS = 64;
  private static final Set<Kind> CONTROLS = Set.of(Kind.WATCH, Kind.MULTI, Kind.EXEC, Kind.DISCARD);

  /** What is known of whether the client believes itself inside the orphan's {@code MULTI}. */
  private enum Remainder {
    UNKNOWN,
    /** A command with a side effect is held, to see whether an {@code EXEC} follows. */
    AWAITED,
    /** None has followed in time. */
    UNSEEN,
    /** Every command up to that {@code EXEC} is refused. */
    SEEN,
    RULED_OUT
  }

  private final Session session;
  private final Link link;
  private final Guards guards;
  private final Orphans orphans;
  private final String server;
  private final OrphanEvents events;
  private final long connectedAt;

  /** The orphans' keys that the transaction names. */
  private final Set<Key> named = new HashSet<>();

  private Remainder remainder = Remainder.UNKNOWN;
  private boolean namesEveryKey;
  private boolean refusedWrite;
  private boolean guarded;
  private boolean cleared;
  private String why = "";

  private OrphanGate(
      Session session,
      Link link,
      Guards guards,
      Orphans orphans,
      String server,
      OrphanEvents events) {
    this.session = session;
    this.link = link;
    this.guards = guards;
    this.orphans = orphans;
    this.server = server;
    this.events = events;
    this.connectedAt = link.now();
  }

  public static OrphanGate attach(
      Session session,
      Link link,
      Guards guards,
      Orphans orphans,
      String server,
      OrphanEvents events) {
    OrphanGate gate = new OrphanGate(session, link, guards, orphans, server, events);
    session.addListener(gate);
    return gate;
  }

  @Override
  public int bytesWantedWhole() {
    boolean queuing =
        !cleared && session.backlog().isMultiSent() && orphans.reasonBefore(connectedAt) != null;
    return queuing || mayBeRemainder() ? MAX_LOOK_AHEAD_BYTES : 0;
  }

  private boolean mayBeRemainder() {
    return !cleared && remainder != Remainder.RULED_OUT && orphans.anyInMultiBefore(connectedAt);
  }

  @Override
  public Admission admit(Incoming command, long now) {
    Request request = command.request();
    Kind kind = request.kind();
    if (remainder == Remainder.SEEN) {
      return refuseRemainder(kind);
    }
    String reason = cleared ? null : orphans.reasonBefore(connectedAt);
    if (reason == null) {
      return Admission.FORWARD;
    }
    if (why.isEmpty()) {
      why =
          "a connection was lost after its WATCH (%s), and this may be the transaction that it guarded"
              .formatted(reason);
    }
    if (kind == Kind.EXEC) {
      return admitExec();
    }
    if (kind == Kind.WATCH || kind == Kind.MULTI) {
      remainder = Remainder.RULED_OUT;
    } else if (session.backlog().isMultiSent()) {
      noteKeys(command);
    } else if (!session.isUnobserved()
        && mayBeRemainder()
        && SideEffects.mayHave(request.command())) {
      return admitSideEffect(command);
    }
    return Admission.FORWARD;
  }

  private void noteKeys(Incoming command) {
    Request request = command.request();
    List<Key> keys = command.isWhole() ? request.keys() : EarlyKeys.of(request);
    if (keys == null || request.hasHiddenKeys()) {
      namesEveryKey = true;
      return;
    }
    for (Key key : keys) {
      if (!namesEveryKey && isOrphans(key.hashCode()) && !isWatched(key) && !named.contains(key)) {
        namesEveryKey =
            named.size() == MAX_KEYS || !session.watches().reserve((int) Budget.costOf(key));
        if (!namesEveryKey) {
          named.add(key);
        }
      }
    }
  }

  private boolean isOrphans(int keyHash) {
    return orphans.mayHaveWatchedBefore(connectedAt, keyHash);
  }

  private boolean watchesWhatItNames() {
    if (!namesEveryKey) {
      return named.stream().allMatch(this::isWatched);
    }
    List<Key> watched =
        session.watches().all().stream().flatMap(window -> window.keys().stream()).toList();
    return !orphans.mayHaveWatchedOthersBefore(connectedAt, watched);
  }

  private boolean isWatched(Key key) {
    return session.watches().all().stream().anyMatch(window -> window.watchOn(key) != null);
  }

  private Admission admitExec() {
    if (session.isUnobserved()) {
      guards.oweAbort(why);
      cleared = true;
      return Admission.FORWARD;
    }
    if (!session.backlog().isEmpty()) {
      return Admission.WAIT;
    }
    if (!session.isInMulti()) {
      return Admission.FORWARD;
    }
    guarded = !session.watches().isEmpty() && watchesWhatItNames();
    if (guarded) {
      return Admission.FORWARD;
    }
    report();
    return guards.abort(Rewinder.errorFor(why));
  }

  private Admission admitSideEffect(Incoming command) {
    boolean suspect = !refusedWrite && mayWriteOrphansKey(command);
    if (remainder == Remainder.UNSEEN && !suspect) {
      return Admission.FORWARD;
    }
    Kind next = command.firstBehind(CONTROLS);
    if (next == Kind.WATCH || next == Kind.MULTI) {
      remainder = Remainder.RULED_OUT;
      return Admission.FORWARD;
    }
    if (next != null) {
      remainder = Remainder.SEEN;
      report();
      return refuseRemainder(command.request().kind());
    }
    if (remainder == Remainder.UNKNOWN) {
      remainder = Remainder.AWAITED;
      link.schedule(this::endLookAhead, LOOK_AHEAD);
    }
    if (remainder == Remainder.AWAITED || !session.backlog().isEmpty()) {
      return Admission.WAIT;
    }
    if (!session.acceptsInjection()) {
      return Admission.FORWARD;
    }
    refusedWrite = true;
    remainder = Remainder.UNKNOWN;
    report();
    return guards.refuse(Rewinder.errorFor(why));
  }

  private void endLookAhead() {
    if (remainder == Remainder.AWAITED) {
      remainder = Remainder.UNSEEN;
      link.wake();
    }
  }

  private boolean mayWriteOrphansKey(Incoming command) {
    Request request = command.request();
    if (!command.isWhole()) {
      List<Key> keys = EarlyKeys.of(request);
      return keys == null
          ? request.command().writes() || request.hasHiddenWrites()
          : keys.stream().anyMatch(key -> isOrphans(key.hashCode()));
    }
    for (int i = 0; i < request.keyCount(); i++) {
      if (request.mayWriteKey(i) && isOrphans(request.keyHash(i))) {
        return true;
      }
    }
    return SideEffects.mayWriteUnnamedKeys(request);
  }

  private Admission refuseRemainder(Kind kind) {
    if (session.isUnobserved()) {
      link.closeAsLost(why);
      return Admission.WAIT;
    }
    if (!session.backlog().isEmpty()) {
      return Admission.WAIT;
    }
    if (kind == Kind.EXEC || kind == Kind.DISCARD) {
      remainder = Remainder.RULED_OUT;
      cleared = true;
    }
    return kind == Kind.EMPTY ? Admission.FORWARD : guards.refuse(Rewinder.errorFor(why));
  }

  private void report() {
    link.reportAbort(why);
    Profile profile = session.profile();
    events.onOrphanRefused(profile.client(), server, profile.database(), link.now());
  }

  @Override
  public void onRan(Request request, Header reply, long sentAt, long now) {
    if ((request.kind() == Kind.UNWATCH || request.kind() == Kind.RESET) && !reply.isError()) {
      clear();
    }
  }

  @Override
  public void onTransactionEnded(Outcome outcome, @Nullable Window guilty, long sentAt, long now) {
    clear();
  }

  /** A transaction whose replies cannot be counted is not seen to end. */
  @Override
  public void onUnobserved(UnobservedReason reason) {
    if (guarded) {
      clear();
    }
  }

  private void clear() {
    cleared = true;
    named.clear();
  }
}
