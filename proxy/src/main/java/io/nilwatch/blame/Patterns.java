package io.nilwatch.blame;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.nilwatch.blame.Advice.Remedy;
import io.nilwatch.blame.Advice.Usage;
import io.nilwatch.command.Key;
import io.nilwatch.command.KeyPattern;
import io.nilwatch.session.Watch;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What recent transactions have shown about keys and their patterns. None of it decides a commit.
 */
final class Patterns {
  private static final int MAX_PATTERNS = 1024;
  private static final Duration RECENTLY = Duration.ofMinutes(10);

  /** A habit speaks against healing when it is seen more than once per this many named uses. */
  private static final int TOLERATED = 4;

  private static final class Counts {
    long named;
    long guardOnly;
    long watchedTwice;
  }

  private final Cache<Key, Counts> usage =
      Caffeine.newBuilder().maximumSize(MAX_PATTERNS).executor(Runnable::run).build();
  private final RecentKeys contended = new RecentKeys(RECENTLY);
  private final Cache<Key, Boolean> removed =
      Caffeine.newBuilder()
          .maximumSize(MAX_PATTERNS)
          .expireAfterWrite(RECENTLY)
          .executor(Runnable::run)
          .build();

  private final StringBuilder folded = new StringBuilder();

  /** One commit usually has the pattern of the one before, which saves making and finding it. */
  private String latestPattern = "";

  private @Nullable Counts latestCounts;

  /** A window that lingered says nothing: a leak and a guard look the same then. */
  void onCommitted(Watch watch) {
    if (watch.isNamed() || !watch.lingered()) {
      Counts counts = countsOf(watch.key());
      counts.named += watch.isNamed() ? 1 : 0;
      counts.guardOnly += watch.isNamed() ? 0 : 1;
      counts.watchedTwice += watch.isNamed() && watch.isRepeated() ? 1 : 0;
    }
  }

  private Counts countsOf(Key key) {
    KeyPattern.fold(key, folded);
    if (latestCounts == null || !latestPattern.contentEquals(folded)) {
      latestPattern = folded.toString();
      latestCounts = usage.get(new Key(latestPattern), pattern -> new Counts());
    }
    return latestCounts;
  }

  /** For a window that aborted a transaction which names none of its keys. */
  Advice advise(List<Watch> window) {
    Remedy remedy = window.get(0).lingered() ? Remedy.HEAL : Remedy.HEAL_AT_ONCE;
    for (Watch watch : window) {
      Usage seen = usageOf(watch.key());
      if (seen.guardOnly() * TOLERATED > seen.named()) {
        remedy = Remedy.NONE_USED_AS_GUARD;
      } else if (seen.watchedTwice() * TOLERATED > seen.named()) {
        remedy = Remedy.NONE_WATCHED_TWICE;
      }
    }
    return new Advice(
        window.stream().map(Watch::key).toList(), usageOf(window.get(0).key()), remedy);
  }

  private Usage usageOf(Key key) {
    Counts counts = usage.getIfPresent(KeyPattern.of(key));
    return counts == null
        ? new Usage(0, 0, 0)
        : new Usage(counts.named, counts.guardOnly, counts.watchedTwice);
  }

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
