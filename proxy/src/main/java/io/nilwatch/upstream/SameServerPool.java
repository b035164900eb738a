package io.nilwatch.upstream;

import io.nilwatch.guard.Link;
import io.nilwatch.guard.Obstacle;
import io.nilwatch.guard.SidePool;
import io.nilwatch.guard.Urgency;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.BackOff;
import io.nilwatch.session.Credentials;
import io.nilwatch.session.Profile;
import io.nilwatch.transport.Dialer;
import io.nilwatch.upstream.AclCache.Fact;
import io.nilwatch.upstream.SideConnectionPool.Target;
import java.net.SocketAddress;
import java.time.Duration;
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

  private final BackOff unanswered = new BackOff(Duration.ofMillis(250), Duration.ofSeconds(30));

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
  public CompletableFuture<Loan> borrow(Profile session, Urgency urgency) {
    Credentials client = session.credentials();
    Target wanted = new Target(dialer.loginFor(client), session.isReadOnly(), address, null);
    return borrow(client, wanted, session.database(), urgency);
  }

  private CompletableFuture<Loan> borrow(
      Credentials client, Target wanted, int database, Urgency urgency) {
    Credentials side = wanted.credentials();
    Loan denied = sides.denialAtOnce(side, urgency);
    if (denied != null) {
      return CompletableFuture.completedFuture(denied);
    }
    if (urgency == Urgency.IN_BACKGROUND && unanswered.isPausing(link.now())) {
      return CompletableFuture.completedFuture(Loan.denied(Obstacle.CONNECTION_BUSY));
    }
    return askRunId(client, side)
        .thenCompose(asked -> askCommandOrder(client, side, urgency))
        .thenCompose(asked -> borrowOnSameProcess(client, wanted, database, urgency));
  }

  private boolean bothMayAsk(Credentials client, Credentials side, Fact fact) {
    return sides.rights().mayAsk(client, fact) && sides.rights().mayAsk(side, fact);
  }

  private CompletableFuture<?> askRunId(Credentials client, Credentials side) {
    if (server.hasRunId() || !bothMayAsk(client, side, Fact.RUN_ID)) {
      return CompletableFuture.completedFuture(true);
    }
    return link.inject(Batch.of("INFO", "server"))
        .thenAccept(
            replies -> {
              server = server.withRunId(replies.get(0));
              note(client, Fact.RUN_ID, replies.get(0), server.hasRunId());
            });
  }

  private void note(Credentials client, Fact fact, Reply reply, boolean told) {
    AclCache rights = sides.rights();
    rights.noteOptional(client, fact.command, reply);
    if (told) {
      unanswered.reset();
    } else if (!reply.isError() || (reply.isError("ERR") && !rights.mayRun(client, fact.command))) {
      // No right would help.
      rights.noteUntold(fact);
    } else if (rights.mayRun(client, fact.command) && !unanswered.isPausing(link.now())) {
      unanswered.onFailure(link.now());
    }
  }

  private boolean hasUsefulRunId(Credentials side) {
    return server.hasRunId() && sides.rights().mayRun(side, "INFO");
  }

  private CompletableFuture<?> askCommandOrder(
      Credentials client, Credentials side, Urgency urgency) {
    if (hasUsefulRunId(side)
        || server.hasCommandOrder()
        || !bothMayAsk(client, side, Fact.COMMAND_ORDER)
        || !(urgency == Urgency.CLIENT_WAITS || link.acceptsInjection())) {
      return CompletableFuture.completedFuture(true);
    }
    orderAskedAt = link.now();
    return link.inject(sides.askCommandOrder())
        .thenAccept(
            replies -> {
              server = server.withCommandOrder(replies.get(0));
              note(client, Fact.COMMAND_ORDER, replies.get(0), server.hasCommandOrder());
            });
  }

  private CompletableFuture<Loan> borrowOnSameProcess(
      Credentials client, Target wanted, int database, Urgency urgency) {
    Credentials side = wanted.credentials();
    boolean byRunId = hasUsefulRunId(side);
    if (byRunId || (server.hasCommandOrder() && sides.rights().mayRun(side, "COMMAND"))) {
      return sides
          .borrow(wanted.on(server), database, urgency)
          .thenCompose(
              loan -> {
                if (loan.side() == null && link.now() - orderAskedAt > ORDER_TRUSTED) {
                  server = server.withCommandOrder(Reply.NIL);
                }
                boolean sideLacksInfo = byRunId && !hasUsefulRunId(side);
                return loan.side() == null && sideLacksInfo && urgency == Urgency.CLIENT_WAITS
                    ? borrow(client, wanted, database, urgency)
                    : CompletableFuture.completedFuture(loan);
              });
    }
    if (bothMayAsk(client, side, Fact.RUN_ID) || bothMayAsk(client, side, Fact.COMMAND_ORDER)) {
      return CompletableFuture.completedFuture(Loan.denied(Obstacle.CONNECTION_BUSY));
    }
    sides.rights().warnOfUnprovenServer(client, side);
    return CompletableFuture.completedFuture(Loan.denied(Obstacle.REFUSED));
  }

  @Override
  public CompletableFuture<Boolean> mayInjectAs(Credentials client) {
    Credentials side = dialer.loginFor(client);
    if (sides.rights().isProven(side)) {
      return CompletableFuture.completedFuture(true);
    }
    return sides
        .borrow(new Target(side, false, address, null), 0, Urgency.CLIENT_WAITS)
        .thenApply(
            loan -> {
              if (loan.side() != null) {
                loan.side().giveBack();
              }
              return loan.side() != null;
            });
  }

  @Override
  public CompletableFuture<Boolean> rehearse(Credentials client, Batch undoingReset) {
    // RESET would undo a login by certificate, and no command can make one again.
    return client.equals(Credentials.NONE) && dialer.showsCertificate()
        ? CompletableFuture.completedFuture(false)
        : sides.rehearse(address, client, undoingReset);
  }

  @Override
  public boolean isCluster() {
    return sides.mayBeCluster();
  }
}
