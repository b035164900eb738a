package io.nilwatch.telemetry;

/** How a line of the log is written. */
public enum LogFormat {
  TEXT,
  /** One object on each line. */
  JSON
}
