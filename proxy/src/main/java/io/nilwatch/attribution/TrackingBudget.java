package io.nilwatch.attribution;

import io.netty.util.collection.IntObjectHashMap;
import io.nilwatch.command.Key;
import io.nilwatch.command.KeyPattern;
import java.util.function.Predicate;

/**
 * The entries that the proxy has left in the server's tracking table. Only a write to its key
 * removes one, and a full table evicts other applications' entries, so their number is budgeted.
 * Each key pattern has a share, so that keys which are never written do not crowd out the others.
 */
final class TrackingBudget {
  static final int PER_PATTERN = 10_000;
  static final int FOR_ALL_PATTERNS = 40_000;
  static final int FOR_CONTENDED_KEYS = 10_000;

  /** About what the server spends on an entry, so a long key counts as several. */
  private static final int ENTRY_BYTES = 128;

  private static final class Share {
    final int pattern;
    int used;

    Share(int pattern) {
      this.pattern = pattern;
    }
  }

  private record Entry(Share share, int weight) {}

  private final IntObjectHashMap<Entry> entries = new IntObjectHashMap<>();
  private final IntObjectHashMap<Share> shares = new IntObjectHashMap<>();
  private final Share reserve = new Share(0);
  private int used;

  /** Counts the key's entry, unless there is no room for it. */
  boolean admit(Key key, Predicate<Key> isContended) {
    if (entries.containsKey(spread(key))) {
      return true;
    }
    int weight = 1 + key.latin1().length() / ENTRY_BYTES;
    int pattern = spread(KeyPattern.of(key));
    Share share = shares.containsKey(pattern) ? shares.get(pattern) : new Share(pattern);
    if (share.used + weight <= PER_PATTERN && used - reserve.used + weight <= FOR_ALL_PATTERNS) {
      shares.put(pattern, share);
    } else if (reserve.used + weight <= FOR_CONTENDED_KEYS && isContended.test(key)) {
      share = reserve;
    } else {
      return false;
    }
    share.used += weight;
    used += weight;
    entries.put(spread(key), new Entry(share, weight));
    return true;
  }

  void remove(Key key) {
    Entry entry = entries.remove(spread(key));
    if (entry != null) {
      used -= entry.weight;
      entry.share.used -= entry.weight;
      if (entry.share.used == 0 && !entry.share.equals(reserve)) {
        shares.remove(entry.share.pattern);
      }
    }
  }

  void clear() {
    entries.clear();
    shares.clear();
    reserve.used = 0;
    used = 0;
  }

  /** The maps probe linearly, and numbered keys have consecutive hashes. */
  private static int spread(Key key) {
    return Integer.rotateLeft(key.hashCode() * 0x9E3779B9, 16);
  }
}
