package io.nilwatch.agent;

/** Whether a series of commands leaves a window or a transaction open. */
public final class Window {
  /** Whether a command belongs to a window that began on an earlier socket. */
  public enum Cut {
    NO,
    YES,
    /** The window was left in the pool, so it may be a leak that nobody counts on. */
    UNSURE
  }

  private boolean watching;
  private boolean queuing;
  private boolean cut;
  private long leaseOfWatch;
  private long leaseOfCut;

  /** The lease is the command's, or 0 if none is known. */
  public void apply(Verb verb, long lease) {
    if (verb == Verb.WATCH) {
      watching = true;
      leaseOfWatch = lease;
    } else if (verb == Verb.MULTI) {
      queuing = true;
    } else if (verb == Verb.END || (verb == Verb.UNWATCH && !queuing)) {
      watching = false;
      queuing = false;
      cut = false;
    }
  }

  /** The connection has a new socket, which has neither the watches nor the queue. */
  public void reconnected() {
    cut = watching;
    leaseOfCut = leaseOfWatch;
    queuing = false;
  }

  /** Whether a window is open that began on an earlier socket. */
  public boolean isCut() {
    return cut;
  }

  /** As a command of this lease sees it. */
  public Cut cutFor(long lease) {
    boolean lentAgain = lease != 0 && leaseOfCut != 0 && lease != leaseOfCut;
    return !cut ? Cut.NO : lentAgain ? Cut.UNSURE : Cut.YES;
  }

  public boolean isQueuing() {
    return queuing;
  }

  boolean isOpen() {
    return watching || queuing;
  }
}
