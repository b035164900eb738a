package io.nilwatch.turn;

import java.util.concurrent.TimeUnit;

/**
 * Whether turns are helping one key. A turn that changes the key earns half its length, and one
 * that keeps others waiting for nothing costs all of it, so at most a third of the time is wasted.
 * A wait that leads to no commit is a cost too, since its client would have been done sooner
 * without.
 */
final class Benefit {
  static final long LONGEST_PAUSE = TimeUnit.SECONDS.toNanos(60);
  private static final long FIRST_PAUSE = TimeUnit.SECONDS.toNanos(1);
  private static final long LEAST_SAVINGS = TimeUnit.MILLISECONDS.toNanos(500);
  private static final double AT_FIRST = 0.3;

  /** Turns are on trial from a pause until this much of them has been useful: ten seconds. */
  private static final double TRIAL = 20;

  /** Needless waits count so many times on trial, which ends one before the queue is long again. */
  private static final int ON_TRIAL = 8;

  /** They count half with so many waiters, which lets one attempt in twenty find nothing to do. */
  private static final double LONG_QUEUE = 10;

  /** At most 1. */
  private double balance = AT_FIRST;

  private long nextPause = FIRST_PAUSE;
  private double trialLeft;

  /** The length of a turn, as a share of the most that can be saved up: two longest turns. */
  static double weightOf(Ticket ticket, long now) {
    return share(Math.min(now - ticket.grantedAt, ticket.terms.holdLimit()), ticket);
  }

  private static double share(long length, Ticket ticket) {
    return (double) length / Math.max(LEAST_SAVINGS, ticket.terms.longestWait());
  }

  void onUseful(double weight) {
    balance = Math.min(1, balance + weight / 2);
    trialLeft = Math.max(0, trialLeft - weight);
    nextPause = trialLeft == 0 ? FIRST_PAUSE : nextPause;
  }

  void onNeedlessWait(Ticket ticket, int waiters, long now) {
    long waited = (ticket.granted ? ticket.grantedAt : now) - ticket.enteredAt;
    double weight = share(Math.max(0, waited - WaitLimit.HARMLESS), ticket);
    balance -= weight * (trialLeft > 0 ? ON_TRIAL : 1) / (1 + waiters / LONG_QUEUE);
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
    trialLeft = TRIAL;
    nextPause = Math.min(2 * length, LONGEST_PAUSE);
  }
}
