package io.nilwatch.orphan;

import io.nilwatch.command.Key;
import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.guard.Admission;
import io.nilwatch.guard.Gate.Incoming;
import io.nilwatch.guard.Rewinder;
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
    Orphan written = gate.watching(gate.orphans.inMulti, keysWrittenBy(command));
    if (written == null && state == State.AFTER_FIRST_WRITE) {
      return Admission.FORWARD;
    }
    writtenBehind = null;
    Kind next = command.firstBehind(this::endsSearch);
    if (next == null && written == null) {
      state = State.AFTER_FIRST_WRITE;
      return Admission.FORWARD;
    }
    if (next == null) {
      return admitLoneWrite(command);
    }
    Orphan orphan = written == null ? writtenBehind : written;
    String cut =
        !ENDS.contains(next) ? null : orphan == null ? gate.chargeUnwatched() : orphan.reason;
    if (cut != null) {
      report(cut);
      state = State.REFUSING;
      return refuse(request.kind());
    }
    state = State.OVER;
    return Admission.FORWARD;
  }

  private static boolean hasEffect(Request request) {
    return OrphanGate.mayWrite(request) || request.command().name().endsWith("PUBLISH");
  }

  /** While a long command arrives, only its leading key is known. */
  private static Stream<Key> keysWrittenBy(Incoming command) {
    Request write = command.request();
    return command.isWhole()
        ? OrphanGate.keysWrittenBy(write)
        : Stream.ofNullable(write.hasLeadingKey() ? write.text(1) : null).map(Key::new);
  }

  private boolean endsSearch(Request behind) {
    if (writtenBehind == null) {
      writtenBehind = gate.watching(gate.orphans.inMulti, OrphanGate.keysWrittenBy(behind));
    }
    return ENDS.contains(behind.kind()) || STARTS.contains(behind.kind());
  }

  /**
   * A client that waits for each {@code QUEUED} sends no {@code EXEC} in time, and looks like any
   * other writer of the key. So such a write is refused once for each connection that was cut.
   */
  private Admission admitLoneWrite(Incoming command) {
    if (state != State.WAITING && state != State.WAITED) {
      state = State.WAITING;
      gate.link.schedule(this::endWait, WAIT_FOR_EXEC);
    }
    Orphan orphan = gate.watching(gate.orphans.stoppingLoneWrites, keysWrittenBy(command));
    if (state == State.WAITING || (orphan != null && !gate.session.backlog().isEmpty())) {
      return Admission.WAIT;
    }
    state = State.OVER;
    if (orphan == null || !gate.session.acceptsInjection()) {
      return Admission.FORWARD;
    }
    gate.orphans.chargeLoneWrite(orphan);
    report(orphan.reason);
    return gate.guards.refuse(Rewinder.errorFor(why));
  }

  private void endWait() {
    if (state == State.WAITING) {
      state = State.WAITED;
      gate.link.wake();
    }
  }

  private void report(String cut) {
    why = gate.reportRefusal(cut);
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
