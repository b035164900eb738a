package io.nilwatch.server;

import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.nilwatch.enforcement.SharedRules;
import io.nilwatch.engine.ConnectionView;
import io.nilwatch.engine.EngineFactory;
import io.nilwatch.engine.ReadAheadBudget;
import io.nilwatch.event.CloseCause;
import io.nilwatch.event.EventSink;
import io.nilwatch.fleet.Fleet;
import io.nilwatch.fleet.FleetSettings;
import io.nilwatch.fleet.FleetView;
import io.nilwatch.guard.Rescue;
import io.nilwatch.memory.Memory;
import io.nilwatch.orphan.Orphans;
import io.nilwatch.orphan.WindowTable;
import io.nilwatch.redaction.KeyText;
import io.nilwatch.session.Health;
import io.nilwatch.session.RequestPool;
import io.nilwatch.state.StateDirectory;
import io.nilwatch.transport.Listener;
import io.nilwatch.transport.Loop;
import io.nilwatch.transport.Network;
import io.nilwatch.turn.TurnView;
import io.nilwatch.turn.Turns;
import java.io.IOException;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The listeners and everything behind them. All traffic runs on one thread, as it does in the
 * server, so no state here needs a lock.
 */
@SuppressWarnings("FutureReturnValueIgnored")
public final class Proxy implements AutoCloseable {
  private static final long TLS_REFRESH_MILLIS = 1000;
  private static final long HAND_OVER = TimeUnit.SECONDS.toNanos(1);

  private final ExecutorService rulesThread =
      Executors.newSingleThreadExecutor(new DefaultThreadFactory("nilwatch-rules", true));
  private final Loop loop;
  private final @Nullable StateDirectory state;
  private final @Nullable Fleet fleet;
  private final Orphans orphans;
  private final Turns turns;
  private final SharedRules rules;
  private final Clients clients;
  private final Nodes nodes;
  private final Shutdown shutdown;
  private final CompletableFuture<Channel> listener = new CompletableFuture<>();

  private Proxy(
      ProxySettings settings,
      @Nullable StateDirectory state,
      KeyText keyText,
      FleetView.Source views,
      EventSink events) {
    this.state = state;
    loop = new Loop("nilwatch-relay", events::onBug);
    FleetSettings joining = settings.fleet();
    fleet = joining == null ? null : new Fleet(joining, loop, views, keyText, events);
    WindowTable windows = state == null ? WindowTable.inMemory() : state.table();
    orphans = new Orphans(windows, settings.orphanTimeout(), loop, this::health, events);
    turns = new Turns(settings.turns(), fleet == null ? null : fleet.turns(), loop, events);
    rules = SharedRules.create(settings.rules(), keyText, events, loop, rulesThread);
    RequestPool requests = new RequestPool();
    EngineFactory engines =
        new EngineFactory(
            settings.guards(),
            new Rescue(),
            rules,
            requests,
            orphans,
            turns,
            fleet == null ? null : fleet.writes(),
            loop,
            ByteBufAllocator.DEFAULT,
            new ReadAheadBudget(Memory.DIRECT),
            events);
    clients = new Clients(settings, loop, engines, this::adoptOrphans, events);
    nodes = new Nodes(settings.network(), settings.upstream(), loop, clients, fleet, events);
    shutdown =
        new Shutdown(clients, nodes, settings.guards().releaseAfter(), loop, keyText, events);
  }

