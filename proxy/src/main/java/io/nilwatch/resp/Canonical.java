package io.nilwatch.resp;

import io.netty.buffer.ByteBuf;

/**
 * Reads the common, short spellings of RESP a word at a time. Anything else, or anything cut off,
 * gives {@link #NONE} and is left to the scanners. A header comes back packed in a long.
 */
public final class Canonical {
  public static final long NONE = -1;

  private static final int CRLF = '\r' | '\n' << 8;
  private static final int OK = '+' | 'O' << 8 | 'K' << 16 | '\r' << 24;
  private static final int MAX_DIGITS = 5;

  private Canonical() {}

  /** A type byte, up to five digits with no leading zero, and CRLF. */
  public static long header(ByteBuf in, int at, int end, char type) {
    if (end - at < 4 || at > in.capacity() - Long.BYTES) {
      return NONE;
    }
    long word = in.getLongLE(at);
    int number = (int) (word >>> 8 & 0xff) - '0';
    if ((word & 0xff) != type || number < 0 || number > 9) {
      return NONE;
    }
    int digits = 1;
    for (word >>>= 16; (word & 0xffff) != CRLF; word >>>= 8) {
      int digit = (int) (word & 0xff) - '0';
      if (digit < 0 || digit > 9 || number == 0 || ++digits > MAX_DIGITS) {
        return NONE;
      }
      number = number * 10 + digit;
    }
    int next = at + digits + 3;
    return next > end ? NONE : (long) number << 32 | next;
  }

  /** The header of the bulk string that follows another one's payload. */
  public static long bulkAfter(ByteBuf in, long bulk, int end) {
    return bulk == NONE ? NONE : header(in, next(bulk) + number(bulk) + 2, end, '$');
  }

  /** Negative for {@link #NONE}. */
  public static int number(long header) {
    return (int) (header >> 32);
  }

  /** The index after the header. */
  public static int next(long header) {
    return (int) header;
  }

  /** The index after a whole {@code +OK}, small integer or bulk string, or -1. */
  public static int endOfScalar(ByteBuf in, int at) {
    int end = in.writerIndex();
    if (end - at < 4) {
      return -1;
    }
    int start = in.getIntLE(at);
    if (start == OK) {
      return at + 5 <= end && in.getByte(at + 4) == '\n' ? at + 5 : -1;
    }
    if ((start & 0xff) == ':') {
      return next(header(in, at, end, ':'));
    }
    long bulk = header(in, at, end, '$');
    int bulkEnd = next(bulk) + number(bulk) + 2;
    return bulk == NONE || bulkEnd > end ? -1 : bulkEnd;
  }
}
