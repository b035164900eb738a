package io.nilwatch.app;

import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Locale;
import java.util.stream.IntStream;

/** Finds the name that was probably meant. */
final class Spelling {
  private static final int TYPO_DISTANCE = 2;

  private Spelling() {}

  static boolean isTypo(String typed, String name) {
    return distance(typed, name) <= TYPO_DISTANCE;
  }

  static String nearest(String typed, Collection<String> names) {
    return Collections.min(names, Comparator.comparingInt(name -> distance(typed, name)));
  }

  /** Levenshtein's, ignoring case. */
  private static int distance(String typed, String name) {
    String from = typed.toLowerCase(Locale.ROOT);
    String to = name.toLowerCase(Locale.ROOT);
    int[] row = IntStream.rangeClosed(0, to.length()).toArray();
    for (int i = 0; i < from.length(); i++) {
      int[] next = new int[row.length];
      next[0] = i + 1;
      for (int j = 0; j < to.length(); j++) {
        int replace = row[j] + (from.charAt(i) == to.charAt(j) ? 0 : 1);
        next[j + 1] = Math.min(replace, Math.min(row[j + 1], next[j]) + 1);
      }
      row = next;
    }
    return row[to.length()];
  }
}
