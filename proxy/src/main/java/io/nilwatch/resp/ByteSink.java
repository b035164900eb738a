package io.nilwatch.resp;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;

/** Takes bytes in order. */
@FunctionalInterface
public interface ByteSink {
  /** Does not keep the buffer. */
  void write(ByteBuf bytes, int from, int length);

  default void write(byte[] bytes) {
    write(Unpooled.wrappedBuffer(bytes), 0, bytes.length);
  }
}
