package io.nilwatch.blame;

import io.netty.util.collection.IntObjectHashMap;
import io.nilwatch.command.Key;

/**
 * The entries that the proxy has left in the server's tracking table. Only a write to its key
 * removes one, and a full table evicts other applications' entries, so their number is budgeted.
 */
final class Footprint {
  static final int FOR_ANY_KEY = 10_000;
  static final int FOR_CONTENDED_KEYS = 50_000;

  private final IntObjectHashMap<Boolean> keyHashes = new IntObjectHashMap<>();

  boolean hasRoom(int entries, int budget) {
    return keyHashes.size() + entries <= budget;
  }

  boolean contains(Key key) {
    return keyHashes.containsKey(spread(key));
  }

  void add(Key key) {
    keyHashes.put(spread(key), Boolean.TRUE);
  }

  void remove(Key key) {
    keyHashes.remove(spread(key));
  }

  void clear() {
    keyHashes.clear();
  }

  /** The map probes linearly, and numbered keys have consecutive hashes. */
  private static int spread(Key key) {
    return Integer.rotateLeft(key.hashCode() * 0x9E3779B9, 16);
  }
}
