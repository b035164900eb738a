package io.nilwatch.session;

import io.nilwatch.command.Key;
import io.nilwatch.command.Request;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Who watches what on one server. A watch is listed until it ends or its verdict is in. */
public final class WatchIndex {
  private static final int MAX_WATCHES = 64 * 1024;
  private static final int BUCKETS = 16 * 1024;

  /** Chains by the key's hash, so that listing a watch or dismissing a key allocates nothing. */
  private final @Nullable Watch[] buckets = new Watch[BUCKETS];

  private int size;

  /** Past the limit a watch goes unlisted, and writes to its key pass unnoticed. */
  public void hold(Watch watch) {
    if (size < MAX_WATCHES) {
      int bucket = bucket(watch.hash);
      Watch earlier = buckets[bucket];
      if (earlier != null) {
        earlier.later = watch;
      }
      watch.earlier = earlier;
      watch.listed = true;
      buckets[bucket] = watch;
      size++;
    }
  }

  public void letGo(Watch watch) {
    if (!watch.listed) {
      return;
    }
    Watch later = watch.later;
    Watch earlier = watch.earlier;
    if (later == null) {
      buckets[bucket(watch.hash)] = earlier;
    } else {
      later.earlier = earlier;
    }
    if (earlier != null) {
      earlier.later = later;
    }
    watch.later = null;
    watch.earlier = null;
    watch.listed = false;
    size--;
  }

  public boolean isEmpty() {
    return size == 0;
  }

  private static int bucket(int hash) {
    return Key.slot(hash, BUCKETS);
  }

  /** {@link Watch#earlierOnKey} leads to the others. */
  public @Nullable Watch latestOn(Request request, int key) {
    Watch at = buckets[bucket(request.keyHash(key))];
    while (at != null && !at.isOn(request, key)) {
      at = at.earlier;
    }
    return at;
  }

  public @Nullable Watch latestOn(Key key) {
    return from(buckets[bucket(key.hashCode())], key, key.hashCode());
  }

  static @Nullable Watch from(@Nullable Watch start, Key key, int hash) {
    Watch at = start;
    while (at != null && !at.isOn(key, hash)) {
      at = at.earlier;
    }
    return at;
  }

  public void forEach(Consumer<Watch> action) {
    for (int i = 0; size > 0 && i < BUCKETS; i++) {
      for (Watch at = buckets[i]; at != null; at = at.earlier) {
        action.accept(at);
      }
    }
  }

  /** A write whose keys are hidden counts as naming them all. */
  public boolean namesWatchedKey(Request request) {
    if (size > 0 && request.hasHiddenWrites()) {
      return true;
    }
    for (int i = 0; size > 0 && i < request.keyCount(); i++) {
      if (latestOn(request, i) != null) {
        return true;
      }
    }
    return false;
  }
}
