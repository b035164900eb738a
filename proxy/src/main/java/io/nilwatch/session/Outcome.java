package io.nilwatch.session;

/** How a transaction ended, as its client saw it. */
public enum Outcome {
  COMMITTED,
  /** {@code EXEC} answered nil. */
  CONFLICT,
  /** {@code EXEC} answered with an error. */
  FAILED,
  /** {@code DISCARD} or {@code RESET}. */
  DISCARDED
}
