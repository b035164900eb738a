package io.nilwatch.session;

import io.nilwatch.command.Key;
import io.nilwatch.command.Request;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The watches of a large window by key, so that finding one allocates nothing. Keys that collide
 * again and again go into a map.
 */
final class WatchTable {
  private static final int INITIAL_SLOTS = 128;
  private static final int MAX_PROBES = 8;

  private @Nullable Watch[] slots = new Watch[INITIAL_SLOTS];
  private @Nullable Map<Key, Watch> colliding;
  private int size;

  /** Takes in the watches at the list's end that it does not have yet. */
  void catchUpWith(List<Watch> watches) {
    if (2 * watches.size() > slots.length) {
      slots = new Watch[4 * Integer.highestOneBit(watches.size())];
      colliding = null;
      size = 0;
    }
    while (size < watches.size()) {
      add(watches.get(size++));
    }
  }

  private void add(Watch watch) {
    for (int probe = 0; probe < MAX_PROBES; probe++) {
      if (slots[slot(watch.hash, probe)] == null) {
        slots[slot(watch.hash, probe)] = watch;
        return;
      }
    }
    colliding = colliding == null ? new HashMap<>() : colliding;
    colliding.put(watch.key(), watch);
  }

  @Nullable Watch on(Key key, int hash) {
    for (int probe = 0; probe < MAX_PROBES; probe++) {
      Watch watch = slots[slot(hash, probe)];
      if (watch == null || watch.isOn(key, hash)) {
        return watch;
      }
    }
    return colliding == null ? null : colliding.get(key);
  }

  @Nullable Watch on(Request request, int key) {
    for (int probe = 0; probe < MAX_PROBES; probe++) {
      Watch watch = slots[slot(request.keyHash(key), probe)];
      if (watch == null || watch.isOn(request, key)) {
        return watch;
      }
    }
    return colliding == null ? null : colliding.get(request.key(key));
  }

  private int slot(int hash, int probe) {
    return (Key.slot(hash, slots.length) + probe) & (slots.length - 1);
  }
}
