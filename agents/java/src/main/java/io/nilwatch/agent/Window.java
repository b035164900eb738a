package io.nilwatch.agent;

/** Whether a series of commands leaves a window or a transaction open. */
public final class Window {
  private boolean watching;
  private boolean queuing;
  private boolean cut;

  public void apply(Verb verb) {
    if (verb == Verb.WATCH) {
      watching = true;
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
    queuing = false;
  }

  /** Whether a window is open that began on an earlier socket. */
  public boolean isCut() {
    return cut;
  }

  public boolean isQueuing() {
    return queuing;
  }

  boolean isOpen() {
    return watching || queuing;
  }
}
