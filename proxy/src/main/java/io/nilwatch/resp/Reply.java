package io.nilwatch.resp;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/**
 * A decoded reply: to one of the proxy's own commands, or one that holds addresses.
 *
 * @param type the RESP type byte; every kind of nil is {@code _}, with RESP2's spelling as its text
 * @param text a scalar's content, one char per byte
 * @param items an aggregate's elements; a map's keys and values alternate
 */
public record Reply(char type, String text, List<Reply> items) {
  public static final Reply NIL = new Reply('_', "", List.of());
  private static final int MAX_DEPTH = 32;
  private static final Pattern TIME_PART = Pattern.compile("\\d{1,12}");

  /** The types whose first line is a length or a count. */
  private static final String SIZED = "$=!*~>%";

  public static Reply bulk(String text) {
    return new Reply('$', text, List.of());
  }

  /** Reads one whole reply, whose end a {@link ReplyScanner} has found. */
  public static Reply decode(ByteBuf in) {
    return decode(in, 0);
  }

  private static Reply decode(ByteBuf in, int depth) {
    if (depth > MAX_DEPTH) {
      throw new IllegalArgumentException("reply nested deeper than " + MAX_DEPTH);
    }
    char type = (char) in.readByte();
    long header = Canonical.header(in, in.readerIndex() - 1, in.writerIndex(), type);
    if (header != Canonical.NONE && SIZED.indexOf(type) >= 0) {
      return readSized(
          in.readerIndex(Canonical.next(header)), type, Canonical.number(header), depth);
    }
    String line = readText(in, in.bytesBefore((byte) '\r'));
    if (line.equals("-1") && (type == '$' || type == '*')) {
      return new Reply('_', type + line, List.of());
    }
    return SIZED.indexOf(type) >= 0
        ? readSized(in, type, Integer.parseInt(line), depth)
        : new Reply(type, line, List.of());
  }

  private static Reply readSized(ByteBuf in, char type, int size, int depth) {
    return switch (type) {
      case '$', '=', '!' -> new Reply(type, readText(in, size), List.of());
      case '%' -> new Reply(type, "", readItems(in, 2 * size, depth));
      default -> new Reply(type, "", readItems(in, size, depth));
    };
  }

  private static String readText(ByteBuf in, int length) {
    byte[] text = new byte[length];
    in.readBytes(text).skipBytes(2);
    return new String(text, ISO_8859_1);
  }

  private static List<Reply> readItems(ByteBuf in, int count, int depth) {
    List<Reply> items = new ArrayList<>(Math.min(count, in.readableBytes()));
    for (int i = 0; i < count; i++) {
      items.add(decode(in, depth + 1));
    }
    return items;
  }

  public static boolean anyError(List<Reply> replies) {
    return replies.stream().anyMatch(Reply::isError);
  }

  public boolean isError() {
    return type == '-' || type == '!';
  }

  public boolean isError(String prefix) {
    return isError() && text.startsWith(prefix);
  }

  /** An error's first word. The rest can quote a key or a password. */
  public String errorCode() {
    return text.split(" ", 2)[0];
  }

  public boolean isNil() {
    return type == '_';
  }

  /** For the reply to {@code TIME}. */
  public long timeInMicros(long otherwise) {
    return items.size() == 2
            && items.stream().allMatch(part -> TIME_PART.matcher(part.text).matches())
        ? TimeUnit.SECONDS.toMicros(item(0).number()) + item(1).number()
        : otherwise;
  }

  public long number() {
    return Long.parseLong(text);
  }

  /** The element at this position, or nil. */
  public Reply item(int index) {
    return index < items.size() ? items.get(index) : NIL;
  }

  /** The value under this name in a map or a flat list of pairs, or nil. */
  public Reply field(String name) {
    for (int i = 0; i + 1 < items.size(); i += 2) {
      if (items.get(i).text.equals(name)) {
        return items.get(i + 1);
      }
    }
    return NIL;
  }

  public boolean contains(String element) {
    return items.stream().anyMatch(item -> item.text.equals(element));
  }

  public String textOrEmpty() {
    return isNil() ? "" : text;
  }

  public Reply withText(String other) {
    return new Reply(type, other, items);
  }

  public Reply withItems(List<Reply> others) {
    return new Reply(type, text, others);
  }

  public Reply mapItems(UnaryOperator<Reply> change) {
    return withItems(items.stream().map(change).toList());
  }

  /** Changes the value under this name, if there is one. */
  public Reply mapField(String name, UnaryOperator<Reply> change) {
    List<Reply> changed = new ArrayList<>(items);
    for (int i = 0; i + 1 < items.size(); i += 2) {
      if (items.get(i).text.equals(name)) {
        changed.set(i + 1, change.apply(items.get(i + 1)));
      }
    }
    return withItems(changed);
  }

  public Reply withField(String name, String value) {
    return mapField(name, old -> old.withText(value));
  }

  /** The bytes that {@link #decode} reads, one char each. */
  public StringBuilder encode(StringBuilder out) {
    switch (type) {
      case '_' -> out.append(text.isEmpty() ? "_" : text);
      case '$', '=', '!' -> out.append(type).append(text.length()).append("\r\n").append(text);
      case '*', '~', '>' -> out.append(type).append(items.size());
      case '%' -> out.append(type).append(items.size() / 2);
      default -> out.append(type).append(text);
    }
    out.append("\r\n");
    items.forEach(item -> item.encode(out));
    return out;
  }
}
