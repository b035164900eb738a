package io.nilwatch.relay;

import io.netty.bootstrap.Bootstrap;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollChannelOption;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.util.concurrent.DefaultThreadFactory;

/** Epoll where there is one, and the JDK's selector elsewhere. */
public final class Transport {
  private static final int KEEP_ALIVE_IDLE_SECONDS = 60;
  private static final int KEEP_ALIVE_INTERVAL_SECONDS = 10;
  private static final int KEEP_ALIVE_PROBES = 3;

  private Transport() {}

  /** A group of one thread. */
  public static EventLoopGroup newLoop(String threadName) {
    return new MultiThreadIoEventLoopGroup(
        1,
        new DefaultThreadFactory(threadName),
        Epoll.isAvailable() ? EpollIoHandler.newFactory() : NioIoHandler.newFactory());
  }

  public static Class<? extends ServerSocketChannel> serverChannel() {
    return Epoll.isAvailable() ? EpollServerSocketChannel.class : NioServerSocketChannel.class;
  }

  /** The client's own TCP keep-alive stops at the proxy, so a dead server must be noticed here. */
  static Bootstrap client(EventLoopGroup loop) {
    Bootstrap bootstrap = new Bootstrap().group(loop).option(ChannelOption.SO_KEEPALIVE, true);
    if (!Epoll.isAvailable()) {
      return bootstrap.channel(NioSocketChannel.class);
    }
    return bootstrap
        .channel(EpollSocketChannel.class)
        .option(EpollChannelOption.TCP_KEEPIDLE, KEEP_ALIVE_IDLE_SECONDS)
        .option(EpollChannelOption.TCP_KEEPINTVL, KEEP_ALIVE_INTERVAL_SECONDS)
        .option(EpollChannelOption.TCP_KEEPCNT, KEEP_ALIVE_PROBES);
  }
}
