package io.nilwatch.upstream;

import io.nilwatch.guard.Obstacle;
import io.nilwatch.guard.SidePool.Loan;
import io.nilwatch.guard.Urgency;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.Credentials;
import io.nilwatch.session.Scheduler;
import io.nilwatch.transport.Dialer;
import java.net.SocketAddress;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The side connections to one server: bounded, reused, and never shared between users. */
@SuppressWarnings("FutureReturnValueIgnored")
final class SideConnectionPool {
  /**
   * What a side connection must be.
   *
   * @param credentials any login of the user
   * @param readOnly whether it has sent {@code READONLY}
   * @param process null if any will do
   */
  record Target(
      Credentials credentials,
      boolean readOnly,
      SocketAddress address,
      @Nullable ServerFingerprint process) {
    boolean isMetBy(Target actual) {
      return credentials.user().equals(actual.credentials.user())
          && readOnly == actual.readOnly
          && address.equals(actual.address)
          && (process == null
              || (actual.process != null && process.isSameProcessAs(actual.process)));
    }

    Target on(ServerFingerprint found) {
      return new Target(credentials, readOnly, address, found);
    }

    Target ofAnyPassword() {
      return new Target(new Credentials(credentials.user(), ""), readOnly, address, process);
    }
  }

  /** Under the shortest {@code timeout} that a server can have. */
  private static final long TICK = TimeUnit.MILLISECONDS.toNanos(750);

  private static final long MAX_IDLE = TimeUnit.SECONDS.toNanos(10);
  private static final long BETWEEN_TRIAL_CONNECTIONS = TimeUnit.SECONDS.toNanos(5);
  private static final long GIVING_WAY = TimeUnit.MILLISECONDS.toNanos(400);
  private static final long UNTIL_CLOSE_IS_SEEN = TimeUnit.MILLISECONDS.toNanos(10);
  private static final int MAX_REHEARSALS = 8;

  private final Dialer dialer;
  private final Discovery discovery;
  private final Logins logins;
  private final int limit;
  private final Scheduler scheduler;
  private final UpstreamEvents events;
  private final AclCache rights;
  private final Headroom headroom;
  private final SideConnectionOpener opener;
  private final Set<PooledSideConnection> all = new LinkedHashSet<>();
  private final Set<PooledSideConnection> idle = new LinkedHashSet<>();

  /** Connections open one after another, so that each sees how full the server is. */
  private CompletableFuture<?> lastOpening = CompletableFuture.completedFuture(true);

  /** The latest few. Each takes a connection for a moment, so a new one waits for the oldest. */
  private final ArrayDeque<CompletableFuture<?>> rehearsals = new ArrayDeque<>();

  /** Since the last refusal. Done once no side connection is left, or that has taken too long. */
  private CompletableFuture<Boolean> gaveWay = CompletableFuture.completedFuture(true);

  private int opening;
  private boolean ticking;
  private long roomCheckedAt = System.nanoTime();

  SideConnectionPool(
      Dialer dialer,
      Discovery discovery,
      Logins logins,
      int limit,
      Scheduler scheduler,
      UpstreamEvents events) {
    this.dialer = dialer;
    this.discovery = discovery;
    this.logins = logins;
    this.limit = limit;
    this.scheduler = scheduler;
    this.events = events;
    rights = new AclCache(events);
    headroom = new Headroom(scheduler, events);
    opener =
        new SideConnectionOpener(
            dialer, discovery, logins, rights, headroom, this::giveWayAfterRefusal);
  }

  AclCache rights() {
    return rights;
  }

  /** Null if it is worth trying to borrow. */
  @Nullable Loan denialAtOnce(Credentials credentials, Urgency urgency) {
    if (discovery.info().isTooOld() || rights.isRefused(credentials)) {
      return Loan.denied(Obstacle.REFUSED);
    }

    // A quarter is kept back for the transactions that healing has to see through.
    boolean full =
        all.size() - idle.size() + opening
            >= (urgency == Urgency.CLIENT_WAITS ? limit : limit - limit / 4);
    return full || !headroom.allowsLoan(urgency) ? Loan.denied(Obstacle.NO_SIDE_CONNECTION) : null;
  }

