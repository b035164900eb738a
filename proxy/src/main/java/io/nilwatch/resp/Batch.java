package io.nilwatch.resp;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Commands that the proxy sends in one write. Arguments hold one char per byte. */
public final class Batch {
  private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
  private int count;

  public static Batch of(String... arguments) {
    return new Batch().add(arguments);
  }

  public Batch add(String... arguments) {
    return add(List.of(arguments));
  }

  public Batch add(List<String> arguments) {
    StringBuilder command = new StringBuilder().append('*').append(arguments.size()).append("\r\n");
    for (String argument : arguments) {
      command.append('$').append(argument.length()).append("\r\n").append(argument).append("\r\n");
    }
    bytes.writeBytes(command.toString().getBytes(ISO_8859_1));
    count++;
    return this;
  }

  /** Adds one command exactly as a client sent it. */
  public Batch addEncoded(ByteBuf buffer, int offset, int length) {
    bytes.writeBytes(ByteBufUtil.getBytes(buffer, offset, length));
    count++;
    return this;
  }

  public Batch addAll(Batch other) {
    bytes.writeBytes(other.toBytes());
    count += other.count;
    return this;
  }

  public boolean isSameAs(@Nullable Batch other) {
    return other != null && Arrays.equals(toBytes(), other.toBytes());
  }

  public int count() {
    return count;
  }

  public int sizeInBytes() {
    return bytes.size();
  }

  public byte[] toBytes() {
    return bytes.toByteArray();
  }
}
