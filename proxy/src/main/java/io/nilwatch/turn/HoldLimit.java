package io.nilwatch.turn;

import java.util.concurrent.TimeUnit;

/** How long a holder may keep one key's turn, fitted to the windows that have been seen on it. */
final class HoldLimit {
  private static final long SHORTEST = TimeUnit.MILLISECONDS.toNanos(20);
  private static final long HALF_LIFE = TimeUnit.SECONDS.toNanos(10);
  private static final int TIMES_USUAL = 16;

  /** Moves by an eighth towards each window, which settles on the median. */
  private long usual;

  /** A slow client must not lose every turn, however rare its windows are. */
  private long longest;

  private long longestAt;

  void onWindow(long length, long now) {
    usual = usual == 0 ? length : usual + Long.signum(length - usual) * (usual / 8 + 1);
    if (length > longest(now)) {
      longest = length;
      longestAt = now;
    }
  }

  private long longest(long now) {
    return longest >> Math.min(Math.abs(now - longestAt) / HALF_LIFE, Long.SIZE - 1);
  }

  long get(long longestWait, long now) {
    long fitted = Math.max(SHORTEST, Math.max(TIMES_USUAL * usual, longest(now) * 3 / 2));
    return Math.min(fitted, most(longestWait));
  }

  /** So that those behind one leak still get their turns. */
  static long most(long longestWait) {
    return longestWait / 2;
  }
}
