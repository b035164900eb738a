package io.nilwatch.command;

import java.util.List;

/** A pattern in the syntax of Redis's {@code KEYS}: {@code * ? [a-z] [^a] \x}, matched on bytes. */
public final class Glob {
  private final String source;
  private final String pattern;

  public Glob(String source) {
    this.source = source;
    this.pattern = Key.utf8(source).latin1();
  }

  public static boolean anyMatches(List<Glob> globs, Key key) {
    for (Glob glob : globs) {
      if (glob.matches(key)) {
        return true;
      }
    }
    return false;
  }

  /** Backtracks to the last star only, so the cost is at most pattern length times key length. */
  public boolean matches(Key key) {
    String name = key.latin1();
    int at = 0;
    int afterStar = -1;
    int starEnd = 0;
    int i = 0;
    while (i < name.length()) {
      if (at < pattern.length() && pattern.charAt(at) == '*') {
        afterStar = ++at;
        starEnd = i;
        continue;
      }
      int next = at < pattern.length() ? matchOne(at, name.charAt(i)) : -1;
      if (next >= 0) {
        at = next;
        i++;
      } else if (afterStar >= 0) {
        at = afterStar;
        i = ++starEnd;
      } else {
        return false;
      }
    }
    while (at < pattern.length() && pattern.charAt(at) == '*') {
      at++;
    }
    return at == pattern.length();
  }

  /** The position after the element at {@code at} if it matches {@code c}, otherwise -1. */
  private int matchOne(int at, char c) {
    char element = pattern.charAt(at);
    if (element == '[') {
      return matchClass(at + 1, c);
    }
    if (element == '\\' && at + 1 < pattern.length()) {
      return pattern.charAt(at + 1) == c ? at + 2 : -1;
    }
    return element == '?' || element == c ? at + 1 : -1;
  }

  private int matchClass(int start, char c) {
    boolean negated = start < pattern.length() && pattern.charAt(start) == '^';
    int at = negated ? start + 1 : start;
    boolean found = false;
    while (at < pattern.length() && pattern.charAt(at) != ']') {
      char first = pattern.charAt(at);
      if (first == '\\' && at + 1 < pattern.length()) {
        found |= pattern.charAt(at + 1) == c;
        at += 2;
      } else if (at + 2 < pattern.length() && pattern.charAt(at + 1) == '-') {
        char last = pattern.charAt(at + 2);
        found |= c >= Math.min(first, last) && c <= Math.max(first, last);
        at += 3;
      } else {
        found |= first == c;
        at++;
      }
    }
    return found != negated ? Math.min(at + 1, pattern.length()) : -1;
  }

  @Override
  public String toString() {
    return source;
  }
}
