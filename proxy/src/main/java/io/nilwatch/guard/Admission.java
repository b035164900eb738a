package io.nilwatch.guard;

/** What to do with a client's next command. */
public enum Admission {
  FORWARD,
  /** Hold it and all behind it, and ask again after a reply or a {@link Link#wake}. */
  WAIT,
  /** Drop it: something else has gone out in its place. */
  REPLACED
}
