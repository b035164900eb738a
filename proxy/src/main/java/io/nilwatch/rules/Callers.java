package io.nilwatch.rules;

import io.nilwatch.history.Operation;
import io.nilwatch.note.Note;

/**
 * Whether two commands belong to one piece of work. An agent can show that they do, or that they do
 * not. Where it shows neither, their connection is all that there is to go by.
 */
final class Callers {
  private Callers() {}

  static boolean areOne(Operation one, Operation other) {
    return one.note().isOfSameWork(other.note());
  }

  /** Asynchronous code changes threads as it goes, so another caller alone does not show it. */
  static boolean areTwo(Operation one, Operation other) {
    Note first = one.note();
    Note second = other.note();
    if (first.trace() != null && second.trace() != null) {
      return !first.isOfSameTrace(second);
    }
    return one.isBy(other.client()) && first.isOfOtherLease(second) && !areOne(one, other);
  }

  static boolean seemOne(Operation one, Operation other) {
    return areOne(one, other) || (one.isBy(other.client()) && !areTwo(one, other));
  }

  /** One thread's work is in order, so none of it is a rival, unless it is another request's. */
  static boolean areOfOneCaller(Operation one, Operation other) {
    return one.note().isOfSameCaller(other.note()) && !one.note().isOfOtherTrace(other.note());
  }

  /** Whether the write's caller cannot have learnt anything from this read. */
  static boolean isHiddenFrom(Operation read, Operation write) {
    return areTwo(read, write)
        || (read.note().isOfOtherCaller(write.note()) && !read.note().isOfSameTrace(write.note()));
  }
}
