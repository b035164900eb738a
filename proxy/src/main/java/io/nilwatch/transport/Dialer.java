package io.nilwatch.transport;

import io.netty.channel.Channel;
import io.netty.channel.ChannelException;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.unix.Errors;
import io.netty.handler.ssl.NotSslRecordException;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.NetUtil;
import io.netty.util.concurrent.Future;
import io.nilwatch.event.OperatorLog;
import io.nilwatch.session.Credentials;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.nio.channels.ClosedChannelException;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** Opens connections to one server, looking its name up anew off the event loop. */
public final class Dialer {
  private static final int CONNECT_TIMEOUT_MILLIS = 5000;

  /** A connection, which does not read until it is told to, and the address that it went to. */
  public record Dialed(Channel channel, SocketAddress address) {}

  private final SocketAddress server;
  private final Network network;
  private final Loop loop;
  private final OperatorLog log;
  private final Set<Dialed> following = new HashSet<>();
  private @Nullable CompletableFuture<List<SocketAddress>> lookup;
  private boolean trusted;
  private boolean warnedOfNoSocket;

  public Dialer(SocketAddress server, Network network, Loop loop, OperatorLog log) {
    this.server = server;
    this.network = network;
    this.loop = loop;
    this.log = log;
  }

  /** The operator or a server has named this address. */
  public void trust() {
    trusted = true;
  }

  public boolean isTrusted() {
    return trusted;
  }

  /** The login that was configured for the proxy itself, if this server may be told it. */
  public Credentials ownLogin() {
    return trusted ? network.login() : Credentials.NONE;
  }

  /** The login for a connection of the proxy's own that serves this client. */
  public Credentials loginFor(Credentials client) {
    return trusted && network.sidesUseCredentials() ? ownLogin() : client;
  }

  /** Whether the server may take the proxy's certificate for a login. */
  public boolean showsCertificate() {
    Tls tls = network.upstreamTls();
    return tls != null && tls.hasCertificate();
  }

  /** Whether a dial failed as it does on a full server, which cannot say why before TLS is up. */
  public boolean isHangUp(Throwable failure) {
    Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
    return network.upstreamTls() != null
        && (cause instanceof ClosedChannelException
            || cause instanceof NotSslRecordException
            || cause instanceof Errors.NativeIoException
            || (cause != null && cause.getClass() == SocketException.class));
  }

  public SocketAddress address() {
    return server;
  }

  /** For a Unix socket, the machine that it is on. */
  public String host() {
    return server instanceof InetSocketAddress tcp ? tcp.getHostString() : "127.0.0.1";
  }

  public CompletableFuture<Dialed> dial() {
    return addresses().thenCompose(addresses -> dial(addresses, 0));
  }

  /** Like {@link #dial}, but closed once the name is seen to have moved to other addresses. */
  public CompletableFuture<Channel> dialFollowingName() {
    return dial()
        .thenApply(
            dialed -> {
              following.add(dialed);
              dialed.channel.closeFuture().addListener(closed -> following.remove(dialed));
              return dialed.channel;
            });
  }

  /** Connections that open together share one lookup, so lookups cannot pile up. */
  private CompletableFuture<List<SocketAddress>> addresses() {
    if (!(server instanceof InetSocketAddress tcp)) {
      return CompletableFuture.completedFuture(List.of(server));
    }
    InetAddress literal = NetUtil.createInetAddressFromIpAddressString(tcp.getHostString());
    if (literal != null) {
      return CompletableFuture.completedFuture(
          List.of(new InetSocketAddress(literal, tcp.getPort())));
    }
    if (lookup == null || lookup.isDone()) {
      lookup =
          CompletableFuture.supplyAsync(() -> resolve(tcp), loop.lookups)
              .whenCompleteAsync((addresses, failure) -> closeAllBut(addresses), loop.thread());
    }
    return lookup;
  }

  private static List<SocketAddress> resolve(InetSocketAddress name) {
    try {
      return Arrays.stream(InetAddress.getAllByName(name.getHostString()))
          .<SocketAddress>map(address -> new InetSocketAddress(address, name.getPort()))
          .toList();
    } catch (UnknownHostException e) {
      throw new CompletionException(e);
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  private void closeAllBut(@Nullable List<SocketAddress> current) {
    List.copyOf(following).stream()
        .filter(dialed -> current != null && !current.contains(dialed.address))
        .map(Dialed::channel)
        .forEach(Channel::close);
  }

  private CompletableFuture<Dialed> dial(List<SocketAddress> addresses, int index) {
    SocketAddress address = addresses.get(index);
    CompletableFuture<Dialed> dialed =
        dial(address).thenApply(channel -> new Dialed(channel, address));
    return index + 1 == addresses.size()
        ? dialed
        : dialed.exceptionallyCompose(failure -> dial(addresses, index + 1));
  }

  /** To an address that the name had earlier, whatever it has now. */
  public CompletableFuture<Channel> dial(SocketAddress address) {
    ChannelFuture connecting =
        Transport.client(loop.thread(), address)
            .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, CONNECT_TIMEOUT_MILLIS)
            .option(ChannelOption.AUTO_READ, false)
            .handler(new ChannelInboundHandlerAdapter())
            .connect();
    if (connecting.cause() instanceof ChannelException noSocket) {
      // With no channel, Netty would tell a listener on a thread of its own.
      warnOfNoSocket();
      return CompletableFuture.failedFuture(noSocket);
    }
    return whenDone(connecting, connecting.channel()).thenCompose(this::secure);
  }

  private void warnOfNoSocket() {
    if (!warnedOfNoSocket) {
      warnedOfNoSocket = true;
      log.onWarning(
          "Cannot open a socket to Redis. Each client takes two file descriptors; see ulimit -n.");
    }
  }

  private CompletableFuture<Channel> secure(Channel channel) {
    channel.pipeline().addLast(new EarlyInput());
    Tls tls = network.upstreamTls();
    if (tls == null || !(server instanceof InetSocketAddress tcp)) {
      return CompletableFuture.completedFuture(channel);
    }
    SslHandler handler = tls.connect(channel.alloc(), host(), tcp.getPort(), loop.chores());
    channel.pipeline().addFirst(handler);
    return whenDone(handler.handshakeFuture(), channel);
  }

  static CompletableFuture<Channel> whenDone(Future<?> step, Channel channel) {
    CompletableFuture<Channel> done = new CompletableFuture<>();
    step.addListener(
        over -> {
          if (over.isSuccess()) {
            done.complete(channel);
          } else {
            done.completeExceptionally(over.cause());
          }
        });
    return done;
  }

  @Override
  public String toString() {
    return Transport.text(server);
  }
}
