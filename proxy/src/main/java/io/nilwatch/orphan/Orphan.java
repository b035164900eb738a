package io.nilwatch.orphan;

import io.nilwatch.command.Key;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The window of one connection that was cut, or all those of one earlier process. */
final class Orphan {
  final long cutAt;
  final String reason;

  /** Where its keys are in the {@link WindowTable}. */
  final int[] slots;

  final @Nullable Predicate<Key> unmarked;

  /** How many of its connections were inside {@code MULTI}. */
  final int inMulti;

  /** Whether its connections are among the counts of the {@link WindowTable}. */
  final boolean counted;

  /** How many more transactions it may stop just for having no watch. */
  int unwatchedLeft;

  /** How many more writes it may stop as the rest of a {@code MULTI}, with no {@code EXEC} seen. */
  int loneWritesLeft;

  Orphan(
      long cutAt,
      String reason,
      int[] slots,
      @Nullable Predicate<Key> unmarked,
      int inMulti,
      int unwatched,
      boolean counted) {
    this.cutAt = cutAt;
    this.reason = reason;
    this.slots = slots;
    this.unmarked = unmarked;
    this.inMulti = inMulti;
    this.counted = counted;
    unwatchedLeft = unwatched;
    loneWritesLeft = inMulti;
  }

  boolean isOlderThan(long time) {
    return cutAt - time < 0;
  }
}
