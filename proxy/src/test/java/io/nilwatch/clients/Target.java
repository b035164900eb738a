package io.nilwatch.clients;

import java.time.Duration;

/**
 * All that an application is told.
 *
 * @param port of the server, of one cluster node, or of one Sentinel
 * @param name the client name of its connections
 */
record Target(Mode mode, int port, int protocol, String name) {
  static final String HOST = "127.0.0.1";

  /** On the last node of three, so that a cluster client has to leave its seed. */
  static final String KEY = "cart:{a}";

  /** The standalone server alone has a password and a database. */
  static final String PASSWORD = "pw";

  static final int DATABASE = 3;

  /** In place of the clients' own time-outs, which a loaded machine can reach. */
  static final Duration PATIENCE = Duration.ofMinutes(1);
}
