package io.nilwatch.engine;

import io.nilwatch.attribution.Attribution;
import io.nilwatch.attribution.ServerId;
import io.nilwatch.command.CommandTable;
import io.nilwatch.session.Credentials;
import io.nilwatch.session.Health;
import io.nilwatch.session.ServerInfo;
import java.util.concurrent.CompletableFuture;

/** What a connection needs to know of the server at its other end. */
public interface Server {
  /** As {@code host:port}, or a path. */
  String name();

  ServerInfo info();

  ServerId id();

  CommandTable commands();

  /** Whether it is known to discard a transaction whose {@code EXEC} has an argument. */
  boolean discardsOnExecArgument();

  /** As it is now. Never fails. */
  CompletableFuture<Health> health();

  /** A client has shown how to log in. */
  void onLogin(Credentials credentials);

  Attribution attribution();
}
