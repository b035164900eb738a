package io.nilwatch.lab.bench.load;

import java.nio.ByteBuffer;

/** Finds where RESP2 replies end, at any split, and keeps only what the workloads ask about. */
final class Replies {
  private static final int CRLF = 2;
  private static final int LONGEST_NUMBER = 18;

  private final StringBuilder error = new StringBuilder();
  private byte type;
  private long length;
  private long toSkip;
  private long valuesLeft = 1;
  private boolean negative;
  private boolean numeric;
  private long number;

  /** Consumes bytes up to the end of one reply, and returns whether it got there. */
  boolean next(ByteBuffer in) {
    while (in.hasRemaining()) {
      boolean valueEnded = toSkip > 0 ? readPayload(in) : readHeader(in.get());
      if (valueEnded && --valuesLeft == 0) {
        valuesLeft = 1;
        return true;
      }
    }
    return false;
  }

  /** Whether the last value was nil. */
  boolean wasNil() {
    return negative;
  }

  /** The length of the last value, if it was a string. */
  long length() {
    return length;
  }

  /** The last string, if it was a number. */
  long number() {
    return number;
  }

  private boolean readHeader(byte next) {
    if (type == 0) {
      type = next;
      length = 0;
      negative = false;
    } else if (next == '\n') {
      return endHeader();
    } else if (type == '-') {
      error.append((char) next);
    } else if (next == '-') {
      negative = true;
    } else if (next != '\r') {
      length = length * 10 + next - '0';
    }
    return false;
  }

  private boolean endHeader() {
    byte ended = type;
    type = 0;
    if (ended == '-') {
      throw new IllegalStateException("The load got an error: " + error.toString().strip());
    }
    if (ended == '*' && !negative) {
      valuesLeft += length;
    } else if (ended == '$' && !negative) {
      toSkip = length + CRLF;
      numeric = length <= LONGEST_NUMBER;
      number = 0;
    }
    return toSkip == 0;
  }

  private boolean readPayload(ByteBuffer in) {
    if (numeric && toSkip > CRLF) {
      number = number * 10 + in.get() - '0';
      toSkip--;
    } else {
      int skipped = (int) Math.min(toSkip, in.remaining());
      in.position(in.position() + skipped);
      toSkip -= skipped;
    }
    return toSkip == 0;
  }
}
