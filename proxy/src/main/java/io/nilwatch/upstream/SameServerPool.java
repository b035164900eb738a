package io.nilwatch.upstream;

import io.nilwatch.guard.Link;
import io.nilwatch.guard.Obstacle;
import io.nilwatch.guard.SidePool;
import io.nilwatch.guard.Urgency;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.Credentials;
import io.nilwatch.transport.Dialer;
import java.net.SocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * One client's view of the side connections. A guard parked on another server would guard nothing,
 * and a name or a load balancer can lead to several. So a side connection goes to the address that
 * the client's own went to, and must be proven to have found the same process there.
 */
final class SameServerPool implements SidePool {
  /** Loading a module can change the order of commands, so a failure casts doubt on an old one. */
  private static final long ORDER_TRUSTED = TimeUnit.MINUTES.toNanos(1);

  private final SideConnectionPool sides;
  private final Link link;
  private final SocketAddress address;
  private final Dialer dialer;

  private ServerFingerprint server = ServerFingerprint.UNKNOWN;
  private long orderAskedAt;

  SameServerPool(SideConnectionPool sides, Link link, SocketAddress address, Dialer dialer) {

    this.sides = sides;
    this.link = link;

    this.address = address;
    this.dialer = dialer;
  }

  /**
   * Must be called at a moment when the client's connection accepts an injected command. A client
   * that waits must do so until it is over.
   */
  @Override
  public CompletableFuture<Loan> borrow(Credentials client, int database, Urgency urgency) {
    Credentials side = dialer.loginFor(client);
    Loan denied = sides.denialAtOnce(side, urgency);
    if (denied != null) {
      return CompletableFuture.completedFuture(denied);
    }
    return askRunId(client, side)
        .thenCompose(asked -> askCommandOrder(client, side, urgency))
        .thenCompose(asked -> borrowOnSameProcess(client, side, database, urgency));
  }

  private boolean bothMayRun(Credentials client, Credentials side, String command) {
    return sides.rights().mayRun(client, command) && sides.rights().mayRun(side, command);
  }

  private CompletableFuture<?> askRunId(Credentials client, Credentials side) {
    if (server.hasRunId() || !bothMayRun(client, side, "INFO")) {
      return CompletableFuture.completedFuture(true);
    }
    return link.inject(Batch.of("INFO", "server"))
        .thenAccept(
            replies -> {
              sides.rights().noteOptional(client, "INFO", replies.get(0));
              server = server.withRunId(replies.get(0));
            });
  }

  private boolean hasUsefulRunId(Credentials side) {
    return server.hasRunId() && sides.rights().mayRun(side, "INFO");
  }

  private CompletableFuture<?> askCommandOrder(
      Credentials client, Credentials side, Urgency urgency) {
    if (hasUsefulRunId(side)
        || server.hasCommandOrder()
        || !bothMayRun(client, side, "COMMAND")
        || !(urgency == Urgency.CLIENT_WAITS || link.acceptsInjection())) {
      return CompletableFuture.completedFuture(true);
    }
    orderAskedAt = link.now();
    return link.inject(sides.askCommandOrder())
        .thenAccept(
            replies -> {
              sides.rights().noteOptional(client, "COMMAND", replies.get(0));
              server = server.withCommandOrder(replies.get(0));
            });
  }

  private CompletableFuture<Loan> borrowOnSameProcess(
      Credentials client, Credentials side, int database, Urgency urgency) {
    boolean byRunId = hasUsefulRunId(side);
    if (byRunId || (server.hasCommandOrder() && sides.rights().mayRun(side, "COMMAND"))) {
      return sides
          .borrow(new SideConnectionPool.Target(side, address, server), database, urgency)
          .thenCompose(
              loan -> {
                if (loan.side() == null && link.now() - orderAskedAt > ORDER_TRUSTED) {
                  server = server.withCommandOrder(Reply.NIL);
                }
                boolean sideLacksInfo = byRunId && !hasUsefulRunId(side);
                return loan.side() == null && sideLacksInfo && urgency == Urgency.CLIENT_WAITS
                    ? borrow(client, database, urgency)
                    : CompletableFuture.completedFuture(loan);
              });
    }
    if (bothMayRun(client, side, "INFO") || bothMayRun(client, side, "COMMAND")) {
      return CompletableFuture.completedFuture(Loan.denied(Obstacle.CONNECTION_BUSY));
    }
    sides.rights().warnOfUnprovenServer(sides.rights().mayRun(client, "COMMAND") ? side : client);
    return CompletableFuture.completedFuture(Loan.denied(Obstacle.REFUSED));
  }

  @Override
  public CompletableFuture<Boolean> mayInjectAs(Credentials client) {
    Credentials side = dialer.loginFor(client);
    if (sides.rights().isProven(side)) {
      return CompletableFuture.completedFuture(true);
    }
    return sides
        .borrow(new SideConnectionPool.Target(side, address, null), 0, Urgency.CLIENT_WAITS)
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
