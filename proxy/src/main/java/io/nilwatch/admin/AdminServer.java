package io.nilwatch.admin;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.util.concurrent.Future;
import io.nilwatch.admin.Endpoints.Endpoint;
import io.nilwatch.event.OperatorLog;
import io.nilwatch.telemetry.TelemetryStore;
import io.nilwatch.transport.AcceptFailures;
import io.nilwatch.transport.Transport;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;

/** The HTTP side, on an event loop of its own so that a scrape never holds up Redis traffic. */
public final class AdminServer implements AutoCloseable {
  static final int MAX_CONNECTIONS = 64;

  private static final int MAX_BODY_BYTES = 4096;
  private static final int DEADLINE_SECONDS = 30;

  private final EventLoopGroup loop = Transport.newLoop("nilwatch-admin");
  private final List<Channel> listeners = new CopyOnWriteArrayList<>();
  private final OperatorLog log;
  private final Endpoints endpoints;

  public AdminServer(TelemetryStore store, ProxyStatus proxy, OperatorLog log) {
    this.log = log;
    this.endpoints = new Endpoints(store, proxy, loop);
  }

  /**
   * Serves everything, and returns the bound address.
   *
   * @param hostNames names that requests may use, besides the address's own and {@code localhost}
   */
  public InetSocketAddress serveAdmin(InetSocketAddress address, List<String> hostNames)
      throws IOException {
    List<String> names = new ArrayList<>(hostNames);
    names.add(address.getHostString());
    boolean loopback = address.getAddress().isLoopbackAddress();
    return bind(address, endpoints.admin(new Hosts(names), loopback));
  }

  /** Serves only the metrics and the health checks, and returns the bound address. */
  public InetSocketAddress serveProbes(InetSocketAddress address) throws IOException {
    return bind(address, endpoints.probes());
  }

  @Override
  public void close() {
    // First, or a connection accepted meanwhile finds its loop gone and Netty logs a warning.
    listeners.forEach(listener -> listener.close().awaitUninterruptibly());
    listeners.clear();
    loop.shutdownGracefully(0, 1, SECONDS).awaitUninterruptibly();
  }

  private InetSocketAddress bind(InetSocketAddress address, Map<String, Endpoint> paths)
      throws IOException {
    ChannelFuture bound =
        new ServerBootstrap()
            .group(loop)
            .channel(Transport.serverChannel())
            .handler(new AcceptFailures(log::onWarning))
            .childHandler(new Connections(paths))
            .bind(address)
            .awaitUninterruptibly();
    if (!bound.isSuccess()) {
      throw new IOException(bound.cause().getMessage(), bound.cause());
    }
    listeners.add(bound.channel());
    return (InetSocketAddress) bound.channel().localAddress();
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A failed close leaves nothing to do.
  private final class Connections extends ChannelInitializer<SocketChannel> {
    private final Set<SocketChannel> oldestFirst = new LinkedHashSet<>();
    private final Map<String, Endpoint> paths;

    Connections(Map<String, Endpoint> paths) {
      this.paths = paths;
    }

    @Override
    protected void initChannel(SocketChannel channel) {
      // The oldest gives way, so that idle connections cannot lock a liveness probe out.
      if (oldestFirst.size() >= MAX_CONNECTIONS) {
        oldestFirst.iterator().next().close();
      }
      oldestFirst.add(channel);
      Future<?> deadline = loop.schedule(() -> channel.close(), DEADLINE_SECONDS, SECONDS);
      channel
          .closeFuture()
          .addListener(
              closed -> {
                oldestFirst.remove(channel);
                deadline.cancel(false);
              });
      channel
          .pipeline()
          .addLast(
              new HttpServerCodec(),
              new HttpObjectAggregator(MAX_BODY_BYTES),
              new Exchange(paths, log::onBug));
    }
  }
}
