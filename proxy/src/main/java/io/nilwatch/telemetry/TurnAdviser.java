package io.nilwatch.telemetry;

import static java.util.Comparator.comparingLong;

import io.nilwatch.command.Glob;
import io.nilwatch.command.Key;
import io.nilwatch.event.Conflict;
import io.nilwatch.event.Withdrawal;
import io.nilwatch.event.Writer;
import io.nilwatch.redaction.KeyText;
import java.util.List;

/**
 * Counts what causes the conflicts on keys that take no turns. Written by the telemetry thread,
 * read by any.
 */
final class TurnAdviser {
  static final int SHOWN = 10;
  private static final int TRACKED = 256;

  /** With fewer conflicts than this for each stale attempt, the loops are compare-and-sets. */
  private static final int CONFLICTS_PER_STALE = 4;

  private static final class Causes {
    final String pattern;
    final Glob glob;
    long conflicts;
    long byLoops;
    long stale;

    Causes(String pattern) {
      this.pattern = pattern;
      glob = new Glob(pattern);
    }

    /** A compare-and-set reads before its {@code WATCH}, so a turn would only make it staler. */
    long curable() {
      return CONFLICTS_PER_STALE * stale > conflicts ? 0 : byLoops;
    }
  }

  private final DecayingTopK<String, Causes> patterns =
      new DecayingTopK<>(TRACKED, Causes::new, causes -> {});
  private final List<Glob> takingTurns;
  private final boolean inFleet;
  private final KeyText keyText;

  TurnAdviser(List<Glob> takingTurns, boolean inFleet, KeyText keyText) {
    this.takingTurns = takingTurns;
    this.inFleet = inFleet;
    this.keyText = keyText;
  }

  synchronized void count(Conflict conflict) {
    Key key = conflict.key();
    if (key == null || Glob.anyMatches(takingTurns, key)) {
      return;
    }
    Causes causes = patterns.hit(keyText.pattern(key));
    if (causes != null) {
      Writer writer = conflict.writer();
      // A window that was left lying is no loop, and no turn would have lasted as long.
      boolean raced = writer != null && writer.watched() && !conflict.lingered();
      causes.conflicts++;
      causes.byLoops += raced && causes.glob.matches(key) ? 1 : 0;
    }
  }

  synchronized void count(Withdrawal withdrawal) {
    List<Key> keys = withdrawal.attempt().watched();
    if (withdrawal.stale() && keys.size() == 1 && !Glob.anyMatches(takingTurns, keys.get(0))) {
      Causes causes = patterns.hit(keyText.pattern(keys.get(0)));
      if (causes != null) {
        causes.stale++;
      }
    }
  }

  synchronized void fade() {
    patterns.halve();
  }

  /** Chosen by recent heat, and ordered by count. */
  synchronized List<TurnAdvice> current() {
    return patterns.values().stream()
        .filter(causes -> causes.conflicts > 0)
        .limit(SHOWN)
        .map(causes -> TurnAdvice.of(causes.pattern, causes.conflicts, causes.curable(), inFleet))
        .sorted(comparingLong(TurnAdvice::conflicts).reversed())
        .toList();
  }
}
