package io.nilwatch.turn;

import java.util.concurrent.TimeUnit;

/**
 * Whether turns are helping one key. A turn that changes the key earns half its length, and one
 * that keeps others waiting for nothing costs all of it, so at most a third of the time is wasted.
 */
final class Benefit {
  static final long LONGEST_PAUSE = TimeUnit.SECONDS.toNanos(60);
  private static final long FIRST_PAUSE = TimeUnit.SECONDS.toNanos(1);
  private static final long LEAST_SAVINGS = TimeUnit.MILLISECONDS.toNanos(500);
  private static final double AT_FIRST = 0.3;

  /** At most 1. */
  private double balance = AT_FIRST;

  private long nextPause = FIRST_PAUSE;

  /** The length of a turn, as a share of the most that can be saved up: two longest turns. */
  static double weightOf(Ticket ticket, long now) {
    long held = Math.min(now - ticket.grantedAt, ticket.terms.holdLimit());
    return (double) held / Math.max(LEAST_SAVINGS, ticket.terms.longestWait());
  }

  void onUseful(double weight) {
    balance = Math.min(1, balance + weight / 2);
    nextPause = balance == 1 ? FIRST_PAUSE : nextPause;
  }

  void onWasted(double weight) {
    balance -= weight;
  }

  /** Costs half: without turns, most of the waiters would have had the same nil. */
  void onConflict(double weight) {
    balance -= weight / 2;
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
