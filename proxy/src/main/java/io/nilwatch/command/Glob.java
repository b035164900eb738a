package io.nilwatch.command;

import java.util.List;

/**
 * A pattern in the syntax of Redis's {@code KEYS}: {@code * ? [a-z] [^a] \x}, matched on bytes. It
 * never backtracks, but follows every way to match at once, with a bit for each place in the
 * pattern. So a byte of the key costs one step for each 64 bytes of the pattern.
 */
public final class Glob {
  private static final int BYTES = 256;

  private final String source;
  private final int words;

  /** For each byte in turn, the places that it leads to from the place before. */
  private final long[] steps;

  /** The places that a star follows, which any byte leaves in reach. */
  private final long[] stars;

  private final int end;

  public Glob(String source) {
    this.source = source;
    String pattern = Key.utf8(source).latin1();
    words = pattern.length() / Long.SIZE + 1;
    steps = new long[BYTES * words];
    stars = new long[words];
    int place = 0;
    int at = 0;
    while (at < pattern.length()) {
      char element = pattern.charAt(at++);
      if (element == '*') {
        stars[place / Long.SIZE] |= 1L << place;
      } else if (element == '?') {
        allow(++place, 0, BYTES - 1);
      } else if (element == '[') {
        at = allowClass(++place, pattern, at);
      } else {
        char literal = element == '\\' && at < pattern.length() ? pattern.charAt(at++) : element;
        allow(++place, literal, literal);
      }
    }
    end = place;
  }

  public static boolean anyMatches(List<Glob> globs, Key key) {
    for (Glob glob : globs) {
      if (glob.matches(key)) {
        return true;
      }
    }
    return false;
  }

  public boolean matches(Key key) {
    String name = key.latin1();
    long[] reached = new long[words];
    reached[0] = 1;
    long any = 1;
    for (int i = 0; i < name.length() && any != 0; i++) {
      int step = name.charAt(i) * words;
      long carry = 0;
      any = 0;
      for (int word = 0; word < words; word++) {
        long before = reached[word];
        reached[word] = ((before << 1 | carry) & steps[step + word]) | (before & stars[word]);
        carry = before >>> (Long.SIZE - 1);
        any |= reached[word];
      }
    }
    return (reached[end / Long.SIZE] & 1L << end) != 0;
  }

  private void allow(int place, int first, int last) {
    for (int c = Math.min(first, last); c <= Math.max(first, last); c++) {
      steps[c * words + place / Long.SIZE] |= 1L << place;
    }
  }

  /** Returns the position after the class. */
  private int allowClass(int place, String pattern, int start) {
    boolean negated = pattern.startsWith("^", start);
    int at = negated ? start + 1 : start;
    while (at < pattern.length() && pattern.charAt(at) != ']') {
      char first = pattern.charAt(at);
      if (first == '\\' && at + 1 < pattern.length()) {
        allow(place, pattern.charAt(at + 1), pattern.charAt(at + 1));
        at += 2;
      } else if (at + 2 < pattern.length() && pattern.charAt(at + 1) == '-') {
        allow(place, first, pattern.charAt(at + 2));
        at += 3;
      } else {
        allow(place, first, first);
        at++;
      }
    }
    for (int c = 0; negated && c < BYTES; c++) {
      steps[c * words + place / Long.SIZE] ^= 1L << place;
    }
    return at + 1;
  }

  @Override
  public String toString() {
    return source;
  }
}
