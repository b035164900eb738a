package io.nilwatch.upstream;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.nilwatch.event.Event.Count;
import io.nilwatch.event.EventSink;
import io.nilwatch.event.Obstacle;
import io.nilwatch.guard.SidePool.Loan;
import io.nilwatch.guard.Urgency;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.Credentials;
import io.nilwatch.time.Scheduler;
import io.nilwatch.time.TaskTimer;
import java.net.SocketAddress;
import java.time.Duration;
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
   * @param readOnly whether it has sent {@code READONLY}
   * @param process null if any will do
   */
  record Target(
      User user, boolean readOnly, SocketAddress address, @Nullable ServerFingerprint process) {
    boolean isMetBy(Target actual) {
      return user.equals(actual.user)
          && readOnly == actual.readOnly
          && address.equals(actual.address)
          && (process == null
              || (actual.process != null && process.isSameProcessAs(actual.process)));
    }

    Target on(ServerFingerprint found) {
      return new Target(user, readOnly, address, found);
    }

    boolean isRefused() {
      return !user.may(Purpose.SIDE) || (readOnly && !user.may("READONLY"));
    }

    Loan denial() {
      if (readOnly && !user.may("READONLY")) {
        user.warnOnce(
            "READONLY",
            ("Redis refuses READONLY to user '%s', so lingering watches of clients that read from"
                    + " replicas stay in place. Grant +readonly.")
                .formatted(user.name()));
      }
      return Loan.denied(isRefused() ? Obstacle.REFUSED : Obstacle.NO_SIDE_CONNECTION);
    }
  }

  /** Under the shortest {@code timeout} that a server can have. */
  private static final long TICK = TimeUnit.MILLISECONDS.toNanos(750);

  private static final long MAX_IDLE = TimeUnit.SECONDS.toNanos(10);
  private static final long BETWEEN_TRIAL_CONNECTIONS = TimeUnit.SECONDS.toNanos(5);
  private static final long GIVING_WAY = TimeUnit.MILLISECONDS.toNanos(400);
  private static final long UNTIL_CLOSE_IS_SEEN = TimeUnit.MILLISECONDS.toNanos(10);
  private static final int MAX_REHEARSALS = 8;
  private static final int MAX_PROVEN = 1024;

  /** The right that a user lacks if {@code INFO} answers without it. */
  private static final String MAXCLIENTS = "maxclients";

  private final Node node;
  private final int limit;
  private final Scheduler scheduler;
  private final EventSink events;
  private final TaskTimer ticker;
  private final Headroom headroom;
  private final SideConnectionOpener opener;
  private final Set<PooledSideConnection> all = new LinkedHashSet<>();
  private final Set<PooledSideConnection> idle = new LinkedHashSet<>();

  /** The users whose rights a side connection has tried lately. */
  private final Cache<User, Boolean> proven =
      Caffeine.newBuilder()
          .maximumSize(MAX_PROVEN)
          .expireAfterWrite(Duration.ofMinutes(5))
          .executor(Runnable::run)
          .build();

  /** Connections open one after another, so that each sees how full the server is. */
  private CompletableFuture<?> lastOpening = CompletableFuture.completedFuture(true);

  /** The latest few. Each takes a connection for a moment, so a new one waits for the oldest. */
  private final ArrayDeque<CompletableFuture<?>> rehearsals = new ArrayDeque<>();

  /** Since the last refusal. Done once no side connection is left, or that has taken too long. */
  private CompletableFuture<Boolean> gaveWay = CompletableFuture.completedFuture(true);

  private int opening;

  private long roomCheckedAt = System.nanoTime();

  SideConnectionPool(Node node, int limit, Scheduler scheduler, EventSink events) {
    this.node = node;
    this.limit = limit;
    this.scheduler = scheduler;
    this.events = events;
    ticker = new TaskTimer(scheduler::schedule, this::tick);
    headroom = new Headroom(scheduler, events);
    opener =
        new SideConnectionOpener(node.dialer(), node.logins, headroom, this::giveWayAfterRefusal);
  }

  /** Null if it is worth trying to borrow. */
  @Nullable Loan denialAtOnce(User user, Urgency urgency) {
    if (node.info().isTooOld() || !user.may(Purpose.SIDE.name())) {
      return Loan.denied(Obstacle.REFUSED);
    }

    // A quarter is kept back for the transactions that healing has to see through.
    boolean full =
        all.size() - idle.size() + opening
            >= (urgency == Urgency.CLIENT_WAITS ? limit : limit - limit / 4);
    return full || !headroom.allowsLoan(urgency) ? Loan.denied(Obstacle.NO_SIDE_CONNECTION) : null;
  }

  CompletableFuture<Loan> borrow(Target target, int database, Urgency urgency) {
    Loan denied = denialAtOnce(target.user, urgency);
    if (denied != null) {
      return CompletableFuture.completedFuture(denied);
    }
    PooledSideConnection reused =
        idle.stream().filter(side -> target.isMetBy(side.target())).findAny().orElse(null);
    if (reused != null) {
      idle.remove(reused);
      return lend(reused, target, database);
    }
    if (target.isRefused()) {
      return completedFuture(target.denial());
    }
    if (all.size() + opening >= limit) {
      idle.iterator().next().close();
    }
    opening++;
    CompletableFuture<@Nullable PooledSideConnection> opened =
        lastOpening.thenCompose(earlier -> open(target, urgency));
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
      return completedFuture(target.denial());
    }
    return side.select(database)
        .thenApply(
            selected -> {
              if (selected) {
                return Loan.of(side);
              }
              side.close();
              return target.denial();
            });
  }

  private CompletableFuture<@Nullable PooledSideConnection> open(Target target, Urgency urgency) {
    if (target.isRefused() || !headroom.allowsOpening(urgency, all.size())) {
      return CompletableFuture.completedFuture(null);
    }
    return opener
        .open(target, urgency)
        .<@Nullable PooledSideConnection>thenApply(
            opened -> opened == null ? null : enlist(opened.connection(), opened.target()));
  }

  /** Whether the target's user may run every command that a release needs. */
  CompletableFuture<Boolean> provesRights(Target target) {
    if (target.user.may(Purpose.SIDE.name()) && proven.getIfPresent(target.user) != null) {
      return completedFuture(true);
    }
    return borrow(target, 0, Urgency.CLIENT_WAITS)
        .thenApply(
            loan -> {
              if (loan.side() != null) {
                loan.side().giveBack();
              }
              return loan.side() != null;
            });
  }

  private PooledSideConnection enlist(OwnConnection connection, Target target) {
    PooledSideConnection side = new PooledSideConnection(connection, target, this);
    roomCheckedAt = all.isEmpty() ? System.nanoTime() : roomCheckedAt;
    all.add(side);
    proven.put(target.user, true);
    events.emit(Count.SIDE_CONNECTION_OPENED);
    connection.onClose(
        () -> {
          all.remove(side);
          idle.remove(side);
          events.emit(Count.SIDE_CONNECTION_CLOSED);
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
    if (!all.isEmpty()) {
      ticker.start(TICK);
    }
  }

  private void tick() {
    long now = System.nanoTime();
    // Questions do not pile up on a connection that has left one unanswered.
    List<PooledSideConnection> quiet = all.stream().filter(PooledSideConnection::isQuiet).toList();
    if (!quiet.isEmpty() && (idle.size() < all.size() || !headroom.isAmple())) {
      checkRoom(quiet, now);
    }
    for (PooledSideConnection side : quiet) {
      if (idle.contains(side) && now - side.idleSince() > MAX_IDLE) {
        side.close();
      } else {
        side.keepAlive();
      }
    }
    scheduleTick();
  }

  /** The client that a full server turns away may be another proxy's, or a direct one. */
  private void checkRoom(List<PooledSideConnection> quiet, long now) {
    PooledSideConnection reader =
        quiet.stream()
            .filter(side -> side.target().user.may("INFO") && side.target().user.may(MAXCLIENTS))
            .findAny()
            .orElse(null);
    if (reader != null) {
      roomCheckedAt = now;
      reader.readClients().thenAccept(info -> onReading(reader.target().user, info));
    } else if (headroom.isJustRefused()) {
      giveWay();
    } else if (now - roomCheckedAt > BETWEEN_TRIAL_CONNECTIONS) {
      roomCheckedAt = now;
      AcceptedConnection.dial(node.dialer())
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

  private void onReading(User reader, Reply info) {
    if (!info.isError()) {
      if (!headroom.onReading(info)) {
        reader.noteUseless(MAXCLIENTS);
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
    Batch login = client.equals(Credentials.NONE) ? new Batch() : OwnConnection.auth(client);
    CompletableFuture<?> ahead =
        rehearsals.size() < MAX_REHEARSALS
            ? CompletableFuture.completedFuture(true)
            : rehearsals.removeFirst();
    CompletableFuture<Boolean> passed =
        ahead
            .thenCompose(earlier -> node.dialer().dial(address))
            .thenApply(OwnConnection::new)
            .thenCompose(
                connection ->
                    // Each step waits for the last, as on the client's connection.
                    connection
                        .require(login)
                        .thenCompose(done -> connection.require(Batch.of("RESET")))
                        .thenCompose(done -> connection.require(undoingReset))
                        .whenComplete((all, failure) -> connection.close()))
            .handle((replies, failure) -> failure == null);
    rehearsals.addLast(passed);
    return passed;
  }
}
