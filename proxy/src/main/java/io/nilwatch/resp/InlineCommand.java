package io.nilwatch.resp;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/** Splits a line into arguments as the server does, with quotes and escapes. */
final class InlineCommand {
  private final String line;
  private final StringBuilder argument = new StringBuilder();
  private int at;

  private InlineCommand(String line) {
    this.line = line;
  }

  /** False if the server would not accept the line. */
  static boolean feed(ByteBuf in, int from, int newline, ArgumentSink sink) {
    String line = in.toString(from, newline - from, ISO_8859_1);
    List<String> arguments = new ArrayList<>();
    // The server stops looking for the line's end at a NUL.
    if (line.indexOf(0) >= 0 || !new InlineCommand(line).splitInto(arguments)) {
      return false;
    }
    sink.begin(arguments.size());
    for (int i = 0; i < arguments.size(); i++) {
      byte[] bytes = arguments.get(i).getBytes(ISO_8859_1);
      if (bytes.length <= ArgumentSink.MAX_ARGUMENT && sink.wants(i, bytes.length)) {
        sink.take(i, Unpooled.wrappedBuffer(bytes), 0, bytes.length);
      }
    }
    return true;
  }

  private boolean splitInto(List<String> arguments) {
    while (true) {
      while (at < line.length() && isSpace(line.charAt(at))) {
        at++;
      }
      if (at == line.length()) {
        return true;
      }
      argument.setLength(0);
      if (!readArgument()) {
        return false;
      }
      arguments.add(argument.toString());
    }
  }

  private boolean readArgument() {
    while (at < line.length()) {
      char c = line.charAt(at++);
      if (c == '"' || c == '\'') {
        return readQuoted(c);
      }
      if (c == ' ' || c == '\t' || c == '\r') {
        break;
      }
      argument.append(c);
    }
    return true;
  }

  private boolean readQuoted(char quote) {
    while (at < line.length()) {
      char c = line.charAt(at++);
      if (c == quote) {
        return at == line.length() || isSpace(line.charAt(at));
      }
      boolean escapes =
          c == '\\' && at < line.length() && (quote == '"' || line.charAt(at) == '\'');
      argument.append(escapes ? readEscape() : c);
    }
    return false;
  }

  private char readEscape() {
    char c = line.charAt(at++);
    if (c == 'x'
        && at + 1 < line.length()
        && HexFormat.isHexDigit(line.charAt(at))
        && HexFormat.isHexDigit(line.charAt(at + 1))) {
      at += 2;
      return (char) HexFormat.fromHexDigits(line, at - 2, at);
    }
    return switch (c) {
      case 'n' -> '\n';
      case 'r' -> '\r';
      case 't' -> '\t';
      case 'b' -> '\b';
      case 'a' -> (char) 7;
      default -> c;
    };
  }

  private static boolean isSpace(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
  }
}
