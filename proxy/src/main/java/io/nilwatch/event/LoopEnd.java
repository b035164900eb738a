package io.nilwatch.event;

/**
 * The last event of a retry loop.
 *
 * @param attempts for a commit, its tries, with those that no trace could be sure to link to it
 * @param wastedNanos in failed attempts and the pauses after them, without waits for turns
 */
public record LoopEnd(LoopAttempt last, Result result, int attempts, long wastedNanos)
    implements Event {
  /** How it ended. */
  public enum Result {
    COMMITTED,
    /** Its last attempt got nil, and nothing followed that could have been a retry. */
    ABANDONED,
    /** Its last attempt was a {@link Withdrawal}, perhaps because nothing was left to do. */
    WITHDRAWN,
    /** It may have gone on as another. */
    UNKNOWN
  }
}
