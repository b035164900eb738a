package io.nilwatch.relay;

import io.netty.buffer.ByteBufUtil;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.nilwatch.session.Client;
import java.net.InetSocketAddress;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** Every client's connection, from being accepted to being let go. */
@SuppressWarnings("FutureReturnValueIgnored")
final class Clients {
  private static final long DRAIN_CHECK_MILLIS = 20;

  /** Well within what the log lets through at a time. */
  private static final int MAX_CUTS_LOGGED = 10;

  private final Shared shared;
  private final Nodes nodes;
  private final Set<Relay> relays = new LinkedHashSet<>();
  private long accepted;
  private int open;
  private boolean warnedFull;

  Clients(Shared shared) {
    this.shared = shared;
    this.nodes = new Nodes(shared, (client, node) -> accept(client, List.of(node), true));
  }

  Nodes nodes() {
    return nodes;
  }

  void accept(Channel client) {
    accept(client, nodes.entries(), false);
  }

  private void accept(Channel client, List<Node> candidates, boolean discovered) {
    shared.events().onConnectionOpened();
    if (open >= shared.settings().maxConnections()) {
      refuse(client);
      return;
    }
    open++;
    client.closeFuture().addListener(closed -> open--);
    String address =
        client.remoteAddress() instanceof InetSocketAddress tcp ? Transport.text(tcp) : "unix";
    connect(client, new Client(++accepted, address, null, null), candidates, discovered);
  }

  /** In the server's own words, which clients know. */
  private void refuse(Channel client) {
    client
        .writeAndFlush(
            ByteBufUtil.writeAscii(client.alloc(), "-ERR max number of clients reached\r\n"))
        .addListener(ChannelFutureListener.CLOSE);
    shared.events().onConnectionClosed(CloseCause.TOO_MANY_CONNECTIONS);
    if (!warnedFull) {
      warnedFull = true;
      shared.events().onWarning("Refusing connections past --max-connections (" + open + ").");
    }
  }

  private void connect(Channel client, Client identity, List<Node> candidates, boolean discovered) {
    Node node = candidates.get(0);
    node.discovery()
        .start()
        .thenCompose(started -> node.dialer().dial())
        .whenComplete(
            (server, failure) -> {
              if (failure == null) {
                Relay relay =
                    new Relay(
                        client,
                        server,
                        identity,
                        node,
                        nodes.rewriterFor(client, node, discovered),
                        shared);
                relays.add(relay);
                relay.start(() -> relays.remove(relay));
              } else if (candidates.size() > 1) {
                connect(client, identity, candidates.subList(1, candidates.size()), discovered);
              } else {
                // An error reply would reach the application as one, where it expects to reconnect.
                client.close();
                shared.events().onConnectionClosed(CloseCause.SERVER_UNREACHABLE);
              }
            });
  }

  /** Those with windows first. */
  List<ConnectionView> views(int limit) {
    return relays.stream()
        .sorted(Comparator.comparing(relay -> !relay.hasWindow()))
        .limit(limit)
        .map(Relay::view)
        .toList();
  }

  /**
   * Closes each connection as soon as it is between transactions. Some clients would reconnect and
   * commit unguarded if it were closed inside one.
   */
  CompletableFuture<Boolean> drain(long deadline) {
    CompletableFuture<Boolean> drained = new CompletableFuture<>();
    checkDrained(deadline, drained);
    return drained;
  }

  private void checkDrained(long deadline, CompletableFuture<Boolean> drained) {
    boolean late = System.nanoTime() - deadline >= 0;
    // A window's owner may read its keys on another connection.
    boolean spare = !late && relays.stream().anyMatch(Relay::hasWindow);
    List.copyOf(relays).forEach(relay -> relay.drain(spare));
    if ((open == 0 && !nodes.isAnyInquiring()) || late) {
      reportCuts();
      drained.complete(true);
    } else {
      shared
          .loop()
          .schedule(
              () -> checkDrained(deadline, drained), DRAIN_CHECK_MILLIS, TimeUnit.MILLISECONDS);
    }
  }

  private void reportCuts() {
    List<ConnectionView> cut =
        views(relays.size()).stream()
            .filter(view -> view.inMulti() || !view.windows().isEmpty())
            .toList();
    if (open > 0) {
      shared
          .events()
          .onWarning(
              "Shutdown cut %s connections at the deadline, %s of them inside a window or transaction."
                  .formatted(open, cut.size()));
    }
    for (ConnectionView view : cut.subList(0, Math.min(cut.size(), MAX_CUTS_LOGGED))) {
      String keys =
          view.windows().stream()
              .flatMap(window -> window.keys().stream())
              .map(shared.keyText()::show)
              .collect(Collectors.joining(" "));
      shared
          .events()
          .onWarning(
              "Shutdown cut the open %s of %s; a client that reconnects by itself may commit unguarded."
                  .formatted(
                      keys.isEmpty() ? "transaction" : "window on " + keys,
                      view.client().address()));
    }
  }
}
