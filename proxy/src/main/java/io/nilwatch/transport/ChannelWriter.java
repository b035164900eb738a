package io.nilwatch.transport;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.unix.Socket;
import io.netty.channel.unix.UnixChannel;
import io.netty.handler.ssl.SslHandler;
import java.io.IOException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The only way to write to a relayed connection. Bytes go out in order by the end of the loop's
 * pass: straight to the socket while it keeps up, and otherwise through the channel's own queue.
 */
@SuppressWarnings("FutureReturnValueIgnored")
final class ChannelWriter {
  /** Longer writes are not worth copying. */
  private static final int MAX_STAGED = 8 * 1024;

  private final Channel channel;
  private final Buffers buffers;
  private final Consumer<Throwable> onOverflow;
  private final Runnable onAllSent;
  private final @Nullable Socket socket;
  private int stagedAt;
  private int stagedLength;
  private boolean paused;
  private boolean writing;
  private boolean failed;

  /** How many writes are in the channel's queue. */
  private int queued;

  ChannelWriter(
      Channel channel, Buffers buffers, Consumer<Throwable> onOverflow, Runnable onAllSent) {
    this.onAllSent = onAllSent;
    this.onOverflow = onOverflow;
    this.channel = channel;
    this.buffers = buffers;
    boolean plain = channel.pipeline().get(SslHandler.class) == null;
    socket =
        plain && channel instanceof UnixChannel unix && unix.fd() instanceof Socket fd ? fd : null;
  }

  /** Does not keep the buffer. */
  void write(ByteBuf bytes, int from, int length) {
    writing = true;
    stageOrSend(bytes, from, length);
    writing = false;
    tellIfAllSent();
  }

  private void tellIfAllSent() {
    if (stagedLength == 0 && queued == 0 && !writing && !failed) {
      onAllSent.run();
    }
  }

  private void stageOrSend(ByteBuf bytes, int from, int length) {
    ByteBuf stage = buffers.stage();
    boolean fits = length <= MAX_STAGED && length <= stage.writableBytes();
    if (!fits || stagedAt + stagedLength != stage.writerIndex()) {
      sendStaged();
    }
    if (!fits) {
      send(bytes, from, length);
      return;
    }
    if (stagedLength == 0) {
      stagedAt = stage.writerIndex();
      buffers.sendLater(this);
    }
    stage.writeBytes(bytes, from, length);
    stagedLength += length;
  }

  void sendStaged() {
    int length = stagedLength;
    if (length > 0) {
      stagedLength = 0;
      send(buffers.stage(), stagedAt, length);
      tellIfAllSent();
    }
  }

  private void send(ByteBuf bytes, int from, int length) {
    buffers.sendOwn();
    int sent = paused ? 0 : sendToSocket(bytes, from, length);
    if (sent < length) {
      enqueue(bytes, from + sent, length - sent);
    }
  }

  private void enqueue(ByteBuf bytes, int from, int length) {
    ByteBuf copy;
    try {
      copy = channel.alloc().ioBuffer(length).writeBytes(bytes, from, length);
    } catch (OutOfMemoryError noDirectMemory) {
      overflow();
      return;
    }
    buffers.addQueued(length);
    queued++;
    channel
        .write(copy)
        .addListener(
            written -> {
              queued--;
              buffers.addQueued(-length);
              failed |= !written.isSuccess();
              if (written.cause() instanceof OutOfMemoryError) {
                overflow();
              }
              tellIfAllSent();
            });
    if (!paused) {
      channel.flush();
    }
    // A thousand connections could each queue 64 KiB and still be writable.
    if (buffers.isOverfull() && (paused ? !channel.isWritable() : !keepsUp())) {
      overflow();
    }
  }

  /** Closes at once: the queue is freed, and nothing can be sent behind a gap. */
  private void overflow() {
    failed = true;
    onOverflow.accept(new OutOfMemoryError());
    Transport.reset(channel);
  }

  /** Returns how many bytes the socket took. */
  private int sendToSocket(ByteBuf bytes, int from, int length) {
    // A closed socket's descriptor may be somebody else's by now.
    if (socket == null || queued > 0 || !socket.isOpen() || !bytes.hasMemoryAddress()) {
      return 0;
    }
    try {
      return socket.sendAddress(bytes.memoryAddress(), from, from + length);
    } catch (IOException e) {
      // The channel will meet the same error, and knows what to do about it.
      return 0;
    }
  }

  /** Whether the socket has taken all that was sent. */
  boolean keepsUp() {
    return queued == 0;
  }

  /** While paused, bytes wait in the channel's queue, where they count as back-pressure. */
  void setPaused(boolean pause) {
    paused = pause;
    if (!pause) {
      channel.flush();
    }
  }

  /** Completes when all that has been written is with the socket, or cannot be. */
  ChannelFuture drain() {
    sendStaged();
    return channel.writeAndFlush(Unpooled.EMPTY_BUFFER);
  }
}
