package io.nilwatch.resp;

import io.netty.buffer.ByteBuf;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Commands that the proxy sends in one write. Arguments hold one char per byte. */
public final class Batch {
  private static final int LONGEST_HEADER = 13;

  private byte[] bytes = new byte[96];
  private int size;
  private int count;

  public static Batch of(String... arguments) {
    return new Batch().add(arguments);
  }

  public Batch add(String... arguments) {
    return add(Arrays.asList(arguments));
  }

  public Batch add(List<String> arguments) {
    addHeader('*', arguments.size());
    for (String argument : arguments) {
      addHeader('$', argument.length());
      makeRoom(argument.length());
      for (int i = 0; i < argument.length(); i++) {
        bytes[size++] = (byte) argument.charAt(i);
      }
      endLine();
    }
    count++;
    return this;
  }

  private void addHeader(char type, int number) {
    makeRoom(LONGEST_HEADER);
    bytes[size++] = (byte) type;
    int unit = 1;
    while (number / unit >= 10) {
      unit *= 10;
    }
    for (; unit > 0; unit /= 10) {
      bytes[size++] = (byte) ('0' + number / unit % 10);
    }
    endLine();
  }

  private void endLine() {
    makeRoom(2);
    bytes[size++] = '\r';
    bytes[size++] = '\n';
  }

  private void makeRoom(int length) {
    if (length > bytes.length - size) {
      bytes = Arrays.copyOf(bytes, Math.max(size + length, 2 * bytes.length));
    }
  }

  /** Adds one command exactly as a client sent it. */
  public Batch addEncoded(ByteBuf buffer, int offset, int length) {
    makeRoom(length);
    buffer.getBytes(offset, bytes, size, length);
    size += length;
    count++;
    return this;
  }

  public Batch addAll(Batch other) {
    makeRoom(other.size);
    System.arraycopy(other.bytes, 0, bytes, size, other.size);
    size += other.size;
    count += other.count;
    return this;
  }

  public boolean isSameAs(@Nullable Batch other) {
    return other != null && Arrays.equals(bytes, 0, size, other.bytes, 0, other.size);
  }

  public int count() {
    return count;
  }

  public int sizeInBytes() {
    return size;
  }

  public void writeTo(ByteBuf out) {
    out.writeBytes(bytes, 0, size);
  }

  public byte[] toBytes() {
    return Arrays.copyOf(bytes, size);
  }
}
