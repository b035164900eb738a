package io.nilwatch.orphan;

import java.nio.LongBuffer;
import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * The open and the orphaned windows, in memory that may be a file's: a few counts, and then a slot
 * for each key. A slot holds a {@link KeyMark}, or 0 while it is free.
 */
@SuppressWarnings("EnumOrdinal")
public final class WindowTable {
  public static final int SIZE = 64 * 1024;

  /** In place of a slot when all are taken. */
  static final int NO_SLOT = -1;

  /** The counts, in the order in which they are stored. */
  enum Count {
    /** Connections with a window. */
    OPEN,
    /** Those of them that are inside {@code MULTI}. */
    OPEN_IN_MULTI,
    /** How many transactions with no watch may still be refused for orphans. */
    CUT,
    /** Connections that were orphaned inside {@code MULTI}. */
    CUT_IN_MULTI,
    /** Changes with each orphan, and is 0 while there is none. */
    SERIAL
  }

  private static final int FIRST_SLOT = Count.values().length;

  /** No process has more connections, so a higher count is damage. */
  private static final int MAX_COUNT = 1 << 20;

  /** The bit of a slot that no mark uses. */
  private static final long ORPHANED = Long.MIN_VALUE;

  private final LongBuffer cells;
  private int[] freed = new int[16];
  private int freedCount;
  private int neverUsed = FIRST_SLOT;

  public WindowTable(LongBuffer cells) {
    this.cells = cells;
  }

  public static WindowTable inMemory() {
    return new WindowTable(LongBuffer.allocate(SIZE));
  }

  void add(Count count, int amount) {
    set(count, get(count) + amount);
  }

  void set(Count count, long value) {
    cells.put(count.ordinal(), value);
  }

  private long get(Count count) {
    return cells.get(count.ordinal());
  }

  /** Gives the slot, or {@link #NO_SLOT}. */
  int list(long mark) {
    if (freedCount == 0 && neverUsed == cells.limit()) {
      return NO_SLOT;
    }
    int slot = freedCount > 0 ? freed[--freedCount] : neverUsed++;
    cells.put(slot, mark);
    return slot;
  }

  void free(int slot) {
    cells.put(slot, 0);
    if (freedCount == freed.length) {
      freed = Arrays.copyOf(freed, 2 * freedCount);
    }
    freed[freedCount++] = slot;
  }

  long markIn(int slot) {
    return cells.get(slot) & ~ORPHANED;
  }

  void setOrphaned(int slot) {
    cells.put(slot, cells.get(slot) | ORPHANED);
  }

  /** Whether a successor would have anything to take over. */
  public boolean isInUse() {
    return get(Count.OPEN) != 0 || orphanSerial() != 0;
  }

  public long orphanSerial() {
    return get(Count.SERIAL);
  }

  public static boolean isPlausible(long count) {
    return count >= 0 && count <= MAX_COUNT;
  }

  public boolean isPlausible() {
    return IntStream.range(0, Count.SERIAL.ordinal()).allMatch(i -> isPlausible(cells.get(i)));
  }

  /**
   * What a successor takes over.
   *
   * @param ended whether the table's process has, which orphans its open windows too
   */
  public Leftovers leftovers(boolean ended) {
    long[] marks =
        IntStream.range(FIRST_SLOT, cells.limit())
            .filter(slot -> ended ? cells.get(slot) != 0 : (cells.get(slot) & ORPHANED) != 0)
            .mapToLong(this::markIn)
            .toArray();
    return new Leftovers(
        (int) (get(Count.CUT) + (ended ? get(Count.OPEN) : 0)),
        (int) (get(Count.CUT_IN_MULTI) + (ended ? get(Count.OPEN_IN_MULTI) : 0)),
        marks,
        null);
  }
}
