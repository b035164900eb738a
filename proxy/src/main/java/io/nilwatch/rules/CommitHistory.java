package io.nilwatch.rules;

import io.nilwatch.command.Key;
import io.nilwatch.command.KeyPattern;
import org.jspecify.annotations.Nullable;

/**
 * How one kind of transaction has committed on any connection, when it named no watched key. A kind
 * is the same commands on a like first key.
 */
final class CommitHistory {
  /** One such commit may only have set a key up. */
  private static final int HABIT = 2;

  /** Fewer may be the fixtures of a test. */
  private static final int USUAL = 10;

  /** A kind that loses its place starts again. */
  static final class Table {
    private static final int KINDS = 1024;

    private final @Nullable CommitHistory[] histories = new CommitHistory[KINDS];
    private final StringBuilder pattern = new StringBuilder();

    CommitHistory of(int shape, Key firstWritten) {
      int kind = 31 * shape + KeyPattern.hash(firstWritten, pattern);
      CommitHistory history = histories[Key.slot(kind, KINDS)];
      if (history == null || history.kind != kind) {
        history = new CommitHistory(kind);
        histories[Key.slot(kind, KINDS)] = history;
      }
      return history;
    }
  }

  private final int kind;
  private long underWatch;
  private long unguarded;
  private long withNoWatchLost;
  private long withNoWatchInSight;

  private CommitHistory(int kind) {
    this.kind = kind;
  }

  void countUnderWatch() {
    underWatch++;
  }

  void countUnguarded(Overwrites suspicions) {
    unguarded++;
    withNoWatchLost += suspicions.followsLostWatch ? 0 : 1;
    withNoWatchInSight += suspicions.isAsked() ? 0 : 1;
  }

  boolean isUsuallyUnguarded() {
    return unguarded >= USUAL && unguarded > underWatch;
  }

  boolean isAlwaysUnderWatch() {
    return underWatch > 0 && unguarded == 0;
  }

  /** Whether it also runs unguarded when no EXEC or disconnect has just cleared a watch. */
  boolean runsWithNoWatchLost() {
    return withNoWatchLost >= HABIT;
  }

  /** Whether it also runs when no connection at all watches its keys. */
  boolean runsWithNoWatchInSight() {
    return withNoWatchInSight >= HABIT;
  }
}
