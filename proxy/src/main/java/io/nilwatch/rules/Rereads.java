package io.nilwatch.rules;

import io.nilwatch.command.Key;

/**
 * Tells whether any connection has read a key since a mark was set. A key that loses its place in
 * the table counts as read, so a crowded table only misses findings.
 */
final class Rereads {
  private static final int SIZE = 1024;

  private final int[] hashes = new int[SIZE];
  private final int[] changes = new int[SIZE];

  int mark(Key key) {
    int slot = slot(key.hashCode());
    if (hashes[slot] != key.hashCode()) {
      hashes[slot] = key.hashCode();
      changes[slot]++;
    }
    return changes[slot];
  }

  void onRead(int keyHash) {
    int slot = slot(keyHash);
    if (hashes[slot] == keyHash) {
      changes[slot]++;
    }
  }

  boolean isReadSince(Key key, int mark) {
    return changes[slot(key.hashCode())] != mark;
  }

  private static int slot(int hash) {
    return Key.slot(hash, SIZE);
  }
}
