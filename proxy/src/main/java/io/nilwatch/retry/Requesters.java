package io.nilwatch.retry;

import io.nilwatch.note.Note;

/** Tells requests apart by their notes: by the trace, or else by the caller. */
public final class Requesters {
  private Requesters() {}

  static boolean isNamed(Note note) {
    return note.trace() != null || note.caller() != null;
  }

  /** Asynchronous code changes its thread, so another caller counts only with another lease. */
  public static boolean differ(Note one, Note other) {
    return one.isOfOtherTrace(other)
        || (!one.isOfSameTrace(other) && one.isOfOtherCaller(other) && one.isOfOtherLease(other));
  }
}
