package io.nilwatch.attribution;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.nilwatch.command.Key;
import io.nilwatch.command.KeyPattern;
import java.time.Duration;

/**
 * What recent transactions have shown about keys and their patterns. None of it decides a commit.
 */
final class KeyHistory {
  private static final int MAX_PATTERNS = 1024;
  private static final Duration RECENTLY = Duration.ofMinutes(10);

  private final RecentKeys contended = new RecentKeys(RECENTLY);
  private final Cache<Key, Boolean> removed =
      Caffeine.newBuilder()
          .maximumSize(MAX_PATTERNS)
          .expireAfterWrite(RECENTLY)
          .executor(Runnable::run)
          .build();

  void onContended(Key key, long now) {
    contended.add(key, now);
  }

  boolean wasContended(Key key, long now) {
    return contended.mayHave(key, now);
  }

  void onRemoved(Key key) {
    removed.put(KeyPattern.of(key), true);
  }

  boolean anyRemoved() {
    return removed.estimatedSize() > 0;
  }

  boolean wasRemoved(Key key) {
    return removed.getIfPresent(KeyPattern.of(key)) != null;
  }
}
