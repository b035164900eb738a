package io.nilwatch.session;

import io.nilwatch.command.Key;
import java.util.Collection;

/**
 * The heap that all connections together may spend on watched keys and healing. Large users get
 * only part of it, so that they cannot keep ordinary windows from being observed.
 */
public final class Budget {
  /** What a watch costs besides its name, with its evidence and its places in tables. */
  private static final int BYTES_PER_KEY = 512;

  private final long limit;
  private long used;

  Budget(long limit) {
    this.limit = limit;
  }

  public static long costOf(Key key) {
    return BYTES_PER_KEY + (long) key.latin1().length();
  }

  public static long costOf(Collection<Key> keys) {
    long cost = 0;
    for (Key key : keys) {
      cost += costOf(key);
    }
    return cost;
  }

  boolean hasRoom() {
    return used < limit;
  }

  /** Whether there is room for what is large, or can be done without. */
  public boolean hasPlenty() {
    return used < limit - limit / 4;
  }

  public void spend(long bytes) {
    used += bytes;
  }

  public void refund(long bytes) {
    used -= bytes;
  }

  public long used() {
    return used;
  }
}
