package io.nilwatch.rules;

import java.util.concurrent.TimeUnit;

/** A token bucket. */
final class TokenBucket {
  private final long interval;
  private final long burst;
  private boolean used;
  private long fullAt;

  TokenBucket(int perSecond, int atOnce) {
    interval = TimeUnit.SECONDS.toNanos(1) / perSecond;
    burst = interval * atOnce;
  }

  boolean take(long now) {
    long owed = used ? Math.max(0, fullAt - now) : 0;
    if (owed + interval > burst) {
      return false;
    }
    used = true;
    fullAt = now + owed + interval;
    return true;
  }
}
