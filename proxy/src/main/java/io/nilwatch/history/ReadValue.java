package io.nilwatch.history;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import io.nilwatch.resp.Header;
import java.util.regex.Pattern;
import java.util.zip.CRC32C;

/** A recorded argument or reply: a digest of it, and its first bytes, in case it is a number. */
public final class ReadValue {
  private static final int MAX_NUMBER = 24;
  private static final int MAX_BYTES = 1024 * 1024;
  private static final Pattern INTEGER = Pattern.compile("-?\\d{1,15}");
  private static final Pattern DECIMAL = Pattern.compile("-?\\d{1,15}(\\.\\d+)?");

  private final CRC32C digest = new CRC32C();
  private final StringBuilder start = new StringBuilder(0);
  private long size;
  private boolean absent;

  /** The rest of the reply follows through {@link #add}. */
  static ReadValue startingWith(Header reply) {
    ReadValue datum = new ReadValue();
    datum.digest.update((reply.type() + " " + reply.number() + reply.text()).getBytes(ISO_8859_1));
    datum.start.append(reply.type() == ',' ? reply.text() : "");
    datum.absent = reply.isNil() || (reply.type() == ':' && reply.number() == 0);
    return datum;
  }

  ReadValue add(ByteBuf bytes, int offset, int length) {
    size += length;
    if (size <= MAX_NUMBER) {
      start.append(bytes.toString(offset, length, ISO_8859_1));
    } else {
      start.setLength(0);
    }
    if (isKnown() && length > 0) {
      digest.update(bytes.nioBuffer(offset, length));
    }
    return this;
  }

  int bytesDigested() {
    return (int) Math.min(size, MAX_BYTES);
  }

  /** False if it was too large to digest. */
  public boolean isKnown() {
    return size <= MAX_BYTES;
  }

  public long digest() {
    return digest.getValue();
  }

  /** Nil, or the 0 of {@code EXISTS}. */
  public boolean isAbsent() {
    return absent;
  }

  /** NaN if it is none. */
  public double integer() {
    return parse(INTEGER);
  }

  /** NaN if it is none. */
  public double decimal() {
    return parse(DECIMAL);
  }

  private double parse(Pattern form) {
    String text = start.toString().stripTrailing();
    return form.matcher(text).matches() ? Double.parseDouble(text) : Double.NaN;
  }
}
