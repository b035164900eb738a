package io.nilwatch.turn;

import java.util.concurrent.TimeUnit;

/**
 * Whether turns are helping one key. A turn that changes the key earns half its length, and one
 * that keeps others waiting for nothing costs all of it, so at most a third of the time is wasted.
 */
final class Benefit {
  private static final long AT_FIRST = TimeUnit.MILLISECONDS.toNanos(150);
  private static final long MOST = TimeUnit.MILLISECONDS.toNanos(500);

  /** One stalled holder must not undo a good record. */
  private static final long LONGEST_COUNTED = MOST / 4;

  private static final long FIRST_PAUSE = TimeUnit.SECONDS.toNanos(1);
  static final long LONGEST_PAUSE = TimeUnit.SECONDS.toNanos(60);

  private long balance = AT_FIRST;
  private long nextPause = FIRST_PAUSE;

  void onUseful(long held) {
    balance = Math.min(MOST, balance + Math.min(held, LONGEST_COUNTED) / 2);
    nextPause = balance == MOST ? FIRST_PAUSE : nextPause;
  }

  void onWasted(long held) {
    balance -= Math.min(held, LONGEST_COUNTED);
  }

  /** Costs half: without turns, most of the waiters would have had the same nil. */
  void onConflict(long held) {
    balance -= Math.min(held, LONGEST_COUNTED) / 2;
  }

  /** How long to pause for, or 0 to go on. */
  long pauseDue() {
    return balance < 0 ? nextPause : 0;
  }

  void onPaused(long length) {
    balance = AT_FIRST;
    nextPause = Math.min(2 * length, LONGEST_PAUSE);
  }
}
