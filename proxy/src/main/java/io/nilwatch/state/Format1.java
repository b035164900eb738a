package io.nilwatch.state;

import io.nilwatch.command.Key;
import io.nilwatch.orphan.Leftovers;
import io.nilwatch.orphan.WindowTable;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.util.BitSet;

/**
 * The state file of release 0.2.0. After 16 bytes it has int counters: connections with a window,
 * those inside {@code MULTI}, those with unknown keys, the orphans' serial, and then two for each
 * key, which its hash picks. It knows no databases, and counts orphans among the open windows.
 */
record Format1(IntBuffer counters) implements StateFile.Contents {
  private static final int HEADER_BYTES = 16;
  private static final int COUNTERS = 32 * 1024;
  static final int BYTES = HEADER_BYTES + COUNTERS * Integer.BYTES;

  private static final int OPEN = 0;
  private static final int IN_MULTI = 1;
  private static final int SERIAL = 3;
  private static final int FIRST_FOR_KEYS = 4;

  static Format1 in(ByteBuffer file) {
    ByteBuffer counters = file.slice(HEADER_BYTES, BYTES - HEADER_BYTES);
    return new Format1(counters.order(ByteOrder.LITTLE_ENDIAN).asIntBuffer());
  }

  boolean isPlausible() {
    for (int i = 0; i < COUNTERS; i++) {
      if (i != SERIAL && !WindowTable.isPlausible(counters.get(i))) {
        return false;
      }
    }
    return true;
  }

  @Override
  public long orphanSerial() {
    return counters.get(SERIAL);
  }

  @Override
  public Leftovers leftovers(boolean ended) {
    BitSet raised = new BitSet();
    for (int i = FIRST_FOR_KEYS; i < COUNTERS; i++) {
      raised.set(i, counters.get(i) != 0);
    }
    return new Leftovers(
        counters.get(OPEN),
        counters.get(IN_MULTI),
        new long[0],
        raised.isEmpty() ? null : key -> mayHave(raised, key.hashCode()));
  }

  private static boolean mayHave(BitSet raised, int hash) {
    return raised.get(counterOf(hash))
        && raised.get(counterOf(Integer.rotateLeft(hash * 0x85EBCA6B, 13)));
  }

  private static int counterOf(int hash) {
    return Math.max(FIRST_FOR_KEYS, Key.slot(hash, COUNTERS));
  }
}
