package io.nilwatch.fleet;

import io.nilwatch.attribution.WindowTimes;
import java.util.concurrent.TimeUnit;

/**
 * The clock of the Redis between the members, which is the one that they all can read. Each {@code
 * TIME} ran between its sending and its answer, which bounds the offset from this process's clock.
 * Those bounds widen with time, as two clocks drift apart, and each reading narrows them again.
 */
final class SharedClock {
  /** One part in so many: the 500 parts per million by which NTP may speed up or slow a clock. */
  private static final long DRIFT = 2000;

  /** Nobody goes by a reading that is older than this. */
  static final long MAX_AGE = TimeUnit.MILLISECONDS.toNanos(300);

  /** After the clock has been set, other members may go by its old time for this long. */
  private static final long UNSTEADY = 3 * MAX_AGE;

  private static final long RESOLUTION = TimeUnit.MICROSECONDS.toNanos(1);

  /** Hosts that agree with Redis this well keep their own time. */
  private static final long CLOSE_ENOUGH = TimeUnit.MILLISECONDS.toNanos(20);

  private volatile long aheadMillis;
  private boolean known;
  private long lowest;
  private long highest;
  private long readAt;
  private long setAt;

  void onReading(long sentAt, long shared, long answeredAt) {
    long low = shared - answeredAt;
    long high = shared + RESOLUTION - sentAt;
    long drift = (answeredAt - readAt) / DRIFT;
    if (!known || low - (highest + drift) > 0 || (lowest - drift) - high > 0) {
      known = true;
      setAt = answeredAt;
      lowest = low;
      highest = high;
    } else {
      lowest = Math.max(low, lowest - drift);
      highest = Math.min(high, highest + drift);
    }
    readAt = answeredAt;
  }

  /** After a reading: the host's clock showed this time between two moments. */
  void onHostTime(long before, long hostMillis, long after) {
    long assumed = TimeUnit.MILLISECONDS.toNanos(hostMillis + aheadMillis);
    if (before + lowest - assumed > CLOSE_ENOUGH || assumed - (after + highest) > CLOSE_ENOUGH) {
      aheadMillis = TimeUnit.NANOSECONDS.toMillis(toShared(before)) - hostMillis;
    }
  }

  /** Of the host's clock. It stands until it is clearly wrong. Any thread may ask. */
  long aheadMillis() {
    return aheadMillis;
  }

  /** The next reading is of another server's clock. */
  void forget() {
    known = false;
  }

  boolean isFresh(long now) {
    return known && now - readAt <= MAX_AGE;
  }

  /** Whether times that are converted now can prove an order. */
  boolean isSteady(long now) {
    return known && now - setAt > UNSTEADY;
  }

  WindowTimes toShared(WindowTimes local) {
    return local.convert(
        time -> time + lowest - driftAt(time), time -> time + highest + driftAt(time));
  }

  WindowTimes toLocal(WindowTimes shared) {
    return shared.convert(
        time -> time - highest - driftAt(toLocal(time)),
        time -> time - lowest + driftAt(toLocal(time)));
  }

  /** The best estimate. */
  long toShared(long local) {
    return local + lowest + (highest - lowest) / 2;
  }

  long toLocal(long shared) {
    return shared - toShared(0);
  }

  private long driftAt(long local) {
    return Math.abs(local - readAt) / DRIFT;
  }
}
