package io.nilwatch.event;

/** Why a client's connection ended. */
public enum CloseCause implements Event {
  CLIENT_CLOSED,
  SERVER_CLOSED,
  SERVER_UNREACHABLE,
  TOO_MANY_CONNECTIONS,
  /** The server refused a command midway through a procedure, and the session cannot be rebuilt. */
  SESSION_LOST,
  /** Its reader was behind while the memory for all that waits to be read was used up. */
  OUT_OF_MEMORY,
  INTERNAL_ERROR,
  SHUTDOWN
}
