package io.nilwatch.relay;

import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Opens connections to one server, looking its name up anew off the event loop. */
final class Dialer {
  private static final int CONNECT_TIMEOUT_MILLIS = 5000;

  private final InetSocketAddress server;
  private final EventLoop loop;
  private final Executor background;
  private @Nullable CompletableFuture<List<InetAddress>> lookup;

  Dialer(InetSocketAddress server, EventLoop loop, Executor background) {
    this.server = server;
    this.loop = loop;
    this.background = background;
  }

  /** The channel does not read until it is told to. */
  CompletableFuture<Channel> dial() {
    return addresses().thenCompose(addresses -> connect(addresses, 0));
  }

  /** Connections that open together share one lookup, so lookups cannot pile up. */
  private CompletableFuture<List<InetAddress>> addresses() {
    InetAddress literal = NetUtil.createInetAddressFromIpAddressString(server.getHostString());
    if (literal != null) {
      return CompletableFuture.completedFuture(List.of(literal));
    }
    if (lookup == null || lookup.isDone()) {
      lookup =
          CompletableFuture.supplyAsync(this::resolve, background)
              .whenCompleteAsync((addresses, failure) -> {}, loop);
    }
    return lookup;
  }

  private List<InetAddress> resolve() {
    try {
      return List.of(InetAddress.getAllByName(server.getHostString()));
    } catch (UnknownHostException e) {
      throw new CompletionException(e);
    }
  }

  private CompletableFuture<Channel> connect(List<InetAddress> addresses, int index) {
    Bootstrap bootstrap =
        Transport.client(loop)
            .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, CONNECT_TIMEOUT_MILLIS)
            .option(ChannelOption.AUTO_READ, false)
            .handler(new ChannelInboundHandlerAdapter());
    ChannelFuture connecting = bootstrap.connect(addresses.get(index), server.getPort());
    CompletableFuture<Channel> connected = new CompletableFuture<>();
    connecting.addListener(
        done -> {
          if (done.isSuccess()) {
            connected.complete(connecting.channel());
          } else {
            connected.completeExceptionally(done.cause());
          }
        });
    return index + 1 == addresses.size()
        ? connected
        : connected.exceptionallyCompose(failure -> connect(addresses, index + 1));
  }

  @Override
  public String toString() {
    return NetUtil.toSocketAddressString(server.getHostString(), server.getPort());
  }
}
