package io.nilwatch.upstream;

import io.nilwatch.guard.Obstacle;
import io.nilwatch.guard.SidePool.Loan;
import io.nilwatch.guard.Urgency;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.Credentials;
import io.nilwatch.session.Scheduler;
import io.nilwatch.session.ServerInfo;
import io.nilwatch.transport.Dialer;
import java.net.SocketAddress;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The side connections to one server: bounded, reused, and never shared between users. */
@SuppressWarnings("FutureReturnValueIgnored")
final class SideConnectionPool {
  /**
   * What a side connection must be.
   *
   * @param process null if any will do
   */
  record Target(
      Credentials credentials, SocketAddress address, @Nullable ServerFingerprint process) {
    boolean isMetBy(Target actual) {
      return credentials.equals(actual.credentials)
          && address.equals(actual.address)
          && (process == null
              || (actual.process != null && process.isSameProcessAs(actual.process)));
    }
  }

  /** Under the shortest {@code timeout} that a server can have. */
  private static final long TICK = TimeUnit.MILLISECONDS.toNanos(750);

  private static final long MAX_IDLE = TimeUnit.SECONDS.toNanos(10);
  private static final int MAX_REHEARSALS = 8;
  private static final long BACK_OFF = TimeUnit.SECONDS.toNanos(1);
  private static final Pattern CLIENTS =
      Pattern.compile("connected_clients:(\\d+).*maxclients:(\\d+)", Pattern.DOTALL);

  private final Dialer dialer;
  private final Discovery discovery;
  private final int limit;
  private final Scheduler scheduler;
  private final UpstreamEvents events;
  private final AclCache rights;
  private final Set<PooledSideConnection> all = new LinkedHashSet<>();
  private final Set<PooledSideConnection> idle = new LinkedHashSet<>();

  /** Connections open one after another, so that each sees how full the server is. */
  private CompletableFuture<?> lastOpening = CompletableFuture.completedFuture(true);

  /** The latest few. Each takes a connection for a moment, so a new one waits for the oldest. */
  private final ArrayDeque<CompletableFuture<?>> rehearsals = new ArrayDeque<>();

  private int opening;
  private long backOffUntil = System.nanoTime();
  private boolean ticking;
  private boolean warnedFull;

  SideConnectionPool(
      Dialer dialer, Discovery discovery, int limit, Scheduler scheduler, UpstreamEvents events) {
    this.dialer = dialer;
    this.discovery = discovery;
    this.limit = limit;
    this.scheduler = scheduler;
    this.events = events;
    this.rights = new AclCache(events);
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
    return full ? Loan.denied(Obstacle.NO_SIDE_CONNECTION) : null;
  }

  CompletableFuture<Loan> borrow(Target target, int database, Urgency urgency) {
    Credentials credentials = target.credentials;
    Loan denied = denialAtOnce(credentials, urgency);
    if (denied != null) {
      return CompletableFuture.completedFuture(denied);
    }
    PooledSideConnection reused =
        idle.stream().filter(side -> target.isMetBy(side.target())).findAny().orElse(null);
    if (reused != null) {
      idle.remove(reused);
      return lend(reused, credentials, database);
    }
    if (all.size() + opening >= limit) {
      idle.iterator().next().close();
    }
    opening++;
    CompletableFuture<@Nullable PooledSideConnection> opened =
        lastOpening.thenCompose(turn -> open(target));
    lastOpening = opened;
    return opened.thenCompose(
        side -> {
          opening--;
          return lend(side, credentials, database);
        });
  }

  private CompletableFuture<Loan> lend(
      @Nullable PooledSideConnection side, Credentials credentials, int database) {
    if (side == null) {
      return CompletableFuture.completedFuture(denial(credentials));
    }
    return side.select(database)
        .thenApply(
            selected -> {
              if (selected) {
                return Loan.of(side);
              }
              side.close();
              return denial(credentials);
            });
  }

  private Loan denial(Credentials credentials) {
    return Loan.denied(
        rights.isRefused(credentials) ? Obstacle.REFUSED : Obstacle.NO_SIDE_CONNECTION);
  }

  private CompletableFuture<@Nullable PooledSideConnection> open(Target target) {
    if (System.nanoTime() - backOffUntil < 0 || rights.isRefused(target.credentials)) {
      return CompletableFuture.completedFuture(null);
    }
    return dialer
        .dial(target.address)
        .thenCompose(channel -> examine(new OwnConnection(channel), target))
        .exceptionally(failure -> backOff());
  }

