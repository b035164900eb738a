package io.nilwatch.transport;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.DefaultMaxMessagesRecvByteBufAllocator;
import io.netty.channel.RecvByteBufAllocator;
import io.nilwatch.memory.Memory;
import java.util.ArrayDeque;

/**
 * The two buffers that nearly all traffic passes through. Taking a pooled buffer for each read, and
 * queueing it for each write, costs as much as everything else that the proxy does in user space.
 *
 * <p>Every socket is read into the first. Short writes gather in the second until every ready
 * socket has been read, because sends that follow each other closely wake their reader only once.
 */
final class Buffers {
  private static final int READ_SIZE = 256 * 1024;
  private static final int CROWDED_READ_SIZE = 16 * 1024;
  private static final int STAGE_SIZE = 128 * 1024;
  private static final int READS_PER_PASS = 4;

  private final ByteBuf read = allocate(READ_SIZE);
  private final ByteBuf lent = Unpooled.unreleasableBuffer(read);
  private final ByteBuf stage = allocate(STAGE_SIZE);
  private final ArrayDeque<ChannelWriter> staged = new ArrayDeque<>();
  private final ArrayDeque<Runnable> own = new ArrayDeque<>();
  private final long maxQueued = Memory.QUEUED;

  /** Past this, reads are small, because each one can end up waiting for a slow reader. */
  private final long crowded = maxQueued / 4;

  private long queued;

  /** Unwrapped, so that the scanners meet few kinds of buffer and the JIT can inline them. */
  private static ByteBuf allocate(int size) {
    return new UnpooledByteBufAllocator(true, true).directBuffer(size, size);
  }

  /** Has a channel read into the shared buffer. */
  RecvByteBufAllocator lender() {
    return new Lender();
  }

  ByteBuf emptyReadBuffer() {
    int start = queued > crowded ? READ_SIZE - CROWDED_READ_SIZE : 0;
    return read.setIndex(start, start);
  }

  /** The bytes of an inbound message, valid until {@link #done}. */
  @SuppressWarnings("ReferenceEquality")
  ByteBuf open(Object message) {
    return message == lent ? read : (ByteBuf) message;
  }

  @SuppressWarnings("ReferenceEquality")
  void done(Object message) {
    if (message != lent) {
      ((ByteBuf) message).release();
    }
  }

  /** Counts bytes that join or leave the queue of any socket. */
  void addQueued(int bytes) {
    queued += bytes;
  }

  boolean isOverfull() {
    return queued > maxQueued;
  }

  ByteBuf stage() {
    return stage;
  }

  void sendLater(ChannelWriter writer) {
    staged.addLast(writer);
  }

  void sendFirst(Runnable flush) {
    own.addLast(flush);
  }

  boolean hasGathered() {
    return !staged.isEmpty() || !own.isEmpty();
  }

  /** Comes before any relayed write, because tracking has to be ahead of its {@code WATCH}. */
  void sendOwn() {
    while (!own.isEmpty()) {
      own.removeFirst().run();
    }
  }

  void sendGathered() {
    sendOwn();
    for (ChannelWriter writer = staged.pollFirst(); writer != null; writer = staged.pollFirst()) {
      writer.sendStaged();
    }
    stage.clear();
  }

  /** Only once the loop has ended. */
  void release() {
    if (read.refCnt() > 0) {
      read.release();
      stage.release();
    }
  }

  private final class Lender extends DefaultMaxMessagesRecvByteBufAllocator {
    Lender() {
      super(READS_PER_PASS);
    }

    @Override
    public ExtendedHandle newHandle() {
      return new MaxMessageHandle() {
        @Override
        public ByteBuf allocate(ByteBufAllocator unused) {
          emptyReadBuffer();
          return lent;
        }

        @Override
        public int guess() {
          return READ_SIZE;
        }
      };
    }
  }
}
