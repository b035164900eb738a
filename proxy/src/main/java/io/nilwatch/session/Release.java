package io.nilwatch.session;

/** Why a window is taken off its client's connection. */
public enum Release {
  /** It has lingered. The client's traffic goes on while a side connection is found. */
  AFTER_PAUSE,
  /** A further {@code WATCH} may be the next borrower's, by an agent or {@code --heal-at-once}. */
  AT_NEXT_WATCH,
  /** Its transaction may be queued again to heal another window, which would erase its watch. */
  BEFORE_MULTI;

  /** A borrower's own watch may not share a dirty bit with the leak that it is to be rid of. */
  public boolean mayShareSideConnection() {
    return this != BEFORE_MULTI;
  }
}
