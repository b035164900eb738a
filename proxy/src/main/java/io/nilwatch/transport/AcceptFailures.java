package io.nilwatch.transport;

import io.netty.channel.ChannelConfig;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Rests a listener that cannot accept, as when no file descriptor is left. Netty would log a stack
 * trace each time, from the event loop.
 */
public final class AcceptFailures extends ChannelInboundHandlerAdapter {
  private static final long REST_MILLIS = 100;

  private final Consumer<String> warn;
  private boolean warned;

  public AcceptFailures(Consumer<String> warn) {
    this.warn = warn;
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored")
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    ChannelConfig config = context.channel().config();
    if (config.isAutoRead()) {
      config.setAutoRead(false);
      context
          .executor()
          .schedule(() -> config.setAutoRead(true), REST_MILLIS, TimeUnit.MILLISECONDS);
    }
    if (!warned) {
      warned = true;
      warn.accept(
          "Cannot accept connections on %s (%s); they wait."
              .formatted(Transport.text(context.channel().localAddress()), cause.getMessage()));
    }
  }
}
