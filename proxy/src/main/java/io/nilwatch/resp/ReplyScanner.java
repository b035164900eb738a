package io.nilwatch.resp;

import io.netty.buffer.ByteBuf;

/**
 * Follows RESP2 and RESP3 replies without holding them. Only the first two levels are reported.
 * Deeper ones are just counted, so nesting needs no stack and has no limit.
 *
 * <p>An attribute is not a value, and neither is a push inside an aggregate: both are passed over.
 *
 * <p>Bytes from {@link #position} on must be offered again with more behind them. They are at most
 * one header.
 */
public final class ReplyScanner {
  /** Where a scan stopped. */
  public enum Stop {
    INCOMPLETE,
    /** A reply or push starts; see {@link #header}. */
    START,
    /** One of its elements starts. */
    ELEMENT,
    END,
    MALFORMED
  }

  private static final int MAX_LINE_TEXT = 512;
  private static final int MAX_BULK_TEXT = 32;
  private static final int MAX_NUMBER_LINE = 24;

  /** Twelve digits: more than any server sends, and too few for a count to overflow. */
  private static final int MAX_SIZE_LINE = 15;

  private final Header header = new Header();
  private int position;
  private int headerStart;
  private boolean open;
  private long elementsLeft;
  private long nestedLeft;
  private long toSkip;
  private boolean inLongLine;
  private boolean malformed;

  public int position() {
    return position;
  }

  public Header header() {
    return header;
  }

  /** Where the last {@link #header} starts in the buffer. */
  public int headerStart() {
    return headerStart;
  }

  public boolean isBetweenReplies() {
    return !open && nestedLeft == 0 && toSkip == 0 && !inLongLine;
  }

  public Stop scan(ByteBuf in, int from) {
    position = from;
    int end = in.writerIndex();
    while (skipPayload(in, end)) {
      if (open && elementsLeft == 0 && nestedLeft == 0) {
        open = false;
        return Stop.END;
      }
      if (position == end || !readHeader(in, end)) {
        break;
      }
      char type = header.type();
      long children = children(type, Math.max(header.number(), 0));
      boolean aside = type == '|' || (type == '>' && open);
      if (aside || nestedLeft > 0) {
        nestedLeft += aside ? children : children - 1;
      } else if (open) {
        elementsLeft--;
        nestedLeft = children;
        return Stop.ELEMENT;
      } else {
        open = true;
        elementsLeft = children;
        return Stop.START;
      }
    }
    return malformed ? Stop.MALFORMED : Stop.INCOMPLETE;
  }

  private static long children(char type, long size) {
    return switch (type) {
      case '*', '~', '>' -> size;
      case '%', '|' -> 2 * size;
      default -> 0;
    };
  }

  private boolean skipPayload(ByteBuf in, int end) {
    if (inLongLine) {
      int newline = in.indexOf(position, end, (byte) '\n');
      inLongLine = newline < 0;
      position = inLongLine ? end : newline + 1;
      return !inLongLine;
    }
    int skipped = (int) Math.min(toSkip, end - position);
    position += skipped;
    toSkip -= skipped;
    return toSkip == 0;
  }

  private boolean readHeader(ByteBuf in, int end) {
    byte type = in.getByte(position);
    headerStart = position;
    return switch (type) {
      case '$', '=', '!', ':', '*', '%', '~', '>', '|' -> readNumbered(in, type, end);
      case '+', '-', '_', '#', ',', '(' -> readLine(in, type, end);
      default -> fail();
    };
  }

  private boolean readLine(ByteBuf in, byte type, int end) {
    int text = position + 1;
    // Every command of a transaction is answered so.
    boolean queued = end - position > Long.BYTES && Header.isQueuedAt(in, position);
    for (int at = queued ? text + Header.QUEUED_LENGTH : text; at < end; at++) {
      boolean ended = in.getByte(at) == '\n';
      if (ended || at - text == MAX_LINE_TEXT) {
        header.set(type, 0, in, text, Math.max(at - 1 - text, 0));
        position = at + 1;
        inLongLine = !ended;
        return true;
      }
    }
    return false;
  }

  private boolean readNumbered(ByteBuf in, byte type, int end) {
    long value = 0;
    boolean negative = false;
    for (int at = position + 1; at < end - 1; at++) {
      byte c = in.getByte(at);
      if (c == '\r') {
        return finishNumbered(in, type, negative ? -value : value, at + 2, end);
      }
      if (c == '-' && at == position + 1) {
        negative = true;
      } else if (c < '0' || c > '9' || at - position > MAX_NUMBER_LINE) {
        return fail();
      } else {
        value = value * 10 + (c - '0');
      }
    }
    return false;
  }

  private boolean finishNumbered(ByteBuf in, byte type, long number, int payload, int end) {
    if (type != ':' && payload - position > MAX_SIZE_LINE) {
      return fail();
    }
    boolean hasPayload = number >= 0 && (type == '$' || type == '=' || type == '!');
    // Only an element's or an error's text is looked at, so a plain value never waits for its
    // payload.
    int textLength = hasPayload && open && number <= MAX_BULK_TEXT ? (int) number : 0;
    if (hasPayload && type == '!') {
      textLength = (int) Math.min(number, MAX_BULK_TEXT);
    }
    if (textLength > end - payload) {
      return false;
    }
    header.set(type, number, in, payload, textLength);
    position = payload;
    toSkip = hasPayload ? number + 2 : 0;
    return true;
  }

  private boolean fail() {
    malformed = true;
    return false;
  }
}
