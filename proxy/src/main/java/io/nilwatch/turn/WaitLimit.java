package io.nilwatch.turn;

import java.util.concurrent.TimeUnit;

/**
 * How long a {@code WATCH} may be held. A client that hangs up on one shows its time-out, which is
 * the application's and so holds for every key. It may also have crashed, so the limit creeps back
 * up, and more slowly each time that this proves wrong.
 */
final class WaitLimit {
  /** A shorter wait harms nobody. */
  static final long HARMLESS = TimeUnit.MILLISECONDS.toNanos(20);

  private static final long FIRST_DOUBLING = TimeUnit.SECONDS.toNanos(30);
  private static final long SLOWEST_DOUBLING = TimeUnit.MINUTES.toNanos(30);
  private static final int DOUBLINGS_REMEMBERED = 8;

  private final long declared;
  private long lowered;
  private long loweredAt;

  /** How long the limit takes to double; 0 until a client has hung up. */
  private long doubling;

  WaitLimit(long declared) {
    this.declared = declared;
  }

  long get(long now) {
    return doubling == 0
        ? declared
        : Math.min(declared, (long) (lowered * Math.pow(2, doublingsUntil(now))));
  }

  /** Returns whether this is news, and not one more of several that hang up together. */
  boolean onHangUp(long waited, long now) {
    if (waited < HARMLESS) {
      return false;
    }
    lowered = Math.min(get(now), waited / 2);
    boolean first = doubling == 0 || doublingsUntil(now) > DOUBLINGS_REMEMBERED;
    boolean again = !first && doublingsUntil(now) > 0.5;
    if (first || again) {
      doubling = first ? FIRST_DOUBLING : Math.min(4 * doubling, SLOWEST_DOUBLING);
    }
    loweredAt = now;
    return first || again;
  }

  private double doublingsUntil(long now) {
    return (double) (now - loweredAt) / doubling;
  }
}
