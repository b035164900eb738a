package io.nilwatch.fleet;

import java.util.concurrent.TimeUnit;

/**
 * Bounds what the whole fleet costs Redis. Every member hears every request, and charges it to its
 * own copy of one account, so the bound holds however many members there are. Any thread may call.
 *
 * <p>A unit is one short request delivered to one member, and that member's reply.
 */
final class LoadBudget {
  /** A unit costs Redis about 23 microseconds when nothing is batched, so this is 4% of a core. */
  static final int UNITS_PER_SECOND = 1600;

  /** Carrying twice as many costs Redis as much as a unit does. */
  private static final int BYTES_PER_UNIT = 32 * 1024;

  private static final long UNIT = TimeUnit.SECONDS.toNanos(1) / UNITS_PER_SECOND;

  /** A count of members that is too high must not silence a member for long. */
  private static final long MAX_DEBT = TimeUnit.MINUTES.toNanos(1);

  /** How far the account may be overdrawn by each kind of request. The rarer kind goes first. */
  enum Priority {
    /** About keys that were asked about lately. */
    HOT_KEYS(250),
    NEW_KEY(1000),
    VIEW(4000);

    private final long credit;

    Priority(long millis) {
      credit = TimeUnit.MILLISECONDS.toNanos(millis);
    }
  }

  private long paidUntil;

  LoadBudget(long now) {
    paidUntil = now;
  }

  /** For a request that has gone to so many members, with so many bytes there and back for each. */
  synchronized void charge(int members, int bytes, long now) {
    long from = paidUntil - now > 0 ? paidUntil : now;
    paidUntil =
        now + Math.min(from - now + members * (UNIT + UNIT * bytes / BYTES_PER_UNIT), MAX_DEBT);
  }

  synchronized boolean allows(Priority priority, long now) {
    return paidUntil - now <= priority.credit;
  }
}
