package io.nilwatch.event;

/** How far the evidence goes. */
public enum Certainty {
  /** Follows from the order of events, so it is never wrong. */
  CONFIRMED,
  PROBABLE,
  UNKNOWN
}
