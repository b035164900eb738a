package io.nilwatch.guard;

/** Whether a client's commands are held while a side connection is found for it. */
public enum Urgency {
  IN_BACKGROUND,
  /** It may then use the pool's reserve. */
  CLIENT_WAITS
}
