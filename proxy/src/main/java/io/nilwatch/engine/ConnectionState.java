package io.nilwatch.engine;

/**
 * The life of a connection. It only moves to the right, and may skip any state.
 *
 * <pre>
 * SERVING -> SPARED -> DRAINING -> INPUT_ENDED -> FINISHING -> OUTPUT_ENDED -> CLOSED
 *            '-- a shutdown --'
 * </pre>
 */
enum ConnectionState {
  SERVING,
  /** Served until it starts a transaction, because a window's owner may read through it. */
  SPARED,
  /** Served until it has sent the end of its transaction. */
  DRAINING,

  /** The client has half-closed. Commands that are held still go out. */
  INPUT_ENDED,
  /** No further command is taken. It closes when the replies that are owed have been passed on. */
  FINISHING,
  /** The server has been told that nothing more comes. Its last replies are passed on. */
  OUTPUT_ENDED,
  CLOSED;

  /** The wanted state if this one may move there, and otherwise this one. */
  ConnectionState toward(ConnectionState wanted) {
    boolean allowed =
        switch (wanted) {
          case SERVING -> false;
          case SPARED -> this == SERVING;
          case DRAINING -> this == SERVING || this == SPARED;
          case FINISHING -> forwardsCommands();
          case INPUT_ENDED -> readsClient();
          case OUTPUT_ENDED -> this != CLOSED;
          case CLOSED -> true;
        };
    return allowed ? wanted : this;
  }

  boolean readsClient() {
    return this == SERVING || this == SPARED || this == DRAINING;
  }

  boolean forwardsCommands() {
    return readsClient() || this == INPUT_ENDED;
  }

  boolean writesToServer() {
    return forwardsCommands() || this == FINISHING;
  }
}
