package io.nilwatch.orphan;

import io.nilwatch.session.Health;
import io.nilwatch.time.Scheduler;
import java.util.ArrayDeque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Times the orphans of one server. Their clients cannot come back while it is down or loading, so
 * the time starts again whenever it is.
 */
@SuppressWarnings("FutureReturnValueIgnored")
final class OrphanTimer {
  private static final long TICK = TimeUnit.SECONDS.toNanos(1);

  /** How long a node that stays down is given for its failover, before the others count. */
  private static final long FAILOVER = TimeUnit.MINUTES.toNanos(1);

  /** Oldest first. */
  private final ArrayDeque<Orphan> orphans = new ArrayDeque<>();

  private final Supplier<CompletableFuture<Health>> server;
  private final Supplier<CompletableFuture<Health>> anyServer;
  private final long timeout;
  private final Scheduler scheduler;
  private final Consumer<Orphan> onTimeout;
  private boolean serving;
  private long servingSince;

  OrphanTimer(
      Supplier<CompletableFuture<Health>> server,
      Supplier<CompletableFuture<Health>> anyServer,
      long timeout,
      Scheduler scheduler,
      Consumer<Orphan> onTimeout) {
    this.server = server;
    this.anyServer = anyServer;
    this.timeout = timeout;
    this.scheduler = scheduler;
    this.onTimeout = onTimeout;
  }

  void add(Orphan orphan) {
    orphans.add(orphan);
    if (orphans.size() == 1) {
      checkLater();
    }
  }

  boolean isEmpty() {
    return orphans.isEmpty();
  }

  void onServing() {
    servingSince = serving ? servingSince : scheduler.now();
    serving = true;
  }

  private void checkLater() {
    scheduler.schedule(
        () -> server.get().thenCompose(this::orReplacement).thenAccept(this::check),
        Math.min(TICK, timeout));
  }

  private CompletableFuture<Health> orReplacement(Health own) {
    boolean replaced = own == Health.DOWN && scheduler.now() - orphans.getLast().cutAt >= FAILOVER;
    return replaced ? anyServer.get() : CompletableFuture.completedFuture(own);
  }

  private void check(Health health) {
    if (health == Health.SERVING) {
      onServing();
    }
    serving &= health.isReady();
    long now = scheduler.now();
    while (serving
        && now - servingSince >= timeout
        && !orphans.isEmpty()
        && now - orphans.getFirst().cutAt >= timeout) {
      onTimeout.accept(orphans.removeFirst());
    }
    if (!orphans.isEmpty()) {
      checkLater();
    }
  }
}
