package io.nilwatch.event;

import io.nilwatch.command.Key;
import io.nilwatch.session.Client;
import io.nilwatch.session.Outcome;
import io.nilwatch.session.UnobservedReason;
import java.util.List;
import java.util.stream.Stream;

/**
 * Something that the proxy tells the outside. What happens on a calm connection is a constant, so
 * that telling it allocates nothing.
 */
public sealed interface Event
    permits Event.Count,
        Event.TransactionEnded,
        Event.Unobserved,
        Event.OwnAbort,
        Event.OrphanRefused,
        Event.TurnWaited,
        Event.TurnLost,
        Event.TurnsPaused,
        Event.TurnsShared,
        Event.OfRule,
        Conflict,
        Withdrawal,
        LoopEnd,
        Healing,
        Obstacle,
        CloseCause {
  /** A finding, or its withdrawal. Those name a rule, which this package comes before. */
  non-sealed interface OfRule extends Event {}

  /** What is only counted. */
  enum Count implements Event {
    /** A guarded transaction outside any sampled trace committed on its first try, with no wait. */
    FIRST_TRY_COMMIT,
    WINDOW_LINGERED,
    WINDOW_RELEASED,
    WINDOW_RESUMED,
    WINDOW_HEALED,
    WINDOW_RESCUED,
    /** A fault left a parked guard unverifiable. */
    GUARD_LOST,
    /** In place of a finding that the operator has accepted on such keys. */
    FINDING_IGNORED,
    /** A {@code WATCH} on a hot key was not held, because the queues are full. */
    TURN_SKIPPED,
    CONNECTION_OPENED,
    SIDE_CONNECTION_OPENED,
    SIDE_CONNECTION_CLOSED,
    /** Not sealed with the secret, too large, or malformed. */
    FLEET_MESSAGE_INVALID,
    /** Replayed, or too late. */
    FLEET_MESSAGE_STALE
  }

  record TransactionEnded(Outcome outcome, boolean guarded) implements Event {
    private static final List<TransactionEnded> PLAIN = all(false);
    private static final List<TransactionEnded> GUARDED = all(true);

    private static List<TransactionEnded> all(boolean guarded) {
      return Stream.of(Outcome.values()).map(each -> new TransactionEnded(each, guarded)).toList();
    }

    @SuppressWarnings("EnumOrdinal")
    public static TransactionEnded of(Outcome outcome, boolean guarded) {
      return (guarded ? GUARDED : PLAIN).get(outcome.ordinal());
    }
  }

  /** A connection is only forwarded from now on. */
  record Unobserved(UnobservedReason reason) implements Event {}

  /** A warning that the proxy has aborted a transaction, which comes in storms. */
  record OwnAbort(String message) implements Event {}

  /** A transaction was refused, because an orphaned window may have been its guard. */
  record OrphanRefused(Client client, String server, int database, long time) implements Event {}

  /** Once for each {@code WATCH} that was held. */
  record TurnWaited(long nanos, WaitEnd end) implements Event {}

  /** A client of this sidecar has kept the turn past its limit while others waited. */
  record TurnLost(Key key, Client holder) implements Event {}

  /** Turns are not helping a key that a client of this sidecar watches. */
  record TurnsPaused(Key key, long nanos) implements Event {}

  /** Turns have stopped passing between sidecars, or have started again. They do at first. */
  record TurnsShared(boolean shared) implements Event {}
}
