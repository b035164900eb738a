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
   * One request may run several tasks at once, and one thread goes on to other work. So it takes
   * the same caller, and either the same trace or a function that both were sent from.
   */
  public boolean isOfSameWork(Note other) {
    boolean untraced = trace == null && other.trace == null;
    boolean inOneFunction =
        untraced && site != null && other.site != null && site.sharesFunctionWith(other.site);
    return isOfSameCaller(other) && (inOneFunction || isOfSameTrace(other));
  }

  public boolean isOfOtherCaller(Note other) {
    return caller != null && other.caller != null && !caller.equals(other.caller);
  }
}
