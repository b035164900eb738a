package io.nilwatch.micro;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.List;
import java.util.stream.Collectors;

/** Bytes as they come off a socket: in a direct buffer. */
final class Wire {
  static final String VALUE = "x".repeat(64);

  private Wire() {}

  /** Each command is its arguments with spaces between them. */
  static ByteBuf commands(List<String> commands) {
    return bytes(
        commands.stream()
            .map(command -> array(List.of(command.split(" ", -1))))
            .collect(Collectors.joining()));
  }

  static String array(List<String> strings) {
    return "*"
        + strings.size()
        + "\r\n"
        + strings.stream().map(Wire::bulk).collect(Collectors.joining());
  }

  static String bulk(String text) {
    return "$" + text.length() + "\r\n" + text + "\r\n";
  }

  static ByteBuf bytes(String text) {
    return Unpooled.directBuffer(text.length()).writeBytes(text.getBytes(ISO_8859_1));
  }
}
