package io.nilwatch.relay;

import io.nilwatch.guard.Obstacle;
import io.nilwatch.guard.SidePool;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.Credentials;
import io.nilwatch.session.ServerInfo;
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
final class Sides implements SidePool {
  /** Under the shortest {@code timeout} that a server can have. */
  private static final long TICK = TimeUnit.MILLISECONDS.toNanos(750);

  private static final long MAX_IDLE = TimeUnit.SECONDS.toNanos(10);
  private static final long BACK_OFF = TimeUnit.SECONDS.toNanos(1);
  private static final Pattern CLIENTS =
      Pattern.compile("connected_clients:(\\d+).*maxclients:(\\d+)", Pattern.DOTALL);

  private final Dialer dialer;
  private final Discovery discovery;
  private final Shared shared;
  private final Rights rights;
  private final Set<Side> all = new LinkedHashSet<>();
  private final Set<Side> idle = new LinkedHashSet<>();

  /** Connections open one after another, so that each sees how full the server is. */
  private CompletableFuture<?> lastOpening = CompletableFuture.completedFuture(true);

  private int opening;
  private long backOffUntil = System.nanoTime();
  private boolean ticking;
  private boolean warnedFull;

  Sides(Dialer dialer, Discovery discovery, Shared shared) {
    this.dialer = dialer;
    this.discovery = discovery;
    this.shared = shared;
    this.rights = new Rights(shared.events());
  }

  Rights rights() {
    return rights;
  }

  @Override
  public CompletableFuture<Loan> borrow(Credentials credentials, int database, boolean urgent) {
    if (discovery.info().isTooOld() || rights.isRefused(credentials)) {
      return CompletableFuture.completedFuture(Loan.denied(Obstacle.REFUSED));
    }
    int limit = shared.settings().maxSideConnections();
    // A quarter is kept back for the transactions that healing has to see through.
    if (all.size() - idle.size() + opening >= (urgent ? limit : limit - limit / 4)) {
      return CompletableFuture.completedFuture(Loan.denied(Obstacle.NO_SIDE_CONNECTION));
    }
    Side reused =
        idle.stream().filter(side -> side.credentials().equals(credentials)).findAny().orElse(null);
    if (reused != null) {
      idle.remove(reused);
      return lend(reused, credentials, database);
    }
    if (all.size() + opening >= limit) {
      idle.iterator().next().close();
    }
    opening++;
    CompletableFuture<@Nullable Side> opened = lastOpening.thenCompose(turn -> open(credentials));
    lastOpening = opened;
    return opened.thenCompose(
        side -> {
          opening--;
          return lend(side, credentials, database);
        });
  }

  private CompletableFuture<Loan> lend(@Nullable Side side, Credentials credentials, int database) {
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

  private CompletableFuture<@Nullable Side> open(Credentials credentials) {
    if (System.nanoTime() - backOffUntil < 0 || rights.isRefused(credentials)) {
      return CompletableFuture.completedFuture(null);
    }
    return OwnConnection.open(dialer)
        .thenCompose(connection -> examine(connection, credentials))
        .exceptionally(failure -> backOff());
  }

  private CompletableFuture<@Nullable Side> examine(OwnConnection connection, Credentials as) {
    boolean askRoom = rights.mayRun(as, "INFO");
    Batch batch = OwnConnection.hello(2, as, "nilwatch-side");
    if (askRoom) {
      batch.add("INFO", "clients");
    }
    int checksFrom = batch.count();
    batch.add("UNWATCH").add("MULTI").add("EXEC").add("MULTI").add("DISCARD");
    return connection
        .send(batch)
        .thenApply(
            replies -> {
              Reply hello = replies.get(0);
              List<Reply> checks =
                  hello.isError() ? List.of(hello) : replies.subList(checksFrom, replies.size());
              rights.noteNeeded(as, checks);
              if (askRoom && !hello.isError()) {
                rights.noteOptional(as, "INFO", replies.get(1));
              }
              if (Reply.anyError(checks)
                  || ServerInfo.fromHello(hello).isTooOld()
                  || (askRoom && isNearlyFull(replies.get(1)))) {
                connection.close();
                return rights.isRefused(as) ? null : backOff();
              }
              rights.noteProven(as);
              return enlist(connection, as);
            });
  }

  /** The last tenth of the server's connections is left to applications. */
  private boolean isNearlyFull(Reply info) {
    Matcher clients = CLIENTS.matcher(info.text());
    boolean full =
        clients.find()
            && Long.parseLong(clients.group(1)) * 10 > Long.parseLong(clients.group(2)) * 9;
    if (full && !warnedFull) {
      warnedFull = true;
      shared.events().onWarning("Redis is close to maxclients; lingering watches stay in place.");
    }
    return full;
  }

  private @Nullable Side backOff() {
    backOffUntil = System.nanoTime() + BACK_OFF;
    return null;
  }

  private Side enlist(OwnConnection connection, Credentials credentials) {
    Side side = new Side(connection, credentials, this);
    all.add(side);
    shared.events().onSideConnectionOpened();
    connection.onClose(
        () -> {
          all.remove(side);
          idle.remove(side);
          shared.events().onSideConnectionClosed();
        });
    scheduleTick();
    return side;
  }

  void onGivenBack(Side side) {
    idle.add(side);
  }

  private void scheduleTick() {
    if (!ticking && !all.isEmpty()) {
      ticking = true;
      shared.loop().schedule(this::tick, TICK, TimeUnit.NANOSECONDS);
    }
  }

  private void tick() {
    ticking = false;
    long now = System.nanoTime();
    for (Side side : List.copyOf(all)) {
      if (idle.contains(side) && now - side.idleSince() > MAX_IDLE) {
        side.close();
      } else {
        side.keepAlive();
      }
    }
    scheduleTick();
  }

  @Override
  public CompletableFuture<Boolean> mayInjectAs(Credentials credentials) {
    if (rights.isProven(credentials)) {
      return CompletableFuture.completedFuture(true);
    }
    return borrow(credentials, 0, true)
        .thenApply(
            loan -> {
              if (loan.side() != null) {
                loan.side().giveBack();
              }
              return loan.side() != null;
            });
  }

  @Override
  public CompletableFuture<Boolean> rehearse(Batch batch) {
    CompletableFuture<Boolean> passed =
        lastOpening
            .thenCompose(turn -> OwnConnection.open(dialer))
            .thenCompose(
                connection ->
                    connection.send(batch).whenComplete((all, failure) -> connection.close()))
            .handle((replies, failure) -> failure == null && !Reply.anyError(replies));
    lastOpening = passed;
    return passed;
  }

  @Override
  public boolean isCluster() {
    return discovery.info().mayBeCluster();
  }
}
