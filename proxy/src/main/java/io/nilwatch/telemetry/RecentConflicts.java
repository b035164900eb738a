package io.nilwatch.telemetry;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** The latest conflict records. Written by the telemetry thread, read by any. */
final class RecentConflicts {
  static final int CAPACITY = 1000;

  private final Deque<ConflictRecord> records = new ArrayDeque<>();

  synchronized void add(ConflictRecord record) {
    if (records.size() == CAPACITY) {
      records.removeLast();
    }
    records.addFirst(record);
  }

  synchronized List<ConflictRecord> newest(int limit) {
    return records.stream().limit(limit).toList();
  }
}
