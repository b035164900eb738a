package io.nilwatch.telemetry;

/** Which lines of the log are written. */
public enum LogScope {
  ALL,
  /** Faults and warnings, but of the findings only the mistakes. */
  URGENT,
  /** Only faults in nilwatch itself. */
  BUGS
}
