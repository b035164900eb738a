package io.nilwatch.tracking;

import io.nilwatch.command.Key;
import io.nilwatch.command.KeyPattern;
import io.nilwatch.time.TokenBucket;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Learns from verdicts which keys are worth tracking. None of it decides a commit or a verdict. */
public final class TrackingNeeds {
  public static final int CALM_KEYS_PER_SECOND = 1_000;
  public static final int CALM_KEYS_AT_ONCE = 1_200;

  private static final int MAX_KEYS_STUDIED = 64;

  private final RecentHashes contendedKeys = new RecentHashes();
  private final RecentHashes blamedPatterns = new RecentHashes();

  /** In a window whose nil found no key, and in none since that found another. */
  private final RecentHashes suspectPatterns = new RecentHashes();

  private final TokenBucket calmKeys = new TokenBucket(CALM_KEYS_PER_SECOND, CALM_KEYS_AT_ONCE);
  private final StringBuilder folded = new StringBuilder();

  /** Whether to track these keys of one window at all. */
  public boolean wants(List<Evidence> window, long now) {
    for (int i = 0; i < window.size() && !contendedKeys.isEmpty(now); i++) {
      if (of(window.get(i).key(), now) != TrackingNeed.CALM) {
        return true;
      }
    }
    return calmKeys.take(window.size(), now);
  }

  TrackingNeed of(Key key, long now) {
    if (contendedKeys.has(key.hashCode(), now)) {
      return TrackingNeed.CONTENDED;
    }
    int pattern = patternOf(key);
    return blamedPatterns.has(pattern, now) || suspectPatterns.has(pattern, now)
        ? TrackingNeed.CONFLICTING
        : TrackingNeed.CALM;
  }

  int patternOf(Key key) {
    return KeyPattern.hash(key, folded);
  }

  /** For a nil whose writer the proxy did not see. Tracking adds nothing to a window of one key. */
  public void onUnseenWrite(@Nullable Evidence culprit, List<Evidence> window, long now) {
    if (window.size() < 2) {
      return;
    }
    for (Evidence watched : window.subList(0, Math.min(window.size(), MAX_KEYS_STUDIED))) {
      if (culprit == null) {
        contendedKeys.add(watched.key().hashCode(), now);
        suspectPatterns.add(patternOf(watched.key()), now);
      } else {
        suspectPatterns.remove(patternOf(watched.key()), now);
      }
    }
    if (culprit != null) {
      contendedKeys.add(culprit.key().hashCode(), now);
      blamedPatterns.add(patternOf(culprit.key()), now);
    }
  }
}
