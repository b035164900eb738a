package io.nilwatch.tracking;

import io.nilwatch.command.Key;
import io.nilwatch.tracking.TrackerAccess.Line;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * The entries that this process has left in the server's tracking table. Only a write to its key
 * removes one, and they take the server's memory, so each key pattern has a share.
 */
public final class TrackingBudget {
  private static final int MAX_KEYS = 50_000;

  /** About what the server spends on an entry, so a long key counts as several. */
  private static final int ENTRY_BYTES = 128;

  /** The server keeps an entry for each connection that has tracked the key, closed or not. */
  private record TrackedKey(int pattern, List<Long> lines) {}

  /** Both go by hashes, since a key may be long. */
  private final Map<Integer, TrackedKey> keys = new HashMap<>();

  private final Map<Integer, Integer> usedByPattern = new HashMap<>();
  private final TrackingNeeds needs;
  private final TrackingTable table;
  private long lastLineId;

  public TrackingBudget(TrackingNeeds needs, TrackingTable table) {
    this.needs = needs;
    this.table = table;
  }

  /** Counts the entry that this line would leave for the key, unless there is no room for it. */
  boolean admit(Key key, long line, long now) {
    TrackedKey earlier = keys.get(key.hashCode());
    if (earlier != null && earlier.lines.contains(line)) {
      return true;
    }
    TrackedKey tracked =
        earlier != null ? earlier : new TrackedKey(needs.patternOf(key), new ArrayList<>(1));
    int weight = weightOf(key);
    TrackingNeed need = needs.of(key, now);
    if (usedByPattern.getOrDefault(tracked.pattern, 0) + weight > need.entriesPerPattern
        || keys.size() >= MAX_KEYS
        || !table.hasRoomFor(weight, need)) {
      return false;
    }
    tracked.lines.add(line);
    keys.put(key.hashCode(), tracked);
    spend(tracked.pattern, weight);
    return true;
  }

  /** The key has been written. */
  void remove(Key key) {
    TrackedKey tracked = keys.remove(key.hashCode());
    if (tracked != null) {
      spend(tracked.pattern, -weightOf(key) * tracked.lines.size());
    }
  }

  private void spend(int pattern, int weight) {
    if (usedByPattern.merge(pattern, weight, Integer::sum) <= 0) {
      usedByPattern.remove(pattern);
    }
    table.add(weight);
  }

  /** Completes once the server's count has been read. */
  CompletableFuture<?> onOpened(Line line) {
    long id = line.id();
    // Connection numbers only go down when the server has restarted, with an empty table.
    if (id <= lastLineId) {
      clear();
    }
    lastLineId = id;
    return readTable(line);
  }

  /** Reads the server's count, if this process has added much or is waiting for room. */
  @SuppressWarnings("FutureReturnValueIgnored")
  void readTableIfDue(Line line) {
    if (table.isDueForReading()) {
      readTable(line);
    }
  }

  private CompletableFuture<?> readTable(Line line) {
    int ours = keys.size();
    return table
        .read(line)
        .thenAccept(
            counted -> {
              // Nobody reports the write that removes a closed line's entry.
              if (counted >= 0 && counted < ours / 2) {
                forget();
              }
            });
  }

  /** A flush or a restart has emptied the table. */
  void clear() {
    forget();
    table.clear();
  }

  private void forget() {
    keys.clear();
    usedByPattern.clear();
  }

  private static int weightOf(Key key) {
    return 1 + key.latin1().length() / ENTRY_BYTES;
  }
}
