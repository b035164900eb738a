package io.nilwatch.fleet;

import io.nilwatch.session.OperatorLog;

/** What the fleet tells the outside. Nothing here may block. */
public interface FleetEvents extends OperatorLog {
  /** Why a message was ignored. */
  enum Drop {
    /** Not sealed with the secret, too large, or malformed. */
    INVALID,
    /** Replayed, or too late. */
    STALE
  }

  void onFleetMessageDropped(Drop reason);
}
