package io.nilwatch.event;

/**
 * An attempt that ended with neither a commit nor a nil.
 *
 * @param stale whether it looks like a compare-and-set whose value had moved
 */
public record Withdrawal(LoopAttempt attempt, Way way, boolean stale) implements Event {
  /** What ended it. */
  public enum Way {
    /** Or {@code RESET}. */
    UNWATCH,
    DISCARD,
    EXECABORT,
    DISCONNECT
  }
}
