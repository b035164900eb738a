package io.nilwatch.redaction;

import static io.nilwatch.command.Letters.at;
import static io.nilwatch.command.Letters.isAlphanumeric;
import static io.nilwatch.command.Letters.isDigit;
import static io.nilwatch.command.Letters.isLetter;

import io.nilwatch.command.Letters;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Finds what looks like a token, an email address or a phone number in a key. A pattern is tried
 * only where one could start and reads a bounded stretch, so the time is linear in the key's
 * length.
 */
final class SecretShapes {
  static final int NONE = Integer.MAX_VALUE;

  /** How the tokens of well-known issuers start. */
  static final String ISSUERS =
      "(?:[spr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|shpat_|ya29\\.)";

  private static final Pattern TOKEN =
      Pattern.compile(
          ISSUERS
              + "[\\w-]|eyJ[\\w-]{8}|AIza[\\w-]{20}|A[KS]IA[A-Z0-9]{16}|sk-(?:proj|ant)-"
              + "|(?i:bearer)(?: |\\+|%20)|Basic(?: |\\+|%20)[\\w+/]{8}");
  private static final String TOKEN_INITIALS = "sprwgxyeABb";

  private static final Pattern AFTER_AT =
      Pattern.compile("[\\w\\x80-\\xff.-]{1,255}?\\.[A-Za-z\\x80-\\xff]{2}");
  private static final Pattern AFTER_PLUS = Pattern.compile("\\(?\\d(?:[ ().-]{0,2}\\d){6}");
  private static final Pattern NATIONAL_NUMBER =
      Pattern.compile("\\d{3}(?:\\) ?|[ .-])\\d{3}[ .-]\\d{4}(?![0-9A-Za-z])");

  /** Hex as in a UUID or a trace's span, an object id, a ULID, and a compact timestamp. */
  private static final Pattern ORDINARY_ID =
      Pattern.compile(
          "\\p{XDigit}{1,16}|\\p{XDigit}{24}|0[0-9A-HJKMNP-TV-Z]{25}|\\d{1,8}T\\d{1,15}Z?");

  private static final Pattern UUID =
      Pattern.compile("\\p{XDigit}{8}(?:-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

  private static final int UUID_LENGTH = 36;
  private static final int OPAQUE_LENGTH = 16;
  private static final int MOSTLY_RANDOM = 13;
  private static final int FEWEST_DIFFERENT = 6;

  private SecretShapes() {}

  /** The index from which nothing of the key may be shown, or {@link #NONE}. */
  static int find(String name) {
    return Math.min(unnamedUuid(name), Math.min(firstFormat(name), firstOpaque(name)));
  }

  /**
   * Only its name tells an order's UUID from a session's. Several session stores give it none: the
   * key is the bare UUID, or that straight after the application's prefix.
   */
  private static int unnamedUuid(String name) {
    int start = name.length() - UUID_LENGTH;
    boolean named = ":/|#._-= ".indexOf(at(name, start - 1)) >= 0;
    return start >= 0 && !named && follows(UUID, name, start) ? start : NONE;
  }

  private static int firstFormat(String name) {
    int segment = 0;
    int url = NONE;
    for (int i = 0; i < name.length(); i++) {
      char c = name.charAt(i);
      if (isAlphanumeric(c)) {
        if (!isAlphanumeric(at(name, i - 1)) && startsFormat(name, i)) {
          return isDigit(c) ? segment : i;
        }
      } else if (c == '@' || name.startsWith("%40", i)) {
        // In a URL, a user and a password come before it.
        if (url != NONE || (i > segment && follows(AFTER_AT, name, c == '@' ? i + 1 : i + 3))) {
          return Math.min(segment, url);
        }
      } else if (c == '+' || name.regionMatches(true, i, "%2B", 0, 3)) {
        if (!isDigit(at(name, i - 1)) && follows(AFTER_PLUS, name, c == '+' ? i + 1 : i + 3)) {
          return segment;
        }
      } else if (":/|#{".indexOf(c) >= 0) {
        segment = i + 1;
        url = name.startsWith("://", i) ? i + 3 : c == '/' && i >= url ? NONE : url;
      }
    }
    return NONE;
  }

  private static boolean startsFormat(String name, int start) {
    char first = name.charAt(start);
    return isDigit(first)
        ? !isAlphanumeric(at(name, start + 3)) && follows(NATIONAL_NUMBER, name, start)
        : TOKEN_INITIALS.indexOf(first) >= 0 && follows(TOKEN, name, start);
  }

  private static boolean follows(Pattern pattern, String name, int start) {
    Matcher matcher = pattern.matcher(name);
    return matcher.region(start, name.length()).lookingAt();
  }

  /** Base64 is broken up by its own punctuation, so the random pieces of one run add up. */
  private static int firstOpaque(String name) {
    int runStart = 0;
    int random = 0;
    int start = 0;
    while (name.length() >= OPAQUE_LENGTH && start < name.length()) {
      int end = start;
      while (isAlphanumeric(at(name, end))) {
        end++;
      }
      if (isRandom(name, start, end)) {
        random += end - start;
      } else if (start == runStart && end - start > 2 && isLetter(name.charAt(end - 1))) {
        runStart = end + 1;
      }
      if (random >= OPAQUE_LENGTH || (random >= MOSTLY_RANDOM && end - runStart > OPAQUE_LENGTH)) {
        return runStart;
      }
      if ("-_+/".indexOf(at(name, end)) < 0) {
        runStart = end + 1;
        random = 0;
      }
      start = end + 1;
    }
    return NONE;
  }

  private static boolean isRandom(String name, int start, int end) {
    long seen = 0;
    int digits = 0;
    boolean hex = true;
    for (int i = start; i < end; i++) {
      int value = Character.digit(name.charAt(i), Character.MAX_RADIX);
      seen |= 1L << value;
      digits += value < 10 ? 1 : 0;
      hex &= value < 16;
    }
    int length = end - start;
    boolean padding = length >= OPAQUE_LENGTH && Long.bitCount(seen) < FEWEST_DIFFERENT;
    return digits < length
        && !padding
        && (hex || Letters.lookRandom(name, start, end))
        && !ORDINARY_ID.matcher(name).region(start, end).matches();
  }
}