  private CompletableFuture<@Nullable PooledSideConnection> examine(
      OwnConnection connection, Target target) {
    Credentials as = target.credentials;
    Batch batch = OwnConnection.hello(2, as, "nilwatch-side");
    boolean askInfo = rights.mayRun(as, "INFO");
    if (askInfo) {
      batch.add("INFO", "server").add("INFO", "clients");
    }
    int checksFrom = batch.count();
    batch.add("UNWATCH").add("MULTI").add("EXEC").add("MULTI").add("DISCARD");
    return connection
        .send(batch)
        .thenCompose(
            replies -> {
              Reply hello = replies.get(0);
              List<Reply> checks =
                  hello.isError() ? List.of(hello) : replies.subList(checksFrom, replies.size());
              rights.noteNeeded(as, checks);
              Reply server = askInfo && !hello.isError() ? replies.get(1) : Reply.NIL;
              rights.noteOptional(as, "INFO", server);
              if (Reply.anyError(checks)
                  || ServerInfo.fromHello(hello).isTooOld()
                  || (server.isError() && rights.mayRun(as, "INFO"))
                  || (askInfo && isNearlyFull(replies.get(2)))) {
                connection.close();
                return CompletableFuture.<@Nullable PooledSideConnection>completedFuture(
                    rights.isRefused(as) ? null : backOff());
              }
              rights.noteProven(as);
              return addCommandOrder(
                      ServerFingerprint.UNKNOWN.withRunId(server), connection, target)
                  .thenApply(process -> enlistIfMet(connection, process, target));
            });
  }

  /** Only where a run id is missing at either end. */
  private CompletableFuture<ServerFingerprint> addCommandOrder(
      ServerFingerprint known, OwnConnection connection, Target target) {
    boolean byRunId = known.hasRunId() && (target.process == null || target.process.hasRunId());
    if (byRunId || !rights.mayRun(target.credentials, "COMMAND")) {
      return CompletableFuture.completedFuture(known);
    }
    return connection
        .send(askCommandOrder())
        .thenApply(
            replies -> {
              rights.noteOptional(target.credentials, "COMMAND", replies.get(0));
              return known.withCommandOrder(replies.get(0));
            });
  }

  Batch askCommandOrder() {
    return ServerFingerprint.askCommandOrder(discovery.info());
  }

  private @Nullable PooledSideConnection enlistIfMet(
      OwnConnection connection, ServerFingerprint process, Target wanted) {
    Target actual = new Target(wanted.credentials, wanted.address, process);
    if (connection.isOpen() && wanted.isMetBy(actual)) {
      return enlist(connection, actual);
    }
    // A right that turns out to be missing is no reason to keep other users waiting.
    boolean compared = wanted.process != null && wanted.process.isComparableWith(process);
    boolean failed = compared || !connection.isOpen();
    connection.close();
    return failed ? backOff() : null;
  }

  /** The last tenth of the server's connections is left to applications. */
  private boolean isNearlyFull(Reply info) {
    Matcher clients = CLIENTS.matcher(info.text());
    boolean full =
        clients.find()
            && Long.parseLong(clients.group(1)) * 10 > Long.parseLong(clients.group(2)) * 9;
    if (full && !warnedFull) {
      warnedFull = true;
      events.onWarning("Redis is close to maxclients; lingering watches stay in place.");
    }
    return full;
  }

  private @Nullable PooledSideConnection backOff() {
    backOffUntil = System.nanoTime() + BACK_OFF;
    return null;
  }

  private PooledSideConnection enlist(OwnConnection connection, Target target) {
    PooledSideConnection side = new PooledSideConnection(connection, target, this);
    all.add(side);
    events.onSideConnectionOpened();
    connection.onClose(
        () -> {
          all.remove(side);
          idle.remove(side);
          events.onSideConnectionClosed();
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
    for (PooledSideConnection side : List.copyOf(all)) {
      if (idle.contains(side) && now - side.idleSince() > MAX_IDLE) {
        side.close();
      } else {
        side.keepAlive();
      }
    }
    scheduleTick();
  }

  CompletableFuture<Boolean> rehearse(SocketAddress address, Batch batch) {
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
                    connection.send(batch).whenComplete((all, failure) -> connection.close()))
            .handle((replies, failure) -> failure == null && !Reply.anyError(replies));
    rehearsals.addLast(passed);
    return passed;
  }

  boolean mayBeCluster() {
    return discovery.info().mayBeCluster();
  }
}
