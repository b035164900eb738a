package io.nilwatch.tracking;

import io.nilwatch.command.Key;
import java.time.Duration;

/**
 * The hashes seen lately. A later one takes the slot of an earlier one, which is far cheaper than a
 * cache for something that every watched key asks.
 */
final class RecentHashes {
  private static final int SLOTS = 4096;

  private final long memory;
  private final int[] hashes = new int[SLOTS];
  private final long[] seenAt = new long[SLOTS];
  private boolean anyAdded;
  private long addedAt;

  RecentHashes(Duration memory) {
    this.memory = memory.toNanos();
  }

  void add(int hash, long now) {
    hashes[Key.slot(hash, SLOTS)] = hash;
    seenAt[Key.slot(hash, SLOTS)] = now;
    anyAdded = true;
    addedAt = now;
  }

  void remove(int hash, long now) {
    if (has(hash, now)) {
      seenAt[Key.slot(hash, SLOTS)] = now - memory;
    }
  }

  boolean has(int hash, long now) {
    int slot = Key.slot(hash, SLOTS);
    return hashes[slot] == hash && now - seenAt[slot] < memory;
  }

  boolean isEmpty(long now) {
    return !anyAdded || now - addedAt >= memory;
  }
}
