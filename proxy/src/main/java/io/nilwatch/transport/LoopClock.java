package io.nilwatch.transport;

/**
 * The relay's time, on the {@link System#nanoTime} scale. Every reading is later than the one
 * before, because attribution proves the order of events by comparing their times.
 */
final class LoopClock {
  private static final int READS_PER_LOOK = 8;

  private long latest = System.nanoTime();
  private int readsUntilLook;

  long now() {
    long real = System.nanoTime();
    latest = real - latest > 0 ? real : latest + 1;
    readsUntilLook = READS_PER_LOOK;
    return latest;
  }

  /** Sockets that are ready together are read microseconds apart, so a few share one look. */
  long ofRead() {
    return --readsUntilLook > 0 ? ++latest : now();
  }

  /** The loop may have waited, or been busy with something else. */
  void onPause() {
    readsUntilLook = 0;
  }
}
