package io.nilwatch.event;

/** Why a held {@code WATCH} went ahead. */
public enum WaitEnd {
  /** Nobody was ahead of it. In a fleet it has waited for one round trip to learn that. */
  FREE,
  /** Its turn came. */
  TURN,
  /** It had waited for {@code --turn-wait}. */
  TIMEOUT,
  /** Turns on its key were paused, or the proxy is shutting down. */
  LET_THROUGH
}