  CompletableFuture<Loan> borrow(Target target, int database, Urgency urgency) {
    Loan denied = denialAtOnce(target.credentials, urgency);
    if (denied != null) {
      return CompletableFuture.completedFuture(denied);
    }
    PooledSideConnection reused =
        idle.stream().filter(side -> target.isMetBy(side.target())).findAny().orElse(null);
    if (reused != null) {
      idle.remove(reused);
      return lend(reused, target, database);
    }
    if (isRefused(target)) {
      return CompletableFuture.completedFuture(denial(target));
    }
    if (all.size() + opening >= limit) {
      idle.iterator().next().close();
    }
    opening++;
    CompletableFuture<@Nullable PooledSideConnection> opened =
        lastOpening.thenCompose(turn -> open(target, urgency));
    lastOpening = opened;
    return opened.thenCompose(
        side -> {
          opening--;
          return lend(side, target, database);
        });
  }

  private CompletableFuture<Loan> lend(
      @Nullable PooledSideConnection side, Target target, int database) {
    if (side == null) {
      return CompletableFuture.completedFuture(denial(target));
    }
    return side.select(database)
        .thenApply(
            selected -> {
              if (selected) {
                return Loan.of(side);
              }
              side.close();
              return denial(target);
            });
  }

  private boolean isRefused(Target target) {
    return rights.isRefused(target.credentials)
        || logins.isRefused(target.credentials)
        || (target.readOnly && !rights.mayRun(target.credentials, "READONLY"));
  }

  private Loan denial(Target target) {
    return Loan.denied(isRefused(target) ? Obstacle.REFUSED : Obstacle.NO_SIDE_CONNECTION);
  }

  private CompletableFuture<@Nullable PooledSideConnection> open(Target target, Urgency urgency) {
    if (isRefused(target) || !headroom.allowsOpening(urgency, all.size())) {
      return CompletableFuture.completedFuture(null);
    }
    return opener
        .open(target, urgency)
        .<@Nullable PooledSideConnection>thenApply(
            opened -> opened == null ? null : enlist(opened.connection(), opened.target()));
  }

  Batch askCommandOrder() {
    return ServerFingerprint.askCommandOrder(discovery.info());
  }

  private PooledSideConnection enlist(OwnConnection connection, Target target) {
    PooledSideConnection side = new PooledSideConnection(connection, target, this);
    roomCheckedAt = all.isEmpty() ? System.nanoTime() : roomCheckedAt;
    all.add(side);
    events.onSideConnectionOpened();
    connection.onClose(
        () -> {
          all.remove(side);
          idle.remove(side);
          events.onSideConnectionClosed();
          if (all.isEmpty() && !gaveWay.isDone()) {
            completeIn(gaveWay, UNTIL_CLOSE_IS_SEEN);
          }
        });
    scheduleTick();
    return side;
  }

  void onGivenBack(PooledSideConnection side) {
    idle.add(side);
  }

  private void scheduleTick() {
    if (!ticking && !all.isEmpty()) {
      ticking = true;
      scheduler.schedule(this::tick, TICK);
    }
  }

  private void tick() {
    ticking = false;
    long now = System.nanoTime();
    if (idle.size() < all.size() || !headroom.isAmple()) {
      checkRoom(now);
    }
    for (PooledSideConnection side : List.copyOf(all)) {
      if (idle.contains(side) && now - side.idleSince() > MAX_IDLE) {
        side.close();
      } else {
        side.keepAlive();
      }
    }
    scheduleTick();
  }

