package io.nilwatch.server;

import io.netty.buffer.ByteBufUtil;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.nilwatch.engine.ConnectionEngine;
import io.nilwatch.engine.ConnectionView;
import io.nilwatch.engine.EngineFactory;
import io.nilwatch.engine.RelayedSocket;
import io.nilwatch.event.CloseCause;
import io.nilwatch.event.Event.Count;
import io.nilwatch.event.EventSink;
import io.nilwatch.memory.Memory;
import io.nilwatch.session.Budget;
import io.nilwatch.session.Client;
import io.nilwatch.topology.Rewriter;
import io.nilwatch.transport.Dialer;
import io.nilwatch.transport.Loop;
import io.nilwatch.transport.Network;
import io.nilwatch.transport.Transport;
import io.nilwatch.upstream.Node;
import java.net.InetSocketAddress;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Every client's connection, from being accepted to being let go. */
@SuppressWarnings("FutureReturnValueIgnored")
final class Clients {

  /** What TLS adds on one side. */
  private static final int BYTES_FOR_TLS = 6 * 1024;

  private final Budget budget;
  private final int bytesEach;
  private final int asked;
  private final int limit;
  private final @Nullable String service;
  private final Loop loop;
  private final EngineFactory engines;
  private final Runnable beforeEach;
  private final EventSink events;

  /** Those that are closed stay until their clients have had time to read. */
  private final Set<ConnectionEngine> connected = new LinkedHashSet<>();

  private long accepted;
  private int open;
  private boolean warnedFull;

  /**
   * Has none at first.
   *
   * @param beforeEach runs before a client is given its engine
   */
  Clients(
      ProxySettings settings,
      Loop loop,
      EngineFactory engines,
      Runnable beforeEach,
      EventSink events) {
    Network network = settings.network();
    budget = engines.requests().watchBudget();
    bytesEach =
        Budget.BYTES_PER_CONNECTION
            + (network.listenTls() == null ? 0 : BYTES_FOR_TLS)
            + (network.upstreamTls() == null ? 0 : BYTES_FOR_TLS);
    asked = settings.maxConnections();
    limit = (int) Math.min(asked, budget.capacity(bytesEach));
    logMemory(events);
    this.service = settings.service();
    this.loop = loop;
    this.engines = engines;
    this.beforeEach = beforeEach;
    this.events = events;
  }

  private void logMemory(EventSink events) {
    events.onInfo(
        "Memory: up to %s; up to %d connections%s."
            .formatted(
                Memory.describe(),
                limit,
                limit < asked ? ", as the heap has no room for --max-connections " + asked : ""));
    Integer container = Memory.CONTAINER_MIB;
    if (container != null && container < Memory.LEAST_CONTAINER_MIB) {
      events.onWarning(
          "A load may get the proxy killed in a container of %d MiB. Raise its limit to %d."
              .formatted(container, Memory.LEAST_CONTAINER_MIB));
    }
  }

  /** The client is served by the first of the nodes that can be reached. */
  void accept(Channel client, List<Node> candidates, Function<Node, Rewriter> rewriters) {
    events.emit(Count.CONNECTION_OPENED);
    if (open >= limit || !budget.admit(bytesEach)) {
      refuse(client);
      return;
    }
    open++;
    client
        .closeFuture()
        .addListener(
            closed -> {
              open--;
              budget.dismiss(bytesEach);
            });
    String address =
        client.remoteAddress() instanceof InetSocketAddress tcp ? Transport.text(tcp) : "unix";
    connect(client, new Client(++accepted, address, service, null), candidates, rewriters);
  }

  /** In the server's own words, which clients know. */
  private void refuse(Channel client) {
    client
        .writeAndFlush(
            ByteBufUtil.writeAscii(client.alloc(), "-ERR max number of clients reached\r\n"))
        .addListener(ChannelFutureListener.CLOSE);
    events.emit(CloseCause.TOO_MANY_CONNECTIONS);
    if (!warnedFull) {
      warnedFull = true;
      events.onWarning(
          open >= asked
              ? "Refusing connections past --max-connections (" + open + ")."
              : "Refusing connections past "
                  + open
                  + ", because they and their keys fill the heap. Raise the memory limit, or -Xmx.");
    }
  }

  private void connect(
      Channel client, Client identity, List<Node> candidates, Function<Node, Rewriter> rewriters) {
    Node node = candidates.get(0);
    node.discovery()
        .start()
        .thenCompose(started -> node.dialForClient())
        .whenComplete(
            (server, failure) -> {
              if (failure == null) {
                serve(client, identity, server, node, rewriters.apply(node));
              } else if (candidates.size() > 1) {
                connect(client, identity, candidates.subList(1, candidates.size()), rewriters);
              } else {
                // An error reply would reach the application as one, where it expects to reconnect.
                client.close();
                events.emit(CloseCause.SERVER_UNREACHABLE);
              }
            });
  }

  private void serve(
      Channel client, Client identity, Dialer.Dialed server, Node node, Rewriter rewriter) {
    beforeEach.run();
    node.discovery().onClientConnected();
    BiFunction<RelayedSocket, RelayedSocket, ConnectionEngine> connect =
        (toClient, toServer) ->
            engines.connect(
                identity,
                new EngineFactory.Route(
                    toClient,
                    toServer,
                    node,
                    rewriter,
                    link -> node.sidesFor(link, server.address())));
    ConnectionEngine engine =
        new ClientConnection(client, server.channel(), loop, connect).engine();
    connected.add(engine);
    client.closeFuture().addListener(closed -> connected.remove(engine));
  }

  Budget budget() {
    return budget;
  }

  /** Whether every client's socket is closed. */
  boolean areGone() {
    return open == 0;
  }

  /** A copy. */
  List<ConnectionEngine> engines() {
    return connected.stream().filter(engine -> !engine.isClosed()).toList();
  }

  /** The likeliest leaks first. */
  List<ConnectionView> views(int most) {
    long now = loop.now();
    return engines().stream()
        .map(engine -> Map.entry(engine.rank(now), engine))
        .sorted(Map.Entry.comparingByKey())
        .limit(most)
        .map(ranked -> ranked.getValue().view())
        .toList();
  }
}
