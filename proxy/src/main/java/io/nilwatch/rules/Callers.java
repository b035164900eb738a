package io.nilwatch.rules;

import io.nilwatch.history.Operation;
import io.nilwatch.note.Sameness;

/**
 * Whether two commands belong to one piece of work. Where their notes do not show it, the rules
 * guess by the caller, the lease and the connection. Such a guess links commands, and proves
 * nothing.
 */
final class Callers {
  private Callers() {}

  static Sameness compare(Operation one, Operation other) {
    return one.note().compareRequest(other.note(), one.isBy(other.client()));
  }

  static boolean areOne(Operation one, Operation other) {
    return one.note().seemsOfSameWork(other.note());
  }

  static boolean areTwo(Operation one, Operation other) {
    return switch (compare(one, other)) {
      case SAME -> false;
      case DIFFERENT -> true;
      case UNKNOWN ->
          one.isBy(other.client())
              && one.note().isOfOtherLease(other.note())
              && !areOne(one, other);
    };
  }

  static boolean seemOne(Operation one, Operation other) {
    return areOne(one, other) || (one.isBy(other.client()) && !areTwo(one, other));
  }

  /** One thread's work is in order, so none of it is a rival, unless it is another request's. */
  static boolean areOfOneCaller(Operation one, Operation other) {
    return one.note().isOfSameCaller(other.note()) && compare(one, other) != Sameness.DIFFERENT;
  }

  /** Whether the write's caller cannot have learnt anything from this read. */
  static boolean isHiddenFrom(Operation read, Operation write) {
    return areTwo(read, write)
        || (read.note().isOfOtherCaller(write.note()) && compare(read, write) != Sameness.SAME);
  }
}
