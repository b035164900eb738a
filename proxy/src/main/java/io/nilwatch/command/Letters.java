package io.nilwatch.command;

import java.util.List;

/** Splits the ASCII of a key into words, and tells words from random letters. */
public final class Letters {
  private static final int LONGEST_WORD = 24;

  /** For each letter from a to z, those that often follow it in English. */
  private static final List<String> USUALLY_NEXT =
      List.of(
          """
          bcdfgiklmnprstuvwxy aeilorsuy acehiklortuy adegilorsuy abcdefgilmnpqrstuvwxy aefilortuy
          aeghilnorsu aeiortuy abcdefglmnoprstvxz aeou aeinsu adefilostuy abeimopsuy acdefgiknostuvy
          abcdfgiklmnoprstuvwx aehiloprstu u acdegiklmnoprstuvy acehiklmopstuwy acehilorstuy
          abcdefgilmnprst aeio aehinors aeipt aeimnps aeio\
          """
              .split("\\s+", -1));

  private Letters() {}

  /** A zero outside the text. */
  public static char at(String text, int index) {
    return index >= 0 && index < text.length() ? text.charAt(index) : 0;
  }

  static boolean isLower(char c) {
    return c >= 'a' && c <= 'z';
  }

  static boolean isUpper(char c) {
    return c >= 'A' && c <= 'Z';
  }

  public static boolean isLetter(char c) {
    return isLower(c) || isUpper(c);
  }

  public static boolean isDigit(char c) {
    return c >= '0' && c <= '9';
  }

  public static boolean isAlphanumeric(char c) {
    return isLetter(c) || isDigit(c);
  }

  public static boolean isSeparator(char c) {
    return ":/|#._-".indexOf(c) >= 0;
  }

  /**
   * Splits {@code userOTPCode} in three, and keeps {@code OTPs} whole. Whatever is no letter is a
   * word of its own.
   */
  public static int wordEnd(String text, int start) {
    int end = start;
    while (isUpper(at(text, end))) {
      end++;
    }
    if (end - start > 1 && isLower(at(text, end))) {
      boolean plural = text.charAt(end) == 's' && !isLower(at(text, end + 1));
      return plural ? end + 1 : end - 1;
    }
    while (isLower(at(text, end))) {
      end++;
    }
    return Math.max(end, start + 1);
  }

  /**
   * Of letters and digits. In random text over half of the neighbours would be odd in a word, and
   * in a name only those where two words meet.
   */
  public static boolean lookRandom(String text, int start, int end) {
    int pairs = 0;
    int odd = 0;
    int wordStart = start;
    for (int i = start + 1; i < end; i++) {
      char first = text.charAt(i - 1);
      char second = text.charAt(i);
      boolean sameWord =
          isLetter(first) && (isLower(second) || (isUpper(first) && isUpper(second)));
      wordStart = sameWord ? wordStart : i;
      if (i - wordStart == LONGEST_WORD) {
        return true;
      }
      if (!isDigit(first) || !isDigit(second)) {
        pairs++;
        odd += sameWord && isUsualPair(first, second) ? 0 : 1;
      }
    }
    return odd > 0 && 3 * odd >= pairs;
  }

  private static boolean isUsualPair(char first, char second) {
    String usual = USUALLY_NEXT.get(Character.toLowerCase(first) - 'a');
    return usual.indexOf(Character.toLowerCase(second)) >= 0;
  }
}
