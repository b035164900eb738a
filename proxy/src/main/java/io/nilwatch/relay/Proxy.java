package io.nilwatch.relay;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.util.NetUtil;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.nilwatch.command.KeyText;
import io.nilwatch.session.Client;
import io.nilwatch.session.RequestPool;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/**
 * The listener and everything behind it. All traffic runs on one thread, as it does in the server,
 * so no state here needs a lock.
 */
@SuppressWarnings("FutureReturnValueIgnored")
public final class Proxy implements AutoCloseable {
  private static final long FIRST_CONTACT_MILLIS = 1000;
  private static final long CLOSE_TIMEOUT_SECONDS = 5;

  private final EventLoopGroup group = Transport.newLoop("nilwatch-relay");
  private final ExecutorService background =
      Executors.newSingleThreadExecutor(new DefaultThreadFactory("nilwatch-lookup", true));
  private final Shared shared;
  private final Node node;
  private final ChannelFuture bound;
  private long connections;

  private Proxy(ProxySettings settings, KeyText keyText, ProxyEvents events) {
    shared = new Shared(settings, keyText, events, group.next(), background, new RequestPool());
    node = new Node(settings.upstream(), shared);
    bound =
        new ServerBootstrap()
            .group(group)
            .channel(Transport.serverChannel())
            .option(ChannelOption.AUTO_READ, false)
            .childOption(ChannelOption.AUTO_READ, false)
            .childOption(ChannelOption.ALLOW_HALF_CLOSURE, true)
            .childOption(ChannelOption.SO_KEEPALIVE, true)
            .childHandler(
                new ChannelInitializer<>() {
                  @Override
                  protected void initChannel(Channel client) {
                    accept(client);
                  }
                })
            .bind(settings.listen());
  }

  /**
   * Binds the listener. An unreachable server is no failure: it is waited for.
   *
   * @throws IOException if the address cannot be bound
   */
  public static Proxy start(ProxySettings settings, KeyText keyText, ProxyEvents events)
      throws IOException {
    Proxy proxy = new Proxy(settings, keyText, events);
    if (!proxy.bound.awaitUninterruptibly().isSuccess()) {
      proxy.close();
      throw new IOException(proxy.bound.cause().getMessage(), proxy.bound.cause());
    }
    // The first clients should already be judged by the server's own mode and commands.
    CompletableFuture.supplyAsync(proxy.node.discovery()::start, proxy.shared.loop())
        .thenCompose(firstTry -> firstTry.copy())
        .completeOnTimeout(false, FIRST_CONTACT_MILLIS, TimeUnit.MILLISECONDS)
        .join();
    proxy.bound.channel().config().setAutoRead(true);
    return proxy;
  }

  private void accept(Channel client) {
    shared.events().onConnectionOpened();
    String address = NetUtil.toSocketAddressString((InetSocketAddress) client.remoteAddress());
    Client identity = new Client(++connections, address, null, null);
    node.dialer()
        .dial()
        .whenComplete(
            (server, failure) -> {
              if (failure == null) {
                new Relay(client, server, identity, node, shared).start();
              } else {
                // An error reply would reach the application as one, where it expects to reconnect.
                client.close();
                shared.events().onConnectionClosed(CloseCause.SERVER_UNREACHABLE);
              }
            });
  }

  public InetSocketAddress address() {
    return (InetSocketAddress) bound.channel().localAddress();
  }

  /** Whether the server answers a {@code PING} in good time. */
  public CompletableFuture<Boolean> isServerReachable() {
    return CompletableFuture.supplyAsync(node.discovery()::isReachable, shared.loop())
        .thenCompose(reachable -> reachable);
  }

  @Override
  public void close() {
    group.shutdownGracefully(0, CLOSE_TIMEOUT_SECONDS, TimeUnit.SECONDS).awaitUninterruptibly();
    background.shutdownNow();
  }
}
