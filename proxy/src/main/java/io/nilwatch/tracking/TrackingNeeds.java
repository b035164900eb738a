package io.nilwatch.tracking;

import io.nilwatch.command.Key;
import io.nilwatch.command.KeyPattern;
import io.nilwatch.session.Watch;
import io.nilwatch.time.TokenBucket;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Learns from verdicts which keys are worth tracking. None of it decides a commit or a verdict. */
public final class TrackingNeeds {
  public static final int CALM_KEYS_PER_SECOND = 1_000;
  public static final int CALM_KEYS_AT_ONCE = 1_200;

  private static final int MAX_KEYS_STUDIED = 64;
  private static final Duration LONG = Duration.ofMinutes(10);
  private static final Duration BRIEF = Duration.ofSeconds(1);

  private final RecentHashes contendedKeys = new RecentHashes(LONG);
  private final RecentHashes blamedPatterns = new RecentHashes(LONG);

  /** In a window whose nil found no key, and in none since that found another. */
  private final RecentHashes suspectPatterns = new RecentHashes(LONG);

  /** Behind one nil whose writer was seen, and behind two within a second. */
  private final RecentHashes explainedKeys = new RecentHashes(BRIEF);

  private final RecentHashes busyKeys = new RecentHashes(BRIEF);

  private final TokenBucket calmKeys = new TokenBucket(CALM_KEYS_PER_SECOND, CALM_KEYS_AT_ONCE);
  private final StringBuilder folded = new StringBuilder();
  private final UsualWriters usualWriters = new UsualWriters();

  /** Whether to track these keys of one window at all. */
  public boolean wants(List<Watch> window, long now) {
    return hasUnseenWriters(window, now)
        || (!anyBusy(window, now) && calmKeys.take(window.size(), now));
  }

  /**
   * Whether its keys keep conflicting, and only ever with writers that the proxy or its fleet sees.
   * Then Redis has nothing to add. The first nil that no such write explains ends that.
   */
  public boolean hasOnlySeenWriters(List<Watch> window, long now) {
    return anyBusy(window, now) && !hasUnseenWriters(window, now);
  }

  private boolean hasUnseenWriters(List<Watch> window, long now) {
    if (contendedKeys.isEmpty(now) || usualWriters.areSeen(kindOf(window), now)) {
      return false;
    }
    for (int i = 0; i < window.size(); i++) {
      if (of(window.get(i).key(), now) != TrackingNeed.CALM) {
        return true;
      }
    }
    return false;
  }

  private int kindOf(List<Watch> window) {
    return patternOf(window.get(0).key());
  }

  private boolean anyBusy(List<Watch> window, long now) {
    for (int i = 0; i < window.size() && !busyKeys.isEmpty(now); i++) {
      if (busyKeys.has(window.get(i).keyHash(), now)) {
        return true;
      }
    }
    return false;
  }

  private void onSeenWrite(Watch culprit, long now) {
    int hash = culprit.keyHash();
    if (explainedKeys.has(hash, now)) {
      busyKeys.add(hash, now);
    }
    explainedKeys.add(hash, now);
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

  /** From the verdict on a nil. Tracking adds nothing to a window of one key. */
  public void learn(List<Watch> window, @Nullable Watch culprit, boolean writerSeen, long now) {
    if (window.size() < 2) {
      return;
    }
    usualWriters.onNil(kindOf(window), writerSeen, now);
    if (writerSeen && culprit != null) {
      onSeenWrite(culprit, now);
      return;
    }
    for (Watch watched : window.subList(0, Math.min(window.size(), MAX_KEYS_STUDIED))) {
      if (culprit == null) {
        contendedKeys.add(watched.keyHash(), now);
        suspectPatterns.add(patternOf(watched.key()), now);
      } else {
        suspectPatterns.remove(patternOf(watched.key()), now);
      }
    }
    if (culprit != null) {
      contendedKeys.add(culprit.keyHash(), now);
      blamedPatterns.add(patternOf(culprit.key()), now);
    }
  }
}
