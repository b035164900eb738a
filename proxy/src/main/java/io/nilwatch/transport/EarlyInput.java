package io.nilwatch.transport;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.util.ReferenceCountUtil;
import java.util.ArrayList;
import java.util.List;

/**
 * Keeps what arrives before a connection has its handler. Reading is off by then, but a peer that
 * hangs up is read to the end regardless, and TLS delivers what came with the handshake. Neither
 * can be more than the socket's buffer.
 */
public final class EarlyInput extends ChannelInboundHandlerAdapter {
  private final List<Object> messages = new ArrayList<>(0);
  private final List<Object> events = new ArrayList<>(0);

  public static void handOver(Channel channel, ChannelHandler handler) {
    channel.pipeline().addLast(handler);
    ChannelHandlerContext context = channel.pipeline().context(EarlyInput.class);
    if (context != null && context.handler() instanceof EarlyInput early) {
      List<Object> kept = List.copyOf(early.messages);
      early.messages.clear();
      kept.forEach(context::fireChannelRead);
      early.events.forEach(context::fireUserEventTriggered);
      channel.pipeline().remove(early);
    }
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    messages.add(message);
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    events.add(event);
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored")
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    context.close();
  }

  @Override
  public void handlerRemoved(ChannelHandlerContext context) {
    messages.forEach(ReferenceCountUtil::release);
  }
}
