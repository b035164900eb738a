package io.nilwatch.note;

import io.netty.buffer.ByteBuf;

/** Whether the bytes at the start of a command are an agent's. */
public enum Opening {
  YES,
  NO,
  /** Too few have arrived to tell. */
  UNDECIDED;

  public static final String PROBE = "*1\r\n$4\r\npInG\r\n";
  public static final String ANSWER = "+NILWATCH 1\r\n";

  private static final String NOTE_NAME = "\r\n$8\r\nNILWATCH\r\n";
  private static final int MAX_DIGITS = 9;

  public static Opening ofProbe(ByteBuf bytes, int from) {
    return of(PROBE, bytes, from);
  }

  /** At least one byte must have arrived. */
  public static Opening ofNote(ByteBuf bytes, int from) {
    int at = from + 1;
    while (at < bytes.writerIndex() && at <= from + MAX_DIGITS && isDigit(bytes.getByte(at))) {
      at++;
    }
    return bytes.getByte(from) == '*' ? of(NOTE_NAME, bytes, at) : NO;
  }

  private static boolean isDigit(byte next) {
    return next >= '0' && next <= '9';
  }

  static Opening of(String text, ByteBuf bytes, int from) {
    int arrived = Math.min(text.length(), bytes.writerIndex() - from);
    for (int i = 0; i < arrived; i++) {
      if (bytes.getByte(from + i) != text.charAt(i)) {
        return NO;
      }
    }
    return arrived == text.length() ? YES : UNDECIDED;
  }
}
