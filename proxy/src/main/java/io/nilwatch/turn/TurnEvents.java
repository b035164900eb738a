package io.nilwatch.turn;

import io.nilwatch.command.Key;
import io.nilwatch.session.Client;

/** What turns tell the outside. Called on the event loop, so nothing here may block. */
public interface TurnEvents {
  /** Why a held {@code WATCH} went ahead. */
  enum WaitEnd {
    /** Nobody was ahead of it. In a fleet it has waited for one round trip to learn that. */
    FREE,
    /** Its turn came. */
    TURN,
    /** It had waited for {@code --turn-wait}. */
    TIMEOUT,
    /** Turns on its key were paused, or the proxy is shutting down. */
    LET_THROUGH
  }

  /** Once for each {@code WATCH} that was held. */
  void onTurnWaited(long nanos, WaitEnd end);

  /** A {@code WATCH} on a hot key was not held, because the queues are full. */
  void onTurnSkipped();

  /** A client of this sidecar has kept the turn past its limit while others waited. */
  void onTurnLost(Key key, Client holder);

  /** Turns are not helping a key that a client of this sidecar watches. */
  void onTurnsPaused(Key key, long nanos);

  /** Turns have stopped passing between sidecars, or have started again. They do at first. */
  void onTurnsShared(boolean shared);
}
