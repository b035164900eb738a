package io.nilwatch.relay;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;

/**
 * Bytes that have been read and not yet passed on. They are scanned in the buffer that they came
 * in, which is only lent, so whatever is left of it afterwards is copied.
 *
 * <pre>reader index .. may be forwarded .. cleared .. held .. scanned .. unread .. writer index
 * </pre>
 */
final class Inbox {
  private final ByteBufAllocator allocator;
  private ByteBuf buffer = Unpooled.EMPTY_BUFFER;
  private boolean owned;
  private int cleared;
  private int scanned;

  Inbox(ByteBufAllocator allocator) {
    this.allocator = allocator;
  }

  /** {@link #keepRest} must follow before the buffer is given back. */
  void add(ByteBuf lent) {
    if (!owned) {
      buffer = lent;
      cleared = lent.readerIndex();
      scanned = cleared;
      return;
    }
    if (buffer.writableBytes() < lent.readableBytes()) {
      moveToOwnBuffer(buffer.readableBytes() + lent.readableBytes());
    }
    buffer.writeBytes(lent);
  }

  void keepRest() {
    if (!buffer.isReadable()) {
      release();
    } else if (!owned || buffer.readerIndex() > buffer.readableBytes()) {
      moveToOwnBuffer(0);
    }
  }

  private void moveToOwnBuffer(int room) {
    int shift = buffer.readerIndex();
    ByteBuf own = allocator.ioBuffer(buffer.readableBytes() + room).writeBytes(buffer);
    if (owned) {
      buffer.release();
    }
    buffer = own;
    owned = true;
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

  boolean hasUnscanned() {
    return scanned < buffer.writerIndex();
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

  /** Writes what is cleared. */
  void forwardTo(Outlet outlet) {
    int from = buffer.readerIndex();
    if (cleared > from) {
      buffer.readerIndex(cleared);
      outlet.write(buffer, from, cleared - from);
    }
  }

  /** Throws away what is held. What is cleared must have been forwarded. */
  void dropScanned() {
    dropTo(scanned);
  }

  void dropTo(int index) {
    buffer.readerIndex(index);
    cleared = index;
  }

  void release() {
    if (owned) {
      buffer.release();
    }
    buffer = Unpooled.EMPTY_BUFFER;
    owned = false;
    cleared = 0;
    scanned = 0;
  }
}
