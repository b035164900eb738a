package io.nilwatch.resp;

import io.netty.buffer.ByteBuf;

/** Receives the few arguments of a command that are worth a look. The rest stream past. */
public interface ArgumentSink {
  /** The longest argument that is ever offered. */
  int MAX_ARGUMENT = 8 * 1024;

  /** A command starts. Blank lines and empty arrays have no arguments. */
  void begin(int argumentCount);

  /** May be asked more than once about the same argument. */
  boolean wants(int index, int length);

  /** Delivers a wanted argument whole. The buffer is only lent. */
  void take(int index, ByteBuf buffer, int offset, int length);
}
