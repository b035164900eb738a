package io.nilwatch.orphan;

import io.nilwatch.command.Key;
import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.guard.Admission;
import io.nilwatch.guard.Gate;
import io.nilwatch.guard.Guards;
import io.nilwatch.guard.Link;
import io.nilwatch.resp.Header;
import io.nilwatch.session.Outcome;
import io.nilwatch.session.Profile;
import io.nilwatch.session.Session;
import io.nilwatch.session.SessionListener;
import io.nilwatch.session.Window;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Stands before a connection that is newer than an orphaned window, and so may be its client's
 * second. Nothing else tells: a client's name, user and database can all change as it reconnects.
 *
 * <p>The doubt ends with the first command that would have cleared the orphan's watch. Until then a
 * transaction is refused unless it has a watch of its own, on each of the orphans' keys that it
 * names.
 *
 * <p>A client that was cut inside {@code MULTI} sends the rest with no {@code MULTI} before it, and
 * Redis would run each command at once. The {@code EXEC} behind them gives such commands away.
 */
public final class OrphanGate implements Gate, SessionListener {
  private static final long LOOK_AHEAD = TimeUnit.MILLISECONDS.toNanos(250);
  private static final int MAX_LOOK_AHEAD_BYTES = 1024 * 1024;
  private static final int MAX_KEYS = 64;
  private static final Set<Kind> CONTROLS = Set.of(Kind.WATCH, Kind.MULTI, Kind.EXEC, Kind.DISCARD);

  /** What is known of whether the client believes itself inside the orphan's {@code MULTI}. */
  private enum Remainder {
    UNKNOWN,
    /** A write is held, to see whether an {@code EXEC} follows. */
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
  private boolean refusedWrite;
  private boolean cleared;
  private String error = "";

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
    return mayBeRemainder() ? MAX_LOOK_AHEAD_BYTES : 0;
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
    if (error.isEmpty()) {
      error =
          ("EXECABORT Transaction discarded by nilwatch: a connection was lost after its WATCH"
                  + " (%s), and this may be the transaction that it guarded. Start again.")
              .formatted(reason);
    }
    if (kind == Kind.EXEC) {
      return admitExec();
    }
    if (kind == Kind.WATCH || kind == Kind.MULTI) {
      remainder = Remainder.RULED_OUT;
    } else if (session.backlog().isMultiSent()) {
      noteKeys(request);
    } else if (request.command().writes() && !session.isUnobserved() && mayBeRemainder()) {
      return admitWrite(command);
    }
    return Admission.FORWARD;
  }

  private void noteKeys(Request request) {
    for (int i = 0; i < request.keyCount() && named.size() <= MAX_KEYS; i++) {
      if (orphans.mayHaveWatchedBefore(connectedAt, request.keyHash(i))
          && !isWatched(request.key(i))) {
        named.add(request.key(i));
      }
    }
  }

  private boolean isWatched(Key key) {
    return session.watches().all().stream().anyMatch(window -> window.watchOn(key) != null);
  }

  private Admission admitExec() {
    if (session.isUnobserved()) {
      guards.oweAbort();
      cleared = true;
      return Admission.FORWARD;
    }
    if (!session.backlog().isEmpty()) {
      return Admission.WAIT;
    }
    boolean guarded =
        !session.watches().isEmpty()
            && named.size() <= MAX_KEYS
            && named.stream().allMatch(this::isWatched);
    if (guarded || !session.isInMulti()) {
      return Admission.FORWARD;
    }
    report();
    return guards.abort(error);
  }

  private Admission admitWrite(Incoming command) {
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
    return guards.refuse(error);
  }

  private void endLookAhead() {
    if (remainder == Remainder.AWAITED) {
      remainder = Remainder.UNSEEN;
      link.wake();
    }
  }

  private boolean mayWriteOrphansKey(Incoming command) {
    Request request = command.request();
    for (int i = 0; i < request.keyCount(); i++) {
      if (request.mayWriteKey(i) && orphans.mayHaveWatchedBefore(connectedAt, request.keyHash(i))) {
        return true;
      }
    }
    return !command.isWhole();
  }

  private Admission refuseRemainder(Kind kind) {
    if (session.isUnobserved()) {
      link.closeAsLost();
      return Admission.WAIT;
    }
    if (!session.backlog().isEmpty()) {
      return Admission.WAIT;
    }
    if (kind == Kind.EXEC || kind == Kind.DISCARD) {
      remainder = Remainder.RULED_OUT;
      cleared = true;
    }
    return kind == Kind.EMPTY ? Admission.FORWARD : guards.refuse(error);
  }

  private void report() {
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

  private void clear() {
    cleared = true;
    named.clear();
  }
}
