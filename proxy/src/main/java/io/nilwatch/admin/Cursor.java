package io.nilwatch.admin;

import io.nilwatch.telemetry.ConflictRecord;
import java.time.Instant;
import java.util.Comparator;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A record's place in a list of conflicts, which outlasts the record. */
record Cursor(Instant time, String id) implements Comparable<Cursor> {
  /** An id ends in its number, so a longer one is a later one. */
  private static final Comparator<String> BY_NUMBER =
      Comparator.comparingInt(String::length).thenComparing(Comparator.naturalOrder());

  /** In the fleet's list, where it is the same whichever member is asked, and whenever. */
  static Cursor of(ConflictRecord record) {
    String time = Objects.requireNonNullElse(record.fleetTime(), record.time());
    return new Cursor(Instant.parse(time), record.id());
  }

  static @Nullable Cursor of(Query query) {
    String text = query.text("before");
    return text == null ? null : parse(text);
  }

  static Cursor parse(String text) {
    int comma = text.indexOf(',');
    if (comma < 0 || !text.substring(comma + 1).matches("\\p{XDigit}{12}-\\d{1,19}")) {
      throw new BadQuery("before must be a conflict's time and id, with a comma between them");
    }
    return new Cursor(Query.time("before", text.substring(0, comma)), text.substring(comma + 1));
  }

  /** One proxy lists records in the order that it made them, and a verdict can take a while. */
  boolean wasMadeAfter(ConflictRecord record) {
    return id.startsWith(ConflictRecord.PROCESS)
        ? BY_NUMBER.compare(id, record.id()) > 0
        : compareTo(new Cursor(Instant.parse(record.time()), record.id())) > 0;
  }

  @Override
  public String toString() {
    return time + "," + id;
  }

  /** The fleet lists them by time. */
  @Override
  public int compareTo(Cursor other) {
    int byTime = time.compareTo(other.time);
    return byTime != 0 ? byTime : BY_NUMBER.compare(id, other.id);
  }
}
