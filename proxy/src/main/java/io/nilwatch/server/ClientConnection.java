package io.nilwatch.server;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.DuplexChannel;
import io.netty.handler.ssl.SslCloseCompletionEvent;
import io.nilwatch.engine.ConnectionEngine;
import io.nilwatch.engine.RelayedSocket;
import io.nilwatch.transport.LingeringClose;
import io.nilwatch.transport.Loop;
import io.nilwatch.transport.NettySocket;
import java.util.function.BiFunction;

/** Joins a client's channel, and its channel to the server, to their engine. */
@SuppressWarnings("FutureReturnValueIgnored")
final class ClientConnection {
  private final Loop loop;
  private final ConnectionEngine engine;

  /** Starts at once. */
  ClientConnection(
      Channel client,
      Channel server,
      Loop loop,
      BiFunction<RelayedSocket, RelayedSocket, ConnectionEngine> connect) {
    this.loop = loop;
    NettySocket toClient = new ClientSocket(client);
    NettySocket toServer = new UpstreamSocket(server);
    toClient.relayTo(toServer);
    toServer.relayTo(toClient);
    engine = connect.apply(toClient, toServer);
    // After a failed write the server's last words, an error for instance, are still to be read.
    server.config().setOption(ChannelOption.AUTO_CLOSE, false);
    toServer.takeOver();
    toClient.takeOver();
    client.closeFuture().addListener(done -> engine.onClientClosed());
    server.closeFuture().addListener(done -> engine.onServerClosed());
    engine.start();
  }

  ConnectionEngine engine() {
    return engine;
  }

  private abstract class EngineSocket extends NettySocket {
    EngineSocket(Channel channel) {
      super(channel, loop);
    }

    @Override
    protected void onFault(Throwable fault) {
      engine.onFault(fault);
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
      engine.onWritabilityChanged();
    }
  }

  private final class ClientSocket extends EngineSocket {
    ClientSocket(Channel channel) {
      super(channel);
    }

    @Override
    protected void onBytes(ByteBuf bytes, long now) {
      engine.onClientBytes(bytes, now);
    }

    @Override
    protected void onAllSent() {
      engine.onRepliesSent();
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
      // TLS also reports a close of the proxy's own, as a failure.
      if (event instanceof ChannelInputShutdownEvent
          || (event instanceof SslCloseCompletionEvent tls && tls.isSuccess())) {
        engine.onClientInputEnded();
        if (((DuplexChannel) channel).isOutputShutdown()) {
          channel.close();
        }
      }
    }

    @Override
    protected void closeDrained() {
      LingeringClose.start(channel, loop);
    }
  }

  private final class UpstreamSocket extends EngineSocket {
    UpstreamSocket(Channel channel) {
      super(channel);
    }

    @Override
    protected void onBytes(ByteBuf bytes, long now) {
      engine.onServerBytes(bytes, now);
    }
  }
}
