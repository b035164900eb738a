package io.nilwatch.note;

import org.jspecify.annotations.Nullable;

/**
 * What an agent says of one command. Any part may be missing.
 *
 * @param trace a valid W3C traceparent
 * @param caller the thread, task or asynchronous context
 * @param lease changes each time a pool lends the connection; 0 if none is known to
 * @param bytes an estimate of the heap that it keeps
 */
public record Note(
    @Nullable Site site, @Nullable String trace, @Nullable String caller, long lease, int bytes) {
  public static final Note NONE = new Note(null, null, null, 0, 0);

  /** Whether it names a request, or at least a caller. */
  public boolean isNamed() {
    return trace != null || caller != null;
  }

  /**
   * Only a trace shows that two commands are one request's, since a thread goes on to other work,
   * and may keep its connection. Asynchronous code changes its thread, so with no trace it takes
   * both another caller and another lease to show that they are not.
   *
   * @param onOneConnection leases of different connections cannot be compared
   */
  public Sameness compareRequest(Note other, boolean onOneConnection) {
    if (trace != null && other.trace != null) {
      return isOfSameTrace(other) ? Sameness.SAME : Sameness.DIFFERENT;
    }
    return onOneConnection && isOfOtherLease(other) && isOfOtherCaller(other)
        ? Sameness.DIFFERENT
        : Sameness.UNKNOWN;
  }

  /** For two commands of one connection. */
  public Sameness compareRequest(Note other) {
    return compareRequest(other, true);
  }

  /** Whether the pool is known to have lent the connection again between the two commands. */
  public boolean isOfOtherLease(Note other) {
    return lease != 0 && other.lease != 0 && lease != other.lease;
  }

  public boolean isOfSameLease(Note other) {
    return lease != 0 && lease == other.lease;
  }

  /** The span may differ from command to command, so only the trace's id counts. */
  public boolean isOfSameTrace(Note other) {
    return Traceparent.haveOneTrace(trace, other.trace);
  }

  public boolean isOfOtherTrace(Note other) {
    return trace != null && other.trace != null && !isOfSameTrace(other);
  }

  public boolean isOfSameCaller(Note other) {
    return caller != null && caller.equals(other.caller);
  }

  /**
   * One request may run several tasks at once, so it takes the same caller too. With no trace, a
   * function that both were sent from stands in for it, which is a guess.
   */
  public boolean seemsOfSameWork(Note other) {
    boolean untraced = trace == null && other.trace == null;
    boolean inOneFunction =
        untraced && site != null && other.site != null && site.sharesFunctionWith(other.site);
    return isOfSameCaller(other) && (inOneFunction || compareRequest(other) == Sameness.SAME);
  }

  public boolean isOfOtherCaller(Note other) {
    return caller != null && other.caller != null && !caller.equals(other.caller);
  }
}
