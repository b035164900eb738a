package io.nilwatch.transport;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOption;
import io.netty.channel.DefaultMessageSizeEstimator;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MessageSizeEstimator;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollChannelOption;
import io.netty.channel.epoll.EpollDomainSocketChannel;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerDomainSocketChannel;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.nio.NioDomainSocketChannel;
import io.netty.channel.socket.nio.NioServerDomainSocketChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.channel.unix.DomainSocketAddress;
import io.netty.util.NetUtil;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.FileNotFoundException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.util.function.UnaryOperator;

/** Epoll where there is one, and the JDK's selector elsewhere. */
public final class Transport {
  private static final boolean EPOLL = Epoll.isAvailable();
  private static final int KEEP_ALIVE_IDLE_SECONDS = 60;
  private static final int KEEP_ALIVE_INTERVAL_SECONDS = 10;
  private static final int KEEP_ALIVE_PROBES = 3;

  /** With Netty's own 96, a queued write counts for 1 KiB more than its bytes. */
  private static final int BYTES_PER_WRITE = 1024 - 96;

  /** Has short messages fill a slow reader's queue before they fill the heap. */
  private static final MessageSizeEstimator WITH_HEAP =
      () ->
          message ->
              DefaultMessageSizeEstimator.DEFAULT.newHandle().size(message) + BYTES_PER_WRITE;

  private Transport() {}

  /** A group of one thread. */
  public static EventLoopGroup newLoop(String threadName) {
    return newLoop(threadName, UnaryOperator.identity());
  }

  static EventLoopGroup newLoop(String threadName, UnaryOperator<IoHandlerFactory> wrap) {
    return new MultiThreadIoEventLoopGroup(
        1,
        new DefaultThreadFactory(threadName),
        wrap.apply(EPOLL ? EpollIoHandler.newFactory() : NioIoHandler.newFactory()));
  }

  public static Class<? extends ServerSocketChannel> serverChannel() {
    return EPOLL ? EpollServerSocketChannel.class : NioServerSocketChannel.class;
  }

  /** As {@code host:port}, or a path. */
  public static String text(SocketAddress address) {
    return address instanceof InetSocketAddress tcp
        ? NetUtil.toSocketAddressString(tcp)
        : address.toString();
  }

  /** An I/O error's message, less the system call that Netty puts in front. */
  public static String reason(Throwable failure) {
    if (failure instanceof FileNotFoundException) {
      return "No such file or directory";
    }
    return String.valueOf(failure.getMessage()).replaceFirst("^\\w+\\(\\.\\.\\).*?: ", "");
  }

  static ServerBootstrap listener(EventLoopGroup loop, SocketAddress address) {
    ServerBootstrap bootstrap = new ServerBootstrap().group(loop).localAddress(forNetty(address));
    bootstrap.childOption(ChannelOption.MESSAGE_SIZE_ESTIMATOR, WITH_HEAP);
    if (!(address instanceof InetSocketAddress)) {
      return bootstrap.channel(
          EPOLL ? EpollServerDomainSocketChannel.class : NioServerDomainSocketChannel.class);
    }

    bootstrap.channel(serverChannel()).childOption(ChannelOption.SO_KEEPALIVE, true);

    return EPOLL
        ? bootstrap.childOption(EpollChannelOption.TCP_NOTSENT_LOWAT, SocketMemory.UNSENT_BYTES)
        : bootstrap;
  }

  /** The client's own TCP keep-alive stops at the proxy, so a dead server must be noticed here. */
  static Bootstrap client(EventLoopGroup loop, SocketAddress address) {
    Bootstrap bootstrap = new Bootstrap().group(loop).remoteAddress(forNetty(address));
    bootstrap.option(ChannelOption.MESSAGE_SIZE_ESTIMATOR, WITH_HEAP);
    if (!(address instanceof InetSocketAddress)) {
      return bootstrap.channel(
          EPOLL ? EpollDomainSocketChannel.class : NioDomainSocketChannel.class);
    }
    bootstrap.option(ChannelOption.SO_KEEPALIVE, true);
    if (!EPOLL) {
      return bootstrap.channel(NioSocketChannel.class);
    }
    return bootstrap
        .channel(EpollSocketChannel.class)
        .option(EpollChannelOption.TCP_NOTSENT_LOWAT, SocketMemory.UNSENT_BYTES)
        .option(EpollChannelOption.TCP_KEEPIDLE, KEEP_ALIVE_IDLE_SECONDS)
        .option(EpollChannelOption.TCP_KEEPINTVL, KEEP_ALIVE_INTERVAL_SECONDS)
        .option(EpollChannelOption.TCP_KEEPCNT, KEEP_ALIVE_PROBES);
  }

  /**
   * Frees all that is unsent. After an orderly close, TLS and the kernel would go on holding it.
   */
  @SuppressWarnings("FutureReturnValueIgnored")
  static void reset(Channel channel) {
    if (channel.isOpen()) {
      channel.config().setOption(ChannelOption.SO_LINGER, 0);
      ChannelHandlerContext tls = channel.pipeline().context(TlsHandler.class);
      (tls == null ? channel : tls).close();
    }
  }

  static SocketAddress forNetty(SocketAddress address) {
    return EPOLL && address instanceof UnixDomainSocketAddress unix
        ? new DomainSocketAddress(unix.getPath().toString())
        : address;
  }
}
