package io.nilwatch.resp;

import io.netty.buffer.ByteBuf;

/**
 * Finds where each command ends, by the server's rules: a number is plain decimal, the byte after a
 * CR is not checked, nor is a bulk's terminator, and whatever does not start with a star is an
 * inline command.
 *
 * <p>Bytes from {@link #position} on must be offered again with more behind them. They are at most
 * one header and one wanted argument, or one inline command.
 */
public final class RequestScanner {
  /** Where a scan stopped. */
  public enum Stop {
    INCOMPLETE,
    COMPLETE,
    /**
     * The server will not take these bytes either. {@link #position} is past the offending part.
     */
    MALFORMED
  }

  static final int MAX_INLINE = 64 * 1024;
  private static final int MAX_DIGITS = 18;
  private static final long NEED_MORE = Long.MIN_VALUE;
  private static final long INVALID = Long.MIN_VALUE + 1;

  private int position;
  private int afterHeader;
  private boolean inCommand;
  private int argumentCount;
  private int nextArgument;
  private long toSkip;

  public int position() {
    return position;
  }

  /** How many bytes of the current argument have been announced and have not arrived. */
  public long outstanding() {
    return toSkip;
  }

  public Stop scan(ByteBuf in, int from, ArgumentSink sink) {
    position = from;
    int end = in.writerIndex();
    if (!inCommand) {
      if (from == end) {
        return Stop.INCOMPLETE;
      }
      if (in.getByte(from) != '*') {
        return scanInline(in, end, sink);
      }
      long count = header(in, end);
      if (count == NEED_MORE) {
        return Stop.INCOMPLETE;
      }
      if (count == INVALID || count > Integer.MAX_VALUE) {
        return malformed(in, end);
      }
      position = afterHeader;
      argumentCount = (int) Math.max(count, 0);
      nextArgument = 0;
      inCommand = true;
      sink.begin(argumentCount);
    }
    return scanArguments(in, end, sink);
  }

  private Stop scanArguments(ByteBuf in, int end, ArgumentSink sink) {
    while (true) {
      if (toSkip > end - position) {
        toSkip -= end - position;
        position = end;
        return Stop.INCOMPLETE;
      }
      position += (int) toSkip;
      toSkip = 0;
      if (nextArgument == argumentCount) {
        inCommand = false;
        return Stop.COMPLETE;
      }
      if (position == end) {
        return Stop.INCOMPLETE;
      }
      long length = in.getByte(position) == '$' ? header(in, end) : INVALID;
      if (length < 0) {
        return length == NEED_MORE ? Stop.INCOMPLETE : malformed(in, end);
      }
      if (length <= ArgumentSink.MAX_ARGUMENT && sink.wants(nextArgument, (int) length)) {
        if (length > end - afterHeader) {
          return Stop.INCOMPLETE;
        }
        sink.take(nextArgument, in, afterHeader, (int) length);
      }
      position = afterHeader;
      toSkip = length + 2;
      nextArgument++;
    }
  }

  /** Reads the number that follows the type byte at {@link #position}. */
  private long header(ByteBuf in, int end) {
    int first = position + 1;
    boolean negative = first < end && in.getByte(first) == '-';
    if (negative) {
      first++;
    }
    long value = 0;
    for (int at = first; at < end; at++) {
      int digit = in.getByte(at) - '0';
      if (digit == '\r' - '0' && at > first) {
        afterHeader = at + 2;
        return afterHeader > end ? NEED_MORE : negative ? -value : value;
      }
      boolean leadingZero = at == first ? negative && digit == 0 : value == 0;
      if (digit < 0 || digit > 9 || leadingZero || at - first == MAX_DIGITS) {
        return INVALID;
      }
      value = value * 10 + digit;
    }
    return NEED_MORE;
  }

  private Stop scanInline(ByteBuf in, int end, ArgumentSink sink) {
    int limit = Math.min(end, position + MAX_INLINE + 1);
    int newline = in.indexOf(position, limit, (byte) '\n');
    if (newline < 0) {
      if (limit - position <= MAX_INLINE) {
        return Stop.INCOMPLETE;
      }
      position = limit;
      return Stop.MALFORMED;
    }
    boolean valid = InlineCommand.feed(in, position, newline, sink);
    position = newline + 1;
    return valid ? Stop.COMPLETE : Stop.MALFORMED;
  }

  private Stop malformed(ByteBuf in, int end) {
    int carriageReturn = in.indexOf(position, end, (byte) '\r');
    position = carriageReturn < 0 ? end : Math.min(end, carriageReturn + 2);
    return Stop.MALFORMED;
  }
}
