package io.nilwatch.relay;

import io.nilwatch.guard.Link;
import io.nilwatch.guard.Obstacle;
import io.nilwatch.guard.SidePool;
import io.nilwatch.resp.Batch;
import io.nilwatch.session.Credentials;
import java.net.SocketAddress;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One client's view of the side connections. A guard parked on another server would guard nothing,
 * and a name or a load balancer can lead to several. So a side connection goes to the address that
 * the client's own went to and, where {@code INFO} is allowed, must find the same process there.
 */
final class ClientSides implements SidePool {
  private final Sides sides;
  private final Link link;
  private final SocketAddress address;
  private final Dialer dialer;
  private @Nullable String runId;

  ClientSides(Sides sides, Link link, SocketAddress address, Dialer dialer) {
    this.sides = sides;
    this.link = link;
    this.address = address;
    this.dialer = dialer;
  }

  /** Must be called at a moment when the client's connection accepts an injected command. */
  @Override
  public CompletableFuture<Loan> borrow(Credentials client, int database, boolean urgent) {
    Credentials side = dialer.loginFor(client);
    Loan denied = sides.denialAtOnce(side, urgent);
    if (denied != null) {
      return CompletableFuture.completedFuture(denied);
    }
    return identify(client)
        .thenCompose(
            id ->
                id == null
                    ? CompletableFuture.completedFuture(Loan.denied(Obstacle.CONNECTION_BUSY))
                    : sides.borrow(new Sides.Target(side, address, id), database, urgent));
  }

  /** Empty if the server does not tell this user; null if it cannot at the moment. */
  private CompletableFuture<@Nullable String> identify(Credentials client) {
    if (runId != null || !sides.rights().mayRun(client, "INFO")) {
      return CompletableFuture.completedFuture(runId == null ? "" : runId);
    }
    return link.inject(Batch.of("INFO", "server"))
        .thenApply(
            replies -> {
              sides.rights().noteOptional(client, "INFO", replies.get(0));
              if (!replies.get(0).isError() || !sides.rights().mayRun(client, "INFO")) {
                runId = Sides.runId(replies.get(0));
              }
              return runId;
            });
  }

  @Override
  public CompletableFuture<Boolean> mayInjectAs(Credentials client) {
    Credentials side = dialer.loginFor(client);
    if (sides.rights().isProven(side)) {
      return CompletableFuture.completedFuture(true);
    }
    return sides
        .borrow(new Sides.Target(side, address, ""), 0, true)
        .thenApply(
            loan -> {
              if (loan.side() != null) {
                loan.side().giveBack();
              }
              return loan.side() != null;
            });
  }

  @Override
  public CompletableFuture<Boolean> rehearse(Credentials client, Batch batch) {
    // RESET would undo a login by certificate, and no command can make one again.
    return client.equals(Credentials.NONE) && dialer.showsCertificate()
        ? CompletableFuture.completedFuture(false)
        : sides.rehearse(address, batch);
  }

  @Override
  public boolean isCluster() {
    return sides.mayBeCluster();
  }
}
