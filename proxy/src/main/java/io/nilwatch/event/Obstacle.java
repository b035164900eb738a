package io.nilwatch.event;

/** Why a lingering watch stays on its connection. */
public enum Obstacle implements Event {
  /** Blocked, subscribed, with replies off, or between a one-shot command and its target. */
  CONNECTION_BUSY,
  /** Keys were watched in another database or as another user than the current one. */
  MIXED_SESSION,
  /** More or longer keys than the proxy remembers, or than the server watches quickly. */
  WINDOW_TOO_LARGE,
  /** The connection has as many parked windows as it may. */
  CONNECTION_LIMIT,
  /** Every side connection is taken, or the server needs its room for clients. */
  NO_SIDE_CONNECTION,
  /** The server refused the login or a command, is too old, or cannot be identified. */
  REFUSED
}