  /**
   * Binds the listener. An unreachable server is no failure: it is waited for.
   *
   * @param state null if no client could find its way back after a restart; the caller closes it
   * @throws IOException if the address cannot be bound
   */
  public static Proxy start(
      ProxySettings settings,
      @Nullable StateDirectory state,
      KeyText keyText,
      FleetView.Source views,
      EventSink events)
      throws IOException {
    Network network = settings.network();
    Listener.clearStaleSocket(network.listen());
    Proxy proxy = new Proxy(settings, state, keyText, views, events);
    proxy.loop.afterPass(proxy::listen);
    try {
      proxy.listener.join();
    } catch (CompletionException e) {
      proxy.close();
      throw new IOException(
          String.valueOf(e.getCause() == null ? e : e.getCause().getMessage()), e);
    }
    HeapGrowth.watch(proxy.loop.chores());
    FleetSettings fleet = settings.fleet();
    Stream.of(
            network.listenTls(),
            network.upstreamTls(),
            fleet == null ? null : fleet.network().upstreamTls())
        .filter(Objects::nonNull)
        .distinct()
        .forEach(
            tls ->
                proxy
                    .loop
                    .chores()
                    .scheduleWithFixedDelay(
                        () -> tls.refresh(events),
                        TLS_REFRESH_MILLIS,
                        TLS_REFRESH_MILLIS,
                        TimeUnit.MILLISECONDS));
    return proxy;
  }

  private void listen() {
    try {
      Channel bound = nodes.listen();
      if (fleet != null) {
        fleet.join();
      }
      keepAdoptingOrphans();
      listener.complete(bound);
    } catch (IOException | RuntimeException e) {
      listener.completeExceptionally(e);
    }
  }

  private void keepAdoptingOrphans() {
    if (adoptOrphans()) {
      loop.schedule(this::keepAdoptingOrphans, HAND_OVER);
    }
  }

  /** Returns whether there may be more to come. */
  private boolean adoptOrphans() {
    if (state == null || !state.hasPredecessors()) {
      return false;
    }
    state.handOver(orphans, loop.chores());
    return true;
  }

  public SocketAddress address() {
    return listener.join().localAddress();
  }

  /** Whether the server, or a node that can stand in for it, answers and is not known to load. */
  public CompletableFuture<Boolean> isServerReachable() {
    return health().thenApply(Health::isReady);
  }

  private CompletableFuture<Health> health() {
    return loop.call(() -> nodes.health());
  }

  /** Null if this proxy is in none. */
  public @Nullable Fleet fleet() {
    return fleet;
  }

  /** Those with windows first. */
  public CompletableFuture<List<ConnectionView>> connections(int limit) {
    return CompletableFuture.supplyAsync(() -> clients.views(limit), loop.thread());
  }

  /** The longest queues first. */
  public CompletableFuture<List<TurnView>> turns(int limit) {
    return CompletableFuture.supplyAsync(() -> turns.views(limit), loop.thread());
  }

  /**
   * Stops accepting, and blocks until every connection has closed between transactions, or has been
   * cut after so long.
   */
  public void drain(Duration patience) {
    loop.call(
            () -> {
              listener.join().close();
              nodes.stopListening();
              turns.stop();
              return shutdown.start(patience);
            })
        .join();
  }

  /** For when no more traffic will come: closes the clients, and makes the findings that wait. */
  public void settleFindings() {
    closeClients();
    // A task of its own, so that it comes after the connections' last events.
    loop.thread().submit(rules::settle).awaitUninterruptibly();
  }

  /** The same while the clients stay, so that the next test starts with no past. */
  public void settleBetweenTests(boolean provokeNext) {
    loop.thread()
        .submit(
            () -> {
              clients.engines().forEach(engine -> engine.recorder().settle());
              rules.startAfresh(provokeNext);
            })
        .syncUninterruptibly();
  }

  public boolean hasAttemptInProgress() {
    return CompletableFuture.supplyAsync(
            () -> clients.engines().stream().anyMatch(engine -> engine.recorder().isInProgress()),
            loop.thread())
        .join();
  }

  private void closeClients() {
    loop.thread()
        .submit(() -> clients.engines().forEach(engine -> engine.close(CloseCause.SHUTDOWN)))
        .awaitUninterruptibly();
  }

  /** Waits for the relay thread to end, and tells whether a fault ended it. */
  public boolean awaitFailure() throws InterruptedException {
    return loop.awaitFailure();
  }

  /** Closes every connection at once. */
  @Override
  public void close() {
    if (fleet != null) {
      fleet.close();
    }
    if (!loop.thread().isShuttingDown()) {
      // First, or the closing channels would look as if their clients had closed them.
      closeClients();
    }
    loop.close();
    rulesThread.shutdown();
  }
}
