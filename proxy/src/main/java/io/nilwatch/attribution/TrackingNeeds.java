package io.nilwatch.attribution;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.nilwatch.command.Key;
import io.nilwatch.command.KeyPattern;
import io.nilwatch.session.TokenBucket;
import java.time.Duration;
import java.util.List;

/** Learns from verdicts which keys are worth tracking. None of it decides a commit or a verdict. */
final class TrackingNeeds {
  static final int CALM_KEYS_PER_SECOND = 1_000;
  static final int CALM_KEYS_AT_ONCE = 1_200;

  private static final int MAX_KEYS_STUDIED = 64;
  private static final int MAX_REMEMBERED = 4096;

  /** By hash, whether each was found behind a nil, or only was in a window whose nil found none. */
  private final Cache<Integer, Boolean> keys;

  private final Cache<Integer, Boolean> patterns;
  private final TokenBucket calmKeys = new TokenBucket(CALM_KEYS_PER_SECOND, CALM_KEYS_AT_ONCE);
  private final StringBuilder folded = new StringBuilder();

  TrackingNeeds(ServerAccess clock) {
    Caffeine<Object, Object> recent =
        Caffeine.newBuilder()
            .maximumSize(MAX_REMEMBERED)
            .expireAfterWrite(Duration.ofMinutes(10))
            .ticker(clock::now)
            .executor(Runnable::run);
    keys = recent.build();
    patterns = recent.build();
  }

  /** Whether to track these keys of one window at all. */
  boolean wants(List<Evidence> window, long now) {
    for (Evidence watched : window) {
      if (of(watched.key()) != TrackingNeed.CALM) {
        return true;
      }
    }
    return calmKeys.take(window.size(), now);
  }

  TrackingNeed of(Key key) {
    if (patterns.estimatedSize() == 0) {
      return TrackingNeed.CALM;
    }
    if (keys.getIfPresent(key.hashCode()) != null) {
      return TrackingNeed.CONTENDED;
    }
    return patterns.getIfPresent(patternOf(key)) != null
        ? TrackingNeed.CONFLICTING
        : TrackingNeed.CALM;
  }

  int patternOf(Key key) {
    return KeyPattern.hash(key, folded);
  }

  /** Tracking adds nothing to a window of one key, or to a write that the proxy saw. */
  void onVerdict(Verdict verdict, List<Evidence> window) {
    if (window.size() < 2 || verdict.writer() != null) {
      return;
    }
    Evidence culprit = verdict.culprit();
    for (Evidence watched : window.subList(0, Math.min(window.size(), MAX_KEYS_STUDIED))) {
      if (culprit == null) {
        keys.put(watched.key().hashCode(), false);
        patterns.asMap().merge(patternOf(watched.key()), false, Boolean::logicalOr);
      } else {
        patterns.asMap().remove(patternOf(watched.key()), false);
      }
    }
    if (culprit != null) {
      keys.put(culprit.key().hashCode(), true);
      patterns.put(patternOf(culprit.key()), true);
    }
  }
}
