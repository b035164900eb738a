package io.nilwatch.attribution;

import io.nilwatch.command.Key;
import java.time.Duration;

/** Keys seen lately, by their hashes. A later key takes the slot of an earlier one. */
final class RecentKeys {
  private static final int SLOTS = 4096;

  private final int[] hashes = new int[SLOTS];
  private final long[] seenAt = new long[SLOTS];
  private final long memory;

  RecentKeys(Duration memory) {
    this.memory = memory.toNanos();
  }

  void add(Key key, long now) {
    hashes[slot(key)] = key.hashCode();
    seenAt[slot(key)] = now;
  }

  boolean mayHave(Key key, long now) {
    return hashes[slot(key)] == key.hashCode() && now - seenAt[slot(key)] <= memory;
  }

  private static int slot(Key key) {
    return Key.slot(key.hashCode(), SLOTS);
  }
}
