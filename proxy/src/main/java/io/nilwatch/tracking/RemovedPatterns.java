package io.nilwatch.tracking;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.nilwatch.command.Key;
import io.nilwatch.command.KeyPattern;
import io.nilwatch.time.TokenBucket;
import java.time.Duration;

/** The patterns whose keys were lately gone after a nil, and whose expiry is worth reading. */
public final class RemovedPatterns {
  private static final int MAX_PATTERNS = 1024;
  private static final Duration KEPT = Duration.ofMinutes(10);

  /** Each reading counts as a hit on the server. */
  private final TokenBucket readings = new TokenBucket(2_000, 10_000);

  private final Cache<Key, Boolean> removed =
      Caffeine.newBuilder()
          .maximumSize(MAX_PATTERNS)
          .expireAfterWrite(KEPT)
          .executor(Runnable::run)
          .build();

  private boolean anyAdded;
  private long addedAt;

  /** A reading is taken ahead of need, so that past the rate no key is folded into its pattern. */
  private boolean hasReading;

  public void add(Key key, long now) {
    removed.put(KeyPattern.of(key), true);
    anyAdded = true;
    addedAt = now;
  }

  /** Not the cache's size, which counts an expired pattern until that is looked up. */
  public boolean isEmpty(long now) {
    return !anyAdded || now - addedAt > KEPT.toNanos();
  }

  public boolean wantsExpiryOf(Key key, long now) {
    hasReading = hasReading || readings.take(now);
    boolean wanted = hasReading && removed.getIfPresent(KeyPattern.of(key)) != null;
    hasReading &= !wanted;
    return wanted;
  }
}
