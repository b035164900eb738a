package io.nilwatch.upstream;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.nilwatch.event.Obstacle;
import io.nilwatch.guard.Link;
import io.nilwatch.guard.SidePool;
import io.nilwatch.guard.Urgency;
import io.nilwatch.resp.Batch;
import io.nilwatch.session.Credentials;
import io.nilwatch.session.Profile;
import io.nilwatch.time.BackOff;
import io.nilwatch.upstream.ServerFingerprint.Proof;
import io.nilwatch.upstream.SideConnectionPool.Target;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One client's view of the side connections. A guard parked on another server would guard nothing,
 * and a name or a load balancer can lead to several. So a side connection goes to the address that
 * the client's own went to, and must be proven to have found the same process there.
 */
final class SameServerPool implements SidePool {
  /** Loading a module can change the order of commands, so a failure casts doubt on an old one. */
  private static final long ORDER_TRUSTED = TimeUnit.MINUTES.toNanos(1);

  private final Node node;
  private final Link link;
  private final SocketAddress address;
  private final BackOff unanswered = new BackOff(Duration.ofMillis(250), Duration.ofSeconds(30));
  private ServerFingerprint server = ServerFingerprint.UNKNOWN;
  private long askedAt;

  SameServerPool(Node node, Link link, SocketAddress address) {
    this.node = node;
    this.link = link;
    this.address = address;
  }

  private Target targetFor(Credentials client, boolean readOnly) {
    return new Target(node.logins.userOf(node.dialer().loginFor(client)), readOnly, address, null);
  }

  /**
   * Must be called at a moment when the client's connection accepts an injected command. A client
   * that waits must do so until it is over.
   */
  @Override
  public CompletableFuture<Loan> borrow(Profile session, Urgency urgency) {
    User client = node.logins.userOf(session.credentials());
    return borrow(
        client,
        targetFor(session.credentials(), session.isReadOnly()),
        session.database(),
        urgency);
  }

  private CompletableFuture<Loan> borrow(
      User client, Target wanted, int database, Urgency urgency) {
    Loan denied = node.sides.denialAtOnce(wanted.user(), urgency);
    if (denied != null) {
      return completedFuture(denied);
    }
    Proof proof = bestProof(client, wanted.user());
    if (proof == null) {
      warnOfUnprovenServer(client, wanted.user());
      return completedFuture(Loan.denied(Obstacle.REFUSED));
    }
    return learn(proof, client, urgency)
        .thenCompose(
            known ->
                known
                    ? borrowOnSameProcess(wanted, database, urgency)
                    : completedFuture(Loan.denied(Obstacle.CONNECTION_BUSY)))
        // Either user may just have been refused this proof.
        .thenCompose(
            loan ->
                loan.side() == null && bestProof(client, wanted.user()) != proof
                    ? borrow(client, wanted, database, urgency)
                    : completedFuture(loan));
  }

  private @Nullable Proof bestProof(User client, User side) {
    return Stream.of(Proof.values())
        .filter(proof -> (server.has(proof) || proof.isOpenTo(client)) && side.may(proof.right))
        .findFirst()
        .orElse(null);
  }

  /** Gives whether the client's server is known by this proof. */
  private CompletableFuture<Boolean> learn(Proof proof, User client, Urgency urgency) {
    boolean mayAsk =
        urgency == Urgency.CLIENT_WAITS
            || (link.acceptsInjection() && !unanswered.isPausing(link.now()));
    if (server.has(proof) || !mayAsk) {
      return completedFuture(server.has(proof));
    }
    askedAt = link.now();
    return server
        .adding(proof, client, () -> link.inject(proof.question(node.info())))
        .thenApply(
            found -> {
              server = found;
              if (found.awaits(proof, client)) {
                unanswered.onFailure(link.now());
              }
              return found.has(proof);
            });
  }

  private CompletableFuture<Loan> borrowOnSameProcess(
      Target wanted, int database, Urgency urgency) {
    return node.sides
        .borrow(wanted.on(server), database, urgency)
        .thenApply(
            loan -> {
              if (loan.side() == null && link.now() - askedAt > ORDER_TRUSTED) {
                server = new ServerFingerprint(server.runId(), "");
              }
              return loan;
            });
  }

  private static void warnOfUnprovenServer(User client, User side) {
    String unproven =
        "lingering watches stay in place: nothing proves that a side connection has reached the"
            + " client's server.";
    for (Proof proof : List.of(Proof.COMMAND_ORDER, Proof.RUN_ID)) {
      for (User user : List.of(client, side)) {
        if (user.refusalOf(proof.right).isError("NOPERM")) {
          user.warnOnce(
              Purpose.SIDE.name(),
              "Redis refuses %s to user '%s', so %s Grant +%s."
                  .formatted(
                      proof.right, user.name(), unproven, proof.right.toLowerCase(Locale.ROOT)));
          return;
        }
      }
    }
    side.warnOnce(
        Purpose.SIDE.name(), "This server shows neither a run_id nor its commands, so " + unproven);
  }

  @Override
  public CompletableFuture<Boolean> mayInjectAs(Credentials client) {
    return node.sides.provesRights(targetFor(client, false));
  }

  @Override
  public CompletableFuture<Boolean> rehearse(Credentials client, Batch undoingReset) {
    // RESET would undo a login by certificate, and no command can make one again.
    return client.equals(Credentials.NONE) && node.dialer().showsCertificate()
        ? completedFuture(false)
        : node.sides.rehearse(address, client, undoingReset);
  }

  @Override
  public boolean isCluster() {
    return node.info().mayBeCluster();
  }
}
