package io.nilwatch.rules;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import io.nilwatch.resp.Header;
import java.util.regex.Pattern;
import java.util.zip.CRC32C;

/** A sampled argument or reply: a digest of it, and its first bytes, in case it is a number. */
final class SampledValue {
  private static final int MAX_NUMBER = 24;
  private static final int MAX_BYTES = 1024 * 1024;
  private static final Pattern INTEGER = Pattern.compile("-?\\d{1,15}");
  private static final Pattern DECIMAL = Pattern.compile("-?\\d{1,15}(\\.\\d+)?");

  private final CRC32C digest = new CRC32C();
  private final StringBuilder start = new StringBuilder(0);
  private long size;
  private boolean absent;

  /** The rest of the reply follows through {@link #add}. */
  static SampledValue startingWith(Header reply) {
    SampledValue datum = new SampledValue();
    datum.digest.update((reply.type() + " " + reply.number() + reply.text()).getBytes(ISO_8859_1));
    datum.start.append(reply.type() == ',' ? reply.text() : "");
    datum.absent = reply.isNil() || (reply.type() == ':' && reply.number() == 0);
    return datum;
  }

  SampledValue add(ByteBuf bytes, int offset, int length) {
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

  /** False if it was too large to digest. */
  boolean isKnown() {
    return size <= MAX_BYTES;
  }

  long digest() {
    return digest.getValue();
  }

  /** Nil, or the 0 of {@code EXISTS}. */
  boolean isAbsent() {
    return absent;
  }

  /** NaN if it is none. */
  double integer() {
    return parse(INTEGER);
  }

  /** NaN if it is none. */
  double decimal() {
    return parse(DECIMAL);
  }

  private double parse(Pattern form) {
    String text = start.toString().stripTrailing();
    return form.matcher(text).matches() ? Double.parseDouble(text) : Double.NaN;
  }
}
