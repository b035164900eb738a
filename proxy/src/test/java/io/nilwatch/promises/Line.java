package io.nilwatch.promises;

import static java.util.stream.Collectors.joining;

import io.nilwatch.kit.RawClient;
import java.util.List;

/** One command with the bytes that carry it, or a pause between two commands. */
record Line(List<String> words, String bytes, int pauseMillis) {
  private static final int LONGEST_SHOWN = 120;

  static Line of(String... words) {
    return new Line(List.of(words), RawClient.encode(words), 0);
  }

  /** From words with one space between them. */
  static Line parse(String command) {
    return of(command.split(" "));
  }

  /** Bytes that are no command, such as a blank line. */
  static Line raw(String bytes) {
    return new Line(List.of(), bytes, 0);
  }

  static Line pause(int millis) {
    return new Line(List.of(), "", millis);
  }

  Line inline(String ending) {
    return new Line(words, words.stream().map(Line::quoted).collect(joining(" ")) + ending, 0);
  }

  boolean is(String name) {
    return !words.isEmpty() && words.get(0).equalsIgnoreCase(name);
  }

  /** With an argument, {@code MULTI} and its like are only mistakes. */
  boolean isBare(String name) {
    return is(name) && words.size() == 1;
  }

  /** As redis-cli takes it. What it cannot send is a remark in brackets. */
  @Override
  public String toString() {
    if (words.isEmpty()) {
      return pauseMillis > 0 ? "(wait " + pauseMillis + " ms)" : "(bytes " + quoted(bytes) + ")";
    }
    return "    " + words.stream().map(Line::shown).collect(joining(" "));
  }

  static String shown(String text) {
    return text.length() <= LONGEST_SHOWN
        ? quoted(text)
        : quoted(text.substring(0, LONGEST_SHOWN) + "...(" + text.length() + " bytes)");
  }

  private static String quoted(String word) {
    if (word.matches("[\\w:.*-]+")) {
      return word;
    }
    StringBuilder quoted = new StringBuilder("\"");
    for (char c : word.toCharArray()) {
      switch (c) {
        case '\r' -> quoted.append("\\r");
        case '\n' -> quoted.append("\\n");
        case '"', '\\' -> quoted.append('\\').append(c);
        default -> quoted.append(c < ' ' || c > '~' ? "\\x%02x".formatted((int) c) : c);
      }
    }
    return quoted.append('"').toString();
  }
}
