package io.nilwatch.time;

import java.util.concurrent.TimeUnit;

/** Allows a steady rate, and a burst after a lull. For one thread. */
public final class TokenBucket {
  private final long interval;
  private final long burst;
  private boolean used;
  private long fullAt;

  public TokenBucket(int perSecond, int atOnce) {
    interval = TimeUnit.SECONDS.toNanos(1) / perSecond;
    burst = interval * atOnce;
  }

  public boolean take(long now) {
    return take(1, now);
  }

  /** All of them, or none. */
  public boolean take(int tokens, long now) {
    long owed = (used ? Math.max(0, fullAt - now) : 0) + tokens * interval;
    if (owed > burst) {
      return false;
    }
    used = true;
    fullAt = now + owed;
    return true;
  }
}
