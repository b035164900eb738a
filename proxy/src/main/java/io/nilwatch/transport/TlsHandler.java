package io.nilwatch.transport;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.ssl.SslHandler;
import java.util.concurrent.Executor;
import javax.net.ssl.SSLEngine;

/**
 * TLS that copies its input, which may be lent, and keeps only an unfinished record of it. Netty
 * would keep the whole of a large read for as long as a slow reader stalls the connection.
 */
final class TlsHandler extends SslHandler {
  TlsHandler(SSLEngine engine, Executor handshakes) {
    super(engine, handshakes);
    setCumulator(TlsHandler::join);
  }

  private static ByteBuf join(ByteBufAllocator allocator, ByteBuf kept, ByteBuf read) {
    try {
      ByteBuf both = allocator.ioBuffer(kept.readableBytes() + read.readableBytes());
      both.writeBytes(kept).writeBytes(read);
      kept.release();
      return both;
    } finally {
      read.release();
    }
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) throws Exception {
    super.channelRead(context, message);
    if (internalBuffer().isReadable()) {
      // Moves the rest to a buffer of its own size.
      super.channelRead(context, Unpooled.EMPTY_BUFFER);
    }
  }
}
