package io.nilwatch.transport;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.DuplexChannel;
import io.nilwatch.engine.RelayedSocket;
import io.nilwatch.time.Scheduler;
import java.io.IOException;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** One of a relayed connection's two channels: what it reads goes in, and what is written out. */
@SuppressWarnings("FutureReturnValueIgnored")
public abstract class NettySocket extends ChannelInboundHandlerAdapter implements RelayedSocket {
  protected final Channel channel;
  private final Loop loop;
  private final Scheduler closeTimer;
  private final ChannelWriter writer;
  private SocketMemory.@Nullable Direction direction;
  private int unmeasured;

  protected NettySocket(Channel channel, Loop loop) {
    this(channel, loop, loop);
  }

  NettySocket(Channel channel, Loop loop, Scheduler closeTimer) {
    this.closeTimer = closeTimer;
    this.channel = channel;
    this.loop = loop;
    writer = new ChannelWriter(channel, loop.buffers, this::onFault, this::onAllSent);
  }

  /** The buffer is only lent. */
  protected abstract void onBytes(ByteBuf bytes, long now);

  /** All that was written is with the socket. */
  protected void onAllSent() {}

  protected abstract void onFault(Throwable fault);

  /** From now on this is told of the channel's events, and first of those that it has had. */
  public final void takeOver() {
    loop.poller.lendTo(channel, this);
    EarlyInput.handOver(channel, this);
  }

  /** What this reads goes out through the other, and counts as the kernel's memory on the way. */
  public final void relayTo(NettySocket other) {
    direction = new SocketMemory.Direction(this, other);
  }

  private void noteCarried() {
    if (direction != null) {
      loop.sockets.onCarried(direction, unmeasured, loop.now());
    }
    unmeasured = 0;
  }

  final void read(ByteBuf bytes) {
    take(bytes);
    onReadComplete();
  }

  private void take(ByteBuf bytes) {
    unmeasured += bytes.readableBytes();
    onBytes(bytes, loop.now());
  }

  /** Only now does the size of a read show, since TLS passes it on record by record. */
  private void onReadComplete() {
    if (unmeasured > SocketMemory.UNMEASURED_BYTES) {
      noteCarried();
    }
  }

  @Override
  public final void channelRead(ChannelHandlerContext context, Object message) {
    take(loop.buffers.open(message));
    loop.buffers.done(message);
  }

  @Override
  public final void channelReadComplete(ChannelHandlerContext context) {
    onReadComplete();
  }

  /** After an I/O error the transport closes the channel itself. */
  @Override
  public final void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    if (cause.getCause() instanceof SSLException || cause instanceof SSLException) {
      context.close();
    } else if (!(cause instanceof IOException)) {
      onFault(cause);
    }
  }

  @Override
  public final void write(ByteBuf bytes, int from, int length) {
    writer.write(bytes, from, length);
  }

  @Override
  public final boolean keepsUp() {
    return writer.keepsUp();
  }

  @Override
  public final boolean isWritable() {
    return channel.isWritable();
  }

  @Override
  public final long bytesBeforeWritable() {
    long bytes = channel.bytesBeforeWritable();
    // Netty's answer for a closed channel, whose queue has been freed.
    return bytes == Long.MAX_VALUE ? 0 : bytes;
  }

  /** Netty closes a channel that is asked to read after its input has ended. */
  @Override
  public final void setReading(boolean reading) {
    if (channel.config().isAutoRead() != reading && !((DuplexChannel) channel).isInputShutdown()) {
      channel.config().setAutoRead(reading);
      if (!reading) {
        noteCarried();
      }
    }
  }

  @Override
  public final void setPaused(boolean paused) {
    writer.setPaused(paused);
  }

  @Override
  public final void endOutput() {
    writer.drain().addListener(flushed -> ((DuplexChannel) channel).shutdownOutput());
  }

  @Override
  public final void close() {
    // Closing with input unread would reset the connection, and lose what was just sent.
    setReading(true);
    writer.drain().addListener(flushed -> closeDrained());
    CloseDeadline.start(channel, closeTimer);
  }

  /** All that was written is with the socket, or cannot be. */
  protected void closeDrained() {
    channel.close();
  }
}
