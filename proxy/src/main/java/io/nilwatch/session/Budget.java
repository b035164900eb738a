package io.nilwatch.session;

import io.nilwatch.command.Key;
import java.util.Collection;
import java.util.Objects;

/**
 * The heap that connections, and what they retain, may take together. Large users get only part of
 * it, so that they cannot keep ordinary windows from being observed.
 */
public final class Budget {
  /** The most heap that a connection takes, besides what it is charged for as it goes. */
  public static final int BYTES_PER_CONNECTION = 9_216;

  /** What a watch costs besides its name, with its evidence and its places in tables. */
  private static final int BYTES_PER_KEY = 512;

  /** With a tenth of the heap, for what has bounds of its own: requests, rules and telemetry. */
  private static final long SET_ASIDE = 35 * 1024 * 1024;

  private final long total;

  /** The most that connections may retain, however few they are. */
  private final long ceiling;

  private long connections;
  private long limit;
  private long used;

  Budget(long total, long ceiling) {
    this.total = total;
    this.ceiling = ceiling;
    limit = ceiling;
  }

  static Budget ofHeap(long heap) {
    return new Budget(Math.max(heap / 4, heap - heap / 10 - SET_ASIDE), heap / 4);
  }

  public static long costOf(Key key) {
    return BYTES_PER_KEY + (long) key.latin1().length();
  }

  public static long costOf(Client client) {
    return Objects.toString(client.name(), "").length()
        + (long) Objects.toString(client.library(), "").length();
  }

  public static long costOf(Collection<Key> keys) {
    long cost = 0;
    for (Key key : keys) {
      cost += costOf(key);
    }
    return cost;
  }

  /** How many connections of this size fit, with room for their watches. */
  public long capacity(int bytesEach) {
    return (total - ceiling / 8) / bytesEach;
  }

  /** Counts a new connection, or returns false if the heap is spoken for. */
  public boolean admit(int bytes) {
    if (connections + bytes + used > total) {
      return false;
    }
    addConnections(bytes);
    return true;
  }

  public void dismiss(int bytes) {
    addConnections(-bytes);
  }

  private void addConnections(int bytes) {
    connections += bytes;
    limit = Math.min(ceiling, total - connections);
  }

  boolean hasRoom() {
    return used < limit;
  }

  /** Whether there is room for what is large, or can be done without. */
  public boolean hasPlenty() {
    return used < limit - limit / 4;
  }

  /** Whether there is room for samples, which must not take the place of watches. */
  public boolean isMostlyFree() {
    return used < limit / 4;
  }

  /**
   * Whether there is no room even for what a connection cannot do without.
   *
   * @param uncounted what is held besides
   */
  boolean isOverdrawn(long uncounted) {
    return connections + used + uncounted > total + ceiling / 16;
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
