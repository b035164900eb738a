package io.nilwatch.orphan;

import io.nilwatch.command.Key;
import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.guard.Admission;
import io.nilwatch.guard.Gate.Incoming;
import io.nilwatch.guard.Rewinder;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A client that was cut inside {@code MULTI} may send the rest with no {@code MULTI} before it, and
 * Redis would run each command at once. The {@code EXEC} behind them gives such commands away. Only
 * a write to a key of the orphan waits for that {@code EXEC}, and only one on each connection.
 */
final class RestOfMulti {
  private static final long WAIT_FOR_EXEC = TimeUnit.MILLISECONDS.toNanos(250);
  private static final int MAX_BYTES_HELD = 1024 * 1024;
  private static final Set<Kind> ENDS = Set.of(Kind.EXEC, Kind.DISCARD);
  private static final Set<Kind> STARTS = Set.of(Kind.WATCH, Kind.MULTI);

  private enum State {
    BEFORE_FIRST_WRITE,
    AFTER_FIRST_WRITE,
    WAITING,
    WAITED,
    /** Every command up to the {@code EXEC} is refused. */
    REFUSING,
    OVER
  }

  private final OrphanGate gate;
  private State state = State.BEFORE_FIRST_WRITE;
  private String why = "";

  /** An orphan whose key is written by what has arrived behind the current command. */
  private @Nullable Orphan writtenBehind;

  RestOfMulti(OrphanGate gate) {
    this.gate = gate;
  }

  int bytesWantedWhole() {
    return state == State.WAITING ? MAX_BYTES_HELD : 0;
  }

  Admission admit(Incoming command) {
    Request request = command.request();
    if (state == State.REFUSING) {
      return refuse(request.kind());
    }
    if (state == State.OVER || !gate.mayContinueMulti() || !hasEffect(request)) {
      return Admission.FORWARD;
    }
    List<Orphan> written =
        orphansInMulti(command.isWhole() ? OrphanGate.keysWrittenBy(request) : leadingKey(request))
            .toList();
    if (written.isEmpty() && state == State.AFTER_FIRST_WRITE) {
      return Admission.FORWARD;
    }
    writtenBehind = null;
    Kind next = command.firstBehind(this::endsSearch);
    if (next == null && written.isEmpty()) {
      state = State.AFTER_FIRST_WRITE;
      return Admission.FORWARD;
    }
    if (next == null) {
      return admitLoneWrite(written);
    }
    Orphan orphan = written.isEmpty() ? writtenBehind : written.get(0);
    if (ENDS.contains(next) && (orphan != null || (orphan = gate.chargeUnwatched()) != null)) {
      report(orphan);
      state = State.REFUSING;
      return refuse(request.kind());
    }
    state = State.OVER;
    return Admission.FORWARD;
  }

  private static boolean hasEffect(Request request) {
    return OrphanGate.mayWrite(request) || request.command().name().endsWith("PUBLISH");
  }

  /** All that is known of a long command while it arrives. */
  private static Stream<Key> leadingKey(Request write) {
    return Stream.ofNullable(write.hasLeadingKey() ? write.text(1) : null).map(Key::new);
  }

  private Stream<Orphan> orphansInMulti(Stream<Key> keys) {
    return keys.flatMap(gate::orphansWatching).filter(orphan -> orphan.inMulti > 0);
  }

  private boolean endsSearch(Request behind) {
    if (writtenBehind == null) {
      writtenBehind = orphansInMulti(OrphanGate.keysWrittenBy(behind)).findFirst().orElse(null);
    }
    return ENDS.contains(behind.kind()) || STARTS.contains(behind.kind());
  }

  /**
   * A client that waits for each {@code QUEUED} sends no {@code EXEC} in time, and looks like any
   * other writer of the key. So such a write is refused once for each connection that was cut.
   */
  private Admission admitLoneWrite(List<Orphan> written) {
    if (state != State.WAITING && state != State.WAITED) {
      state = State.WAITING;
      gate.link.schedule(this::endWait, WAIT_FOR_EXEC);
    }
    Orphan orphan = written.stream().filter(it -> it.loneWritesLeft > 0).findFirst().orElse(null);
    if (state == State.WAITING || (orphan != null && !gate.session.backlog().isEmpty())) {
      return Admission.WAIT;
    }
    state = State.OVER;
    if (orphan == null || !gate.session.acceptsInjection()) {
      return Admission.FORWARD;
    }
    orphan.loneWritesLeft--;
    report(orphan);
    return gate.guards.refuse(Rewinder.errorFor(why));
  }

  private void endWait() {
    if (state == State.WAITING) {
      state = State.WAITED;
      gate.link.wake();
    }
  }

  private void report(Orphan orphan) {
    why = gate.reportRefusal(orphan);
    gate.link.reportAbort(why);
  }

  private Admission refuse(Kind kind) {
    if (gate.session.isUnobserved()) {
      gate.link.closeAsLost(why);
      return Admission.WAIT;
    }
    if (!gate.session.backlog().isEmpty()) {
      return Admission.WAIT;
    }
    state = ENDS.contains(kind) ? State.OVER : state;
    return kind == Kind.EMPTY ? Admission.FORWARD : gate.guards.refuse(Rewinder.errorFor(why));
  }
}
