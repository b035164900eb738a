package io.nilwatch.orphan;

import io.nilwatch.command.Key;
import java.nio.IntBuffer;
import java.util.BitSet;

/**
 * What windows are open, as counters in memory that may be a file's. Each key raises two counters
 * that its hash picks, so any number of windows fit, and no key can be read back.
 */
public final class WindowCounts {
  public static final int SIZE = 32 * 1024;

  /** Connections with a window. */
  static final int OPEN = 0;

  /** Those of them that are inside {@code MULTI}. */
  static final int IN_MULTI = 1;

  /** Those of them with keys that the proxy does not know. */
  static final int UNLISTED = 2;

  /** Changes with each orphan, and is 0 while there is none. */
  private static final int ORPHANED = 3;

  private static final int FIRST_FOR_KEYS = 4;

  private final IntBuffer counters;

  public WindowCounts(IntBuffer counters) {
    this.counters = counters;
  }

  public static WindowCounts inMemory() {
    return new WindowCounts(IntBuffer.allocate(SIZE));
  }

  /** For a record that cannot be read: any window may have been open. */
  public static WindowCounts ofUnknownWindows() {
    WindowCounts counts = inMemory();
    counts.add(OPEN, 1);
    counts.add(IN_MULTI, 1);
    counts.add(UNLISTED, 1);
    return counts;
  }

  static int firstCounterOf(int keyHash) {
    return Math.max(FIRST_FOR_KEYS, Key.slot(keyHash, SIZE));
  }

  static int secondCounterOf(int keyHash) {
    return firstCounterOf(Integer.rotateLeft(keyHash * 0x85EBCA6B, 13));
  }

  void add(int counter, int amount) {
    counters.put(counter, counters.get(counter) + amount);
  }

  void addKey(int keyHash, int amount) {
    add(firstCounterOf(keyHash), amount);
    add(secondCounterOf(keyHash), amount);
  }

  BitSet raised() {
    BitSet raised = new BitSet();
    for (int i = 0; i < SIZE; i++) {
      raised.set(i, i != ORPHANED && counters.get(i) != 0);
    }
    return raised;
  }

  public boolean anyOpen() {
    return counters.get(OPEN) != 0;
  }

  /** Lets a successor see that a process which is still shutting down has new orphans. */
  public int orphanSerial() {
    return counters.get(ORPHANED);
  }

  void setOrphanSerial(int serial) {
    counters.put(ORPHANED, serial);
  }
}
