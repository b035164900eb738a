package io.nilwatch.rules;

import io.nilwatch.command.Key;
import io.nilwatch.command.Request;
import io.nilwatch.session.Watch;
import io.nilwatch.session.Window;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Who watches a key now, and which watches went down with their connections lately. */
final class Watchers {
  private static final int OPEN_SLOTS = 8192;
  private static final int MAX_LOST = 1024;

  /** A watch on a connection that is still there. */
  record Open(Watch watch, LostWatch owner) {}

  /**
   * A watch whose connection has closed.
   *
   * @param window null if it is too large to keep
   */
  record Lost(Watch watch, @Nullable Window window, long at) {}

  /** One watch for each slot, the latest, so that a window costs no more than two stores. */
  private final @Nullable Open[] open = new Open[OPEN_SLOTS];

  /** Oldest first. */
  private final Map<Key, Lost> lost = new LinkedHashMap<>();

  void add(Watch watch, LostWatch owner) {
    int slot = slot(watch.key().hashCode());
    Open earlier = open[slot];
    // The second watch on a key ends at once, while the first stands.
    if (earlier == null
        || !earlier.owner.equals(owner)
        || !earlier.watch.key().equals(watch.key())) {
      open[slot] = new Open(watch, owner);
    }
  }

  void remove(Watch watch) {
    int slot = slot(watch.key().hashCode());
    Open present = open[slot];
    if (present != null && present.watch.equals(watch)) {
      open[slot] = null;
    }
  }

  @Nullable Open openOn(Request request, int keyIndex) {
    Open found = open[slot(request.keyHash(keyIndex))];
    return found != null && request.keyIs(keyIndex, found.watch.key()) ? found : null;
  }

  void lose(Lost watch) {
    lost.remove(watch.watch.key());
    lost.put(watch.watch.key(), watch);
    if (lost.size() > MAX_LOST) {
      lost.remove(lost.keySet().iterator().next());
    }
  }

  /** Forgets older losses, and tells whether any are left. */
  boolean hasLostSince(long time) {
    while (!lost.isEmpty()) {
      Lost oldest = lost.values().iterator().next();
      if (oldest.at - time >= 0) {
        return true;
      }
      lost.remove(oldest.watch.key());
    }
    return false;
  }

  @Nullable Lost lostOn(Key key) {
    return lost.get(key);
  }

  void forget(Lost watch) {
    lost.remove(watch.watch.key());
  }

  private static int slot(int hash) {
    return Key.slot(hash, OPEN_SLOTS);
  }
}
