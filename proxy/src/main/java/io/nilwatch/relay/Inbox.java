package io.nilwatch.relay;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;

/**
 * Bytes that have been read and not yet passed on. Usually that is one buffer, passed on as it
 * came.
 *
 * <pre>reader index .. may be forwarded .. cleared .. held .. scanned .. unread .. writer index
 * </pre>
 */
final class Inbox {
  private ByteBuf buffer = Unpooled.EMPTY_BUFFER;
  private int cleared;
  private int scanned;

  void add(ByteBuf more, ByteBufAllocator allocator) {
    if (!buffer.isReadable()) {
      buffer.release();
      buffer = more;
      cleared = more.readerIndex();
      scanned = cleared;
      return;
    }
    try {
      if (buffer.maxFastWritableBytes() < more.readableBytes()) {
        grow(more.readableBytes(), allocator);
      }
      buffer.writeBytes(more);
    } finally {
      more.release();
    }
  }

  /** A new buffer, because slices of the old one may still be waiting to be written. */
  private void grow(int extra, ByteBufAllocator allocator) {
    int shift = buffer.readerIndex();
    ByteBuf larger = allocator.ioBuffer(2 * buffer.readableBytes() + extra).writeBytes(buffer);
    buffer.release();
    buffer = larger;
    cleared -= shift;
    scanned -= shift;
  }

  ByteBuf buffer() {
    return buffer;
  }

  int size() {
    return buffer.readableBytes();
  }

  int cleared() {
    return cleared;
  }

  int scanned() {
    return scanned;
  }

  void scannedTo(int index) {
    scanned = index;
  }

  void clearTo(int index) {
    cleared = index;
  }

  void clearAll() {
    scanned = buffer.writerIndex();
    cleared = scanned;
  }

  /** Writes what is cleared, without flushing. Returns whether there was any. */
  @SuppressWarnings("FutureReturnValueIgnored")
  boolean forwardTo(Channel channel) {
    int length = cleared - buffer.readerIndex();
    if (length == 0) {
      return false;
    }
    ByteBuf out = buffer;
    if (cleared == buffer.writerIndex()) {
      forget();
    } else {
      out = buffer.readRetainedSlice(length);
    }
    channel.write(out, channel.voidPromise());
    return true;
  }

  /** Throws away what is held. What is cleared must have been forwarded. */
  void dropScanned() {
    dropTo(scanned);
  }

  void dropTo(int index) {
    if (index == buffer.writerIndex()) {
      release();
    } else {
      buffer.readerIndex(index);
      cleared = index;
    }
  }

  void release() {
    buffer.release();
    forget();
  }

  private void forget() {
    buffer = Unpooled.EMPTY_BUFFER;
    cleared = 0;
    scanned = 0;
  }
}
