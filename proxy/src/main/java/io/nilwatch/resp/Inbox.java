package io.nilwatch.resp;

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
public final class Inbox {
  private final ByteBufAllocator allocator;
  private ByteBuf buffer = Unpooled.EMPTY_BUFFER;
  private boolean owned;
  private int cleared;
  private int scanned;

  public Inbox(ByteBufAllocator allocator) {
    this.allocator = allocator;
  }

  /** {@link #keepRest} must follow before the buffer is given back. */
  public void add(ByteBuf lent) {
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

  public void keepRest() {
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

  public ByteBuf buffer() {
    return buffer;
  }

  public int size() {
    return buffer.readableBytes();
  }

  public int cleared() {
    return cleared;
  }

  public int scanned() {
    return scanned;
  }

  public boolean hasUnscanned() {
    return scanned < buffer.writerIndex();
  }

  public void scannedTo(int index) {
    scanned = index;
  }

  public void clearTo(int index) {
    cleared = index;
  }

  public void clearAll() {
    scanned = buffer.writerIndex();
    cleared = scanned;
  }

  /** Writes what is cleared. */
  public void forwardTo(ByteSink sink) {
    int from = buffer.readerIndex();
    if (cleared > from) {
      buffer.readerIndex(cleared);
      sink.write(buffer, from, cleared - from);
    }
  }

  /** Throws away what is held. What is cleared must have been forwarded. */
  public void dropScanned() {
    dropTo(scanned);
  }

  public void dropTo(int index) {
    buffer.readerIndex(index);
    cleared = index;
  }

  public void release() {
    if (owned) {
      buffer.release();
    }
    buffer = Unpooled.EMPTY_BUFFER;
    owned = false;
    cleared = 0;
    scanned = 0;
  }
}
