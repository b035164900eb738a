package io.nilwatch.agent;

import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Holds the stack walks for commands other than WATCH to 2% of a core. A quarter of that is kept
 * for the first few commands a second of each kind, so that no flood starves a rare one. The rest
 * goes by rank.
 */
final class SiteBudget {
  private static final long SECOND = 1_000_000_000;

  /** A walk that took longer was held up by something else, such as the garbage collector. */
  private static final long LONGEST_WALK = 300_000;

  private static final long RARE_INTERVAL = SECOND / 10;
  private static final long RARE_BURST = 2 * SECOND;

  /** A lower rank must stop sooner, and so gets only what the higher ones leave. */
  enum Rank {
    /** It pays eight times the price, since such commands are most of what applications send. */
    OTHER(SECOND, 8),
    GUARDED_KEY(2 * SECOND, 1),
    IN_TRANSACTION(3 * SECOND, 1);

    private final long credit;
    private final int price;

    Rank(long credit, int price) {
      this.credit = credit;
      this.price = price;
    }
  }

  private final LongSupplier clock;
  private final Supplier<@Nullable String> walk;
  private final long start;

  // Each holds the time at which what has been spent will have been earned.
  private final AtomicLong rarePaidAt = new AtomicLong();
  private final AtomicLong rankedPaidAt = new AtomicLong();
  private final long[] kindPaidAt = new long[1024];

  SiteBudget(LongSupplier clock, Supplier<@Nullable String> walk) {
    this.clock = clock;
    this.walk = walk;
    this.start = clock.getAsLong();
  }

  /** The current site, if the budget allows. A kind is a hash of a command and its key's shape. */
  @Nullable String site(int kind, Rank rank) {
    long now = clock.getAsLong() - start;
    int slot = (kind * 0x9E3779B1) >>> 22;
    if (kindPaidAt[slot] - now < RARE_BURST && rarePaidAt.get() - now < 4 * SECOND) {
      kindPaidAt[slot] = Math.max(kindPaidAt[slot], now) + RARE_INTERVAL;
      return walk(now, rarePaidAt, 200);
    }
    return rankedPaidAt.get() - now < rank.credit ? walk(now, rankedPaidAt, 67 * rank.price) : null;
  }

  private @Nullable String walk(long now, AtomicLong paidAt, int timesToEarn) {
    String site = walk.get();
    long cost = Math.min(clock.getAsLong() - start - now, LONGEST_WALK);
    paidAt.addAndGet(Math.max(0, now - paidAt.get()) + cost * timesToEarn);
    return site;
  }
}