  /** The client that a full server turns away may be another proxy's, or a direct one. */
  private void checkRoom(long now) {
    PooledSideConnection reader =
        all.stream().filter(PooledSideConnection::mayReadClients).findAny().orElse(null);
    if (reader != null) {
      roomCheckedAt = now;
      reader.readClients().thenAccept(this::onReading);
    } else if (headroom.isJustRefused()) {
      giveWay();
    } else if (now - roomCheckedAt > BETWEEN_TRIAL_CONNECTIONS && !all.isEmpty()) {
      roomCheckedAt = now;
      AcceptedConnection.dial(dialer)
          .thenAccept(
              accepted -> {
                if (accepted == null) {
                  giveWayAfterRefusal();
                } else {
                  accepted.channel().close();
                }
              });
    }
  }

  private void onReading(Reply info) {
    if (!info.isError()) {
      if (!headroom.onReading(info)) {
        rights.noteUntold(AclCache.Fact.MAXCLIENTS);
      }
      giveWay();
    }
  }

  /** Idle connections go first. One whose watch cannot go back yet does not spare the others. */
  private void giveWay() {
    long excess = headroom.excess();
    for (PooledSideConnection side : idle.stream().limit(excess).toList()) {
      excess--;
      side.close();
    }
    boolean needed = excess > 0;
    long heldSince = System.nanoTime() - TICK;
    for (PooledSideConnection side : List.copyOf(all)) {
      // A hold that has only begun may be a transaction's that is being healed.
      boolean due = excess > 0 && (headroom.isNearlyFull() || side.isHeldSince(heldSince));
      if (!needed) {
        side.cancelRecall();
      } else if (due || side.isRecalled()) {
        excess -= side.isRecalled() ? 0 : 1;
        headroom.onGivingWay();
        side.recall();
      }
    }
  }

  /** Whether side connections could be what keeps a new client out. */
  boolean mayBeInTheWay() {
    return (!all.isEmpty() || opening > 0 || !gaveWay.isDone()) && !headroom.isAmple();
  }

  /** The server has turned a connection away. Completes when it is worth another try. */
  CompletableFuture<?> giveWayAfterRefusal() {
    if (!gaveWay.isDone()) {
      return gaveWay;
    }
    headroom.onRefusal(all.size());
    CompletableFuture<Boolean> over = new CompletableFuture<>();
    completeIn(over, all.isEmpty() ? UNTIL_CLOSE_IS_SEEN : GIVING_WAY);
    if (!all.isEmpty()) {
      gaveWay = over;
      giveWay();
    }
    return over;
  }

  private void completeIn(CompletableFuture<Boolean> wait, long delay) {
    scheduler.schedule(() -> wait.complete(true), delay);
  }

  /** With the client's own password, since the client's connection is never given another's. */
  CompletableFuture<Boolean> rehearse(
      SocketAddress address, Credentials client, Batch undoingReset) {
    List<Batch> steps =
        client.equals(Credentials.NONE)
            ? List.of(Batch.of("RESET"), undoingReset)
            : List.of(OwnConnection.auth(client), Batch.of("RESET"), undoingReset);
    CompletableFuture<?> ahead =
        rehearsals.size() < MAX_REHEARSALS
            ? CompletableFuture.completedFuture(true)
            : rehearsals.removeFirst();
    CompletableFuture<Boolean> passed =
        ahead
            .thenCompose(turn -> dialer.dial(address))
            .thenApply(OwnConnection::new)
            .thenCompose(
                connection ->
                    passes(connection, steps).whenComplete((all, failure) -> connection.close()))
            .exceptionally(unreachable -> false);
    rehearsals.addLast(passed);
    return passed;
  }

  /** Each step waits for the last, as on the client's connection. */
  private static CompletableFuture<Boolean> passes(OwnConnection connection, List<Batch> steps) {
    CompletableFuture<Boolean> passed = CompletableFuture.completedFuture(true);
    for (Batch step : steps) {
      passed =
          passed.thenCompose(
              soFar ->
                  soFar
                      ? connection.send(step).thenApply(replies -> !Reply.anyError(replies))
                      : CompletableFuture.completedFuture(false));
    }
    return passed;
  }

  boolean mayBeCluster() {
    return discovery.info().mayBeCluster();
  }
}
