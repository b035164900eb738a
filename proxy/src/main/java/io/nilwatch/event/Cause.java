package io.nilwatch.event;

/** What happened to the key that aborted a transaction. */
public enum Cause {
  OWN_WRITE,
  /** Another connection through this proxy. */
  LOCAL_WRITE,
  /** A connection through another sidecar of the fleet. */
  PEER_WRITE,
  EXTERNAL_WRITE,
  EXPIRED,
  /** Gone, for a reason that Redis does not tell: deleted elsewhere, evicted or expired. */
  REMOVED,
  FLUSHED,
  /** A fault left a parked guard unverifiable, so the proxy aborted to be safe. */
  GUARD_LOST,
  /** Nothing: {@code check --provoke} gave the nil. */
  PROVOKED,
  /** The server could not be asked, or more than one cause fits. */
  UNKNOWN
}
