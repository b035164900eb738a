package io.nilwatch.event;

/** Why a held {@code WATCH} went ahead. */
public enum WaitEnd {
  /** Nobody was ahead of it. In a fleet it has waited for one round trip to learn that. */
  FREE,
  /** Its turn came. */
  TURN,
  /** It had waited for {@code --turn-wait}, or for as long as its clients seem to bear. */
  TIMEOUT,
  /**
   * Turns on its key were paused, it held up others, its client left, or the proxy is shutting
   * down.
   */
  LET_THROUGH
}
