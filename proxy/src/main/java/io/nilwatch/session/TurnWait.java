package io.nilwatch.session;

/** The time for which an attempt's {@code WATCH} was held for its turn. */
public record TurnWait(long from, long until) {
  public static final TurnWait NONE = new TurnWait(0, 0);

  public long length() {
    return until - from;
  }

  /** How much of it lies between two times. */
  public long within(long start, long end) {
    return Math.max(0, Math.min(until - start, end - start) - Math.max(from - start, 0));
  }
}
