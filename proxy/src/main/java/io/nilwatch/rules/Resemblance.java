package io.nilwatch.rules;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nilwatch.command.Glob;
import io.nilwatch.command.Key;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** How the name of a watched key can be a slip for that of another. */
enum Resemblance {
  /** {@code user:*} for {@code user:1}. */
  GLOB,
  /** {@code pending} for {@code site:pending}, or {@code site:site:pending} for it. */
  PREFIX,
  /** {@code site:pending} for {@code pending}, or {@code pending} for {@code sitepending}. */
  LOOSE_PREFIX;

  /** Matching a glob costs the product of the two lengths. */
  private static final int MAX_GLOB_BYTES = 256;

  /** Shorter names end other words by chance. */
  private static final int MIN_UNSEPARATED = 4;

  /** A prefix with such a word makes a key that stands guard for the one that it is named after. */
  private static final Pattern GUARD_WORD =
      Pattern.compile(
          "(?i)(?<![a-z])((red)?lock(s|ed)?|mutex|lease|guard|sem(aphore)?|watch|fence|owner"
              + "|leader|heartbeat"
              + "|v|ver(sions?)?|rev(ision)?|gen(eration)?|epoch|etag|seq)(?![a-z0-9])");

  /** A cache is filled, with no race that matters, for as long as its source stays unchanged. */
  private static final Pattern COPY_WORD = Pattern.compile("(?i)(?<![a-z])(cached?|memo)(?![a-z])");

  static @Nullable Resemblance between(Key watched, Key used) {
    String name = watched.latin1();
    String other = used.latin1();
    if (name.isEmpty() || other.isEmpty() || name.equals(other)) {
      return null;
    }
    if (other.endsWith(name)) {
      String prefix = other.substring(0, other.length() - name.length());
      boolean separated = isSeparated(prefix, name);
      if (GUARD_WORD.matcher(prefix).find() || (!separated && name.length() < MIN_UNSEPARATED)) {
        return null;
      }
      return separated && !COPY_WORD.matcher(prefix).find() ? PREFIX : LOOSE_PREFIX;
    }
    if (name.endsWith(other)) {
      String prefix = name.substring(0, name.length() - other.length());
      if (isSeparated(prefix, other) && !GUARD_WORD.matcher(prefix).find()) {
        return other.startsWith(prefix) ? PREFIX : LOOSE_PREFIX;
      }
    }
    return matchesAsGlob(watched, used) ? GLOB : null;
  }

  private static boolean isSeparated(String prefix, String rest) {
    return !Character.isLetterOrDigit(prefix.charAt(prefix.length() - 1))
        || !Character.isLetterOrDigit(rest.charAt(0));
  }

  private static boolean matchesAsGlob(Key watched, Key used) {
    String name = watched.latin1();
    return (name.indexOf('*') >= 0 || name.indexOf('?') >= 0 || name.indexOf('[') >= 0)
        && Math.max(name.length(), used.latin1().length()) <= MAX_GLOB_BYTES
        && new Glob(new String(watched.bytes(), UTF_8)).matches(used);
  }
}
