package io.nilwatch.transport;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.handler.ssl.SslHandler;
import io.nilwatch.event.OperatorLog;
import io.nilwatch.session.Budget;
import java.io.IOException;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Opens the sockets that clients connect to. */
@SuppressWarnings("FutureReturnValueIgnored")
public final class Listener {
  private static final int BYTES_PER_HANDSHAKE = 32 * 1024;

  private final @Nullable Tls tls;
  private final Loop loop;
  private final Budget budget;
  private final OperatorLog log;

  public Listener(@Nullable Tls tls, Loop loop, Budget budget, OperatorLog log) {
    this.budget = budget;
    this.tls = tls;
    this.loop = loop;
    this.log = log;
  }

  /**
   * Binds at once, so it must run on the event loop.
   *
   * @param onClient given each client after its TLS handshake, if any, and not reading yet
   */
  public Channel open(SocketAddress address, Consumer<Channel> onClient) throws IOException {
    ChannelFuture registered =
        Transport.listener(loop.thread(), address)
            .handler(new AcceptFailures(log::onWarning))
            .childOption(ChannelOption.AUTO_READ, false)
            .childOption(ChannelOption.ALLOW_HALF_CLOSURE, true)
            .childHandler(
                new ChannelInitializer<>() {
                  @Override
                  protected void initChannel(Channel client) {
                    greet(client, onClient);
                  }
                })
            .register();
    ChannelFuture bound =
        registered.isSuccess()
            ? registered.channel().bind(Transport.forNetty(address))
            : registered;
    if (!bound.isSuccess()) {
      if (registered.isSuccess()) {
        registered.channel().close();
      }
      throw new IOException(bound.cause().getMessage(), bound.cause());
    }
    return bound.channel();
  }

  private void greet(Channel client, Consumer<Channel> onClient) {
    client.pipeline().addLast(new EarlyInput());
    if (tls == null) {
      onClient.accept(client);
      return;
    }
    // Until its handshake ends, a connection counts against no other limit.
    if (!budget.admit(BYTES_PER_HANDSHAKE)) {
      client.close();
      return;
    }
    SslHandler handler = tls.accept(client.alloc(), loop.chores());
    handler.handshakeFuture().addListener(ended -> budget.dismiss(BYTES_PER_HANDSHAKE));
    client.pipeline().addFirst(handler);
    Dialer.whenDone(handler.handshakeFuture(), client).thenAccept(onClient);
    client.read();
  }

  /** Removes a dead process's socket file. Binding would remove a live one, or any other file. */
  public static void clearStaleSocket(SocketAddress address) throws IOException {
    if (!(address instanceof UnixDomainSocketAddress unix) || !Files.exists(unix.getPath())) {
      return;
    }
    Path path = unix.getPath();
    if (!Files.readAttributes(path, BasicFileAttributes.class).isOther()) {
      throw new IOException("a file that is no socket is in the way");
    }
    if (isServed(unix)) {
      throw new IOException("Address already in use");
    }
    Files.delete(path);
  }

  private static boolean isServed(UnixDomainSocketAddress address) {
    try (SocketChannel probe = SocketChannel.open(address)) {
      return probe.isConnected();
    } catch (IOException nobodyListens) {
      return false;
    }
  }
}
