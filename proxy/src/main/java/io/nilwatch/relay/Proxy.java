package io.nilwatch.relay;

import io.netty.channel.Channel;
import io.netty.channel.EventLoopGroup;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.Future;
import io.nilwatch.command.KeyText;
import io.nilwatch.rules.Rulebook;
import io.nilwatch.session.RequestPool;
import java.io.IOException;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The listeners and everything behind them. All traffic runs on one thread, as it does in the
 * server, so no state here needs a lock.
 */
@SuppressWarnings("FutureReturnValueIgnored")
public final class Proxy implements AutoCloseable {
  private static final long CLOSE_TIMEOUT_SECONDS = 5;
  private static final long TLS_REFRESH_MILLIS = 1000;

  private final EventLoopGroup group;
  private final ExecutorService lookups =
      Executors.newSingleThreadExecutor(new DefaultThreadFactory("nilwatch-lookup", true));
  private final ScheduledExecutorService chores =
      Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory("nilwatch-chores", true));
  private final Shared shared;
  private final Clients clients;
  private final Future<Channel> listener;

  private Proxy(ProxySettings settings, KeyText keyText, ProxyEvents events) {
    Buffers buffers = new Buffers();
    LoopClock clock = new LoopClock();
    Poller poller = new Poller(buffers, clock, events::onBug);
    group = Transport.newLoop("nilwatch-relay", poller::around);
    // With nothing scheduled, Netty would set the kernel's timer anew for every wait.
    group.scheduleWithFixedDelay(() -> {}, 1, 1, TimeUnit.HOURS);
    shared =
        new Shared(
            settings,
            keyText,
            events,
            group.next(),
            lookups,
            chores,
            new RequestPool(),
            new Rulebook(settings.rules(), keyText, events),
            buffers,
            poller,
            clock);
    clients = new Clients(shared);
    listener =
        group.submit(() -> Listener.open(settings.network().listen(), shared, clients::accept));
  }

  /**
   * Binds the listener. An unreachable server is no failure: it is waited for.
   *
   * @throws IOException if the address cannot be bound
   */
  public static Proxy start(ProxySettings settings, KeyText keyText, ProxyEvents events)
      throws IOException {
    Network network = settings.network();
    Listener.clearStaleSocket(network.listen());
    Proxy proxy = new Proxy(settings, keyText, events);
    if (!proxy.listener.awaitUninterruptibly().isSuccess()) {
      proxy.close();
      throw new IOException(proxy.listener.cause().getMessage(), proxy.listener.cause());
    }
    proxy.group.execute(() -> proxy.clients.nodes().seed().discovery().start());
    Stream.of(network.listenTls(), network.upstreamTls())
        .filter(Objects::nonNull)
        .forEach(
            tls ->
                proxy.chores.scheduleWithFixedDelay(
                    () -> tls.refresh(events),
                    TLS_REFRESH_MILLIS,
                    TLS_REFRESH_MILLIS,
                    TimeUnit.MILLISECONDS));
    return proxy;
  }

  public SocketAddress address() {
    return listener.getNow().localAddress();
  }

  /**
   * Whether the server, or a node that can stand in for it, answers a {@code PING} in good time.
   */
  public CompletableFuture<Boolean> isServerReachable() {
    return onLoop(() -> isAnyReachable(clients.nodes().entries()));
  }

  private static CompletableFuture<Boolean> isAnyReachable(List<Node> nodes) {
    if (nodes.isEmpty()) {
      return CompletableFuture.completedFuture(false);
    }
    Discovery first = nodes.get(0).discovery();
    return first
        .start()
        .thenCompose(started -> first.isReachable())
        .thenCompose(
            reachable ->
                reachable
                    ? CompletableFuture.completedFuture(true)
                    : isAnyReachable(nodes.subList(1, nodes.size())));
  }

  /** Those with windows first. */
  public CompletableFuture<List<ConnectionView>> connections(int limit) {
    return CompletableFuture.supplyAsync(() -> clients.views(limit), shared.loop());
  }

  /**
   * Stops accepting, and blocks until every connection has closed between transactions, or for so
   * long.
   */
  public void drain(Duration patience) {
    long deadline = System.nanoTime() + patience.toNanos();
    onLoop(
            () -> {
              listener.getNow().close();
              clients.nodes().stopListening();
              return clients.drain(deadline);
            })
        .join();
  }

  private <T> CompletableFuture<T> onLoop(Supplier<CompletableFuture<T>> work) {
    return CompletableFuture.supplyAsync(work, shared.loop()).thenCompose(result -> result);
  }

  /** Cuts every connection. */
  @Override
  public void close() {
    group.shutdownGracefully(0, CLOSE_TIMEOUT_SECONDS, TimeUnit.SECONDS).awaitUninterruptibly();
    shared.buffers().release();
    lookups.shutdownNow();
    chores.shutdownNow();
  }
}
