package io.nilwatch.blame;

import io.nilwatch.command.Key;
import java.util.List;

/**
 * A window aborted a transaction that names none of its keys: a leak, or a guard on a lock key.
 *
 * @param keys the window's keys, all of which a declaration has to cover
 * @param usage how keys of the first one's pattern were used before
 */
public record Advice(List<Key> keys, Usage usage, Remedy remedy) {

  /**
   * Counts of earlier transactions that ran under a watch on one key pattern.
   *
   * @param named those that went on to name the key
   * @param guardOnly those that left it alone
   * @param watchedTwice those that watched it more than once
   */
  public record Usage(long named, long guardOnly, long watchedTwice) {}

  /** The flag that would heal the window. */
  public enum Remedy {
    HEAL,
    HEAL_AT_ONCE,
    /** None: the pattern mostly guards transactions that leave it alone, as a lock key does. */
    NONE_USED_AS_GUARD,
    /** None: the pattern is often watched twice in one attempt. */
    NONE_WATCHED_TWICE
  }
}
