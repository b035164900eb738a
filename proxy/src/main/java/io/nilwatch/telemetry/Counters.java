package io.nilwatch.telemetry;

import static java.util.Objects.requireNonNull;

import io.nilwatch.telemetry.Summary.Totals;
import java.util.List;
import java.util.Map;

/**
 * The counts of the whole run at one moment. A range's counts are the difference of two of these.
 *
 * @param rows of each finding, advice, and kind of healed transaction or given-up loop, by its name
 */
record Counters(Totals totals, Map<List<String>, Seen> rows) {
  static final Counters NONE = new Counters(Totals.NONE, Map.of());

  record Seen(long times, String last) {}

  /** A row that gave way and came back counts from one again, so this is at least its latest. */
  long timesSince(Counters earlier, List<String> row) {
    Seen now = requireNonNull(rows.get(row));
    Seen before = earlier.rows.getOrDefault(row, new Seen(0, ""));
    return now.equals(before) ? 0 : Math.max(1, now.times - before.times);
  }
}
