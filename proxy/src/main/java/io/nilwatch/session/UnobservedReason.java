package io.nilwatch.session;

/** Why the proxy can no longer match a connection's replies to its requests, and only forwards. */
public enum UnobservedReason {
  /** {@code MONITOR}, {@code SYNC} or {@code PSYNC}. */
  STREAM,
  /** A command whose replies cannot be counted, such as {@code SUBSCRIBE} inside {@code MULTI}. */
  UNCOUNTABLE,
  /** Bytes that are not RESP, or a reply to no request. */
  PROTOCOL,
  /** The client sends on without reading while the proxy waits for a reply. */
  STALLED
}
