package io.nilwatch.upstream;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.nilwatch.attribution.Peers;
import io.nilwatch.attribution.ServerAccess;
import io.nilwatch.attribution.ServerId;
import io.nilwatch.event.OperatorLog;
import io.nilwatch.session.Credentials;
import io.nilwatch.session.ServerInfo;
import io.nilwatch.transport.Loop;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** Gives attribution its connections and its clock. */
record AttributionAccess(
    Node node, String server, @Nullable Peers peers, Loop loop, OperatorLog log)
    implements ServerAccess {
  @Override
  public CompletableFuture<@Nullable Line> open(Credentials ofClient) {
    if (loop.thread().isShuttingDown()) {
      return completedFuture(null);
    }
    Logins logins = node.logins;
    User user = logins.userOf(node.dialer().loginFor(ofClient));
    return logins
        .open(Purpose.TRACKER, user, node.dialer()::dialFollowingName, this::setUp)
        .exceptionally(
            failure -> {
              logins.warnIfRefused(user, ErrorReply.in(failure));
              return null;
            });
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  private CompletableFuture<@Nullable Line> setUp(OwnConnection connection) {
    ServerInfo server = ServerInfo.fromHello(connection.hello());
    if (server.isTooOld() || server.sentinel()) {
      connection.user().noteUseless(Purpose.TRACKER.name());
      throw new IllegalStateException("This server tracks no keys");
    }
    if (server.cluster()) {
      // On a master too, which a failover may turn into a replica.
      connection.ask("READONLY");
    }
    connection.gatherOn(loop);
    return completedFuture(connection);
  }

  @Override
  public ServerId id() {
    return node.id();
  }

  @Override
  public void warn(String message) {
    log.onWarning(message);
  }

  @Override
  public long now() {
    return loop.now();
  }

  @Override
  public Future<?> schedule(Runnable task, long delayNanos) {
    return loop.schedule(task, delayNanos);
  }

  @Override
  public void afterPass(Runnable task) {
    loop.afterPass(task);
  }
}
