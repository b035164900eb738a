package io.nilwatch.note;

/** Whether two commands are one request's, as far as their notes show. */
public enum Sameness {
  SAME,
  DIFFERENT,
  /** Whatever is made of this is a guess. */
  UNKNOWN
}
