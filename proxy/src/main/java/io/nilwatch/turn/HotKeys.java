package io.nilwatch.turn;

import io.netty.util.collection.LongObjectHashMap;
import io.nilwatch.time.Scheduler;
import io.nilwatch.time.TaskTimer;
import java.util.Collection;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The keys that are conflicting, here or behind another sidecar, by their digests. */
@SuppressWarnings("FutureReturnValueIgnored")
final class HotKeys {
  static final int MAX = 4096;
  private static final long SWEEP = TimeUnit.SECONDS.toNanos(1);

  private final LongObjectHashMap<HotKey> keys = new LongObjectHashMap<>();
  private final Scheduler scheduler;
  private final TaskTimer sweeper;

  HotKeys(Scheduler scheduler) {
    this.scheduler = scheduler;
    sweeper = new TaskTimer(scheduler::schedule, this::sweep);
  }

  boolean isEmpty() {
    return keys.isEmpty();
  }

  @Nullable HotKey find(long digest) {
    return keys.get(digest);
  }

  /** Null if there is no room for it. */
  @Nullable HotKey findOrAdd(long digest, long now) {
    HotKey key = keys.get(digest);
    if (key == null && keys.size() < MAX) {
      key = new HotKey(digest, now);
      keys.put(digest, key);
      sweeper.start(SWEEP);
    }
    return key;
  }

  Collection<HotKey> all() {
    return keys.values();
  }

  private void sweep() {
    long now = scheduler.now();
    keys.values().stream()
        .filter(key -> key.mayBeForgotten(now))
        .toList()
        .forEach(key -> keys.remove(key.digest));
    if (!keys.isEmpty()) {
      sweeper.start(SWEEP);
    }
  }
}
