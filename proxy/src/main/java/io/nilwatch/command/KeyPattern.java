package io.nilwatch.command;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Folds the ids out of a key: {@code cart:{42}:items} gives {@code cart:{*}:items}. */
public final class KeyPattern {
  private static final int MAX_LENGTH = 96;
  private static final int LONGEST_WORD = 24;

  /** The word before an id, as in {@code order17} and {@code job_9f1c}. Hex is no word. */
  private static final Pattern STEM =
      Pattern.compile("(?![a-f]*[^a-z])([a-z]{2,16}[._-])*[a-z]{2,16}([._-]|(?=[0-9]+$))");

  private KeyPattern() {}

  /**
   * A glob that matches the key. A run of segments that look like ids becomes one star, and so do a
   * hash tag's inside and whatever is past the length limit.
   */
  public static Key of(Key key) {
    StringBuilder pattern = new StringBuilder(Math.min(key.latin1().length(), MAX_LENGTH));
    return new Key(fold(key, pattern).toString());
  }

  /** The pattern's hash, with no more allocated than the builder. */
  public static int hash(Key key, StringBuilder scratch) {
    fold(key, scratch);
    int hash = 0;
    for (int i = 0; i < scratch.length(); i++) {
      hash = 31 * hash + scratch.charAt(i);
    }
    return hash;
  }

  /** The same into a builder, which is emptied first. */
  private static StringBuilder fold(Key key, StringBuilder pattern) {
    String name = key.latin1();
    pattern.setLength(0);
    int start = 0;
    while (start < name.length()) {
      if (pattern.length() >= MAX_LENGTH) {
        appendStar(pattern);
        break;
      }
      start = appendSegment(name, start, pattern);
    }
    return pattern;
  }

  private static int appendSegment(String name, int start, StringBuilder pattern) {
    char first = name.charAt(start);
    int tagEnd = first == '{' ? name.indexOf('}', start) : -1;
    if (tagEnd > start + 1) {
      pattern.append("{*}");
      return tagEnd + 1;
    }
    if (isSeparator(first)) {
      pattern.append(first);
      return start + 1;
    }
    int end = start;
    while (end < name.length() && !isSeparator(name.charAt(end))) {
      end++;
    }
    if (isWord(name, start, end)) {
      pattern.append(name, start, end);
    } else {
      if (Letters.isLower(first)) {
        Matcher stem = STEM.matcher(name).region(start, Math.min(end, start + 2 * LONGEST_WORD));
        pattern.append(name, start, stem.lookingAt() ? stem.end() : start);
      }
      appendStar(pattern);
    }
    return end;
  }

  private static void appendStar(StringBuilder pattern) {
    if (pattern.isEmpty() || pattern.charAt(pattern.length() - 1) != '*') {
      pattern.append('*');
    }
  }

  private static boolean isSeparator(char c) {
    return c == ':' || c == '/' || c == '|' || c == '#' || c == '{' || c == '}';
  }

  /**
   * Letters with {@code . _ -} between them, or a version such as {@code v2}. Text beyond ASCII is
   * a word only as the key's namespace; anywhere else it is more often somebody's name.
   */
  private static boolean isWord(String name, int start, int end) {
    if (end - start == 2 && name.charAt(start) == 'v' && Character.isDigit(name.charAt(end - 1))) {
      return true;
    }
    boolean namespace = start == 0 && end < name.length();
    int length = 0;
    for (int i = start; i < end; i++) {
      char c = name.charAt(i);
      if (c > 0x7f ? !namespace : !Letters.isLetter(c) && c != '.' && c != '_' && c != '-') {
        return false;
      }
      boolean continuesLetter = (c & 0xc0) == 0x80;
      length += continuesLetter ? 0 : 1;
    }
    return length <= LONGEST_WORD && end - start <= 4 * length;
  }
}
