package io.nilwatch.tracking;

import io.nilwatch.command.Key;
import java.util.concurrent.TimeUnit;

/**
 * The hashes seen in the last ten minutes. A later one takes the slot of an earlier one, which is
 * far cheaper than a cache for something that every watched key asks.
 */
final class RecentHashes {
  private static final int SLOTS = 4096;
  private static final long MEMORY = TimeUnit.MINUTES.toNanos(10);

  private final int[] hashes = new int[SLOTS];
  private final long[] seenAt = new long[SLOTS];
  private boolean anyAdded;
  private long addedAt;

  void add(int hash, long now) {
    hashes[Key.slot(hash, SLOTS)] = hash;
    seenAt[Key.slot(hash, SLOTS)] = now;
    anyAdded = true;
    addedAt = now;
  }

  void remove(int hash, long now) {
    if (has(hash, now)) {
      seenAt[Key.slot(hash, SLOTS)] = now - MEMORY;
    }
  }

  boolean has(int hash, long now) {
    int slot = Key.slot(hash, SLOTS);
    return hashes[slot] == hash && now - seenAt[slot] < MEMORY;
  }

  boolean isEmpty(long now) {
    return !anyAdded || now - addedAt >= MEMORY;
  }
}
