package io.nilwatch.command;

/** Whether a write changed its key in a way that aborts a watcher, as far as its reply shows. */
public enum Change {
  YES,
  MAYBE,
  NO
}
