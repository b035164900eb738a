package io.nilwatch.telemetry;

import static java.util.stream.Collectors.joining;

import io.nilwatch.blame.Advice;
import io.nilwatch.command.Glob;
import io.nilwatch.command.Key;
import io.nilwatch.command.KeyText;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What to do about a window that aborted a transaction naming none of its keys.
 *
 * @param flag ready to paste into a shell; null when none is advised
 */
public record AdviceRecord(
    String keyPattern, Advice.Usage usage, @Nullable String flag, String text) {
  private static final int MAX_PATTERNS = 8;

  static AdviceRecord of(Advice advice, KeyText keyText) {
    String pattern = keyText.pattern(advice.keys().get(0));
    Advice.Usage usage = advice.usage();
    String flag =
        switch (advice.remedy()) {
          case HEAL -> flag("--heal", advice.keys(), keyText);
          case HEAL_AT_ONCE -> flag("--heal-at-once", advice.keys(), keyText);
          case NONE_USED_AS_GUARD, NONE_WATCHED_TWICE -> null;
        };
    String text =
        ("A watch on %s aborted a transaction that names none of its keys: a leaked WATCH, or a"
                + " guard on a lock key. Of earlier transactions under such a watch, %s named the"
                + " key, %s left it alone and %s watched it twice. %s")
            .formatted(
                pattern,
                usage.named(),
                usage.guardOnly(),
                usage.watchedTwice(),
                flag == null ? whyNoFlag(advice.remedy()) : offer(flag, advice.keys(), keyText));
    return new AdviceRecord(pattern, usage, flag, text);
  }

  /** Null unless a few printable globs cover every key, since a partial cover heals nothing. */
  private static @Nullable String flag(String name, List<Key> keys, KeyText keyText) {
    List<String> patterns = keys.stream().map(key -> glob(key, keyText)).distinct().toList();
    if (patterns.size() > MAX_PATTERNS
        || patterns.contains("*")
        || !keys.stream().allMatch(key -> new Glob(glob(key, keyText)).matches(key))) {
      return null;
    }
    return patterns.stream()
        .map(pattern -> name + " '" + pattern.replace("'", "'\\''") + "'")
        .collect(joining(" "));
  }

  /** A lone star would declare every key a leftover, so a plain key then stands for itself. */
  private static String glob(Key key, KeyText keyText) {
    String pattern = keyText.pattern(key);
    String shown = keyText.show(key);
    return pattern.equals("*") && shown.matches("[^*?\\[\\\\]+") ? shown : pattern;
  }

  private static String offer(String flag, List<Key> keys, KeyText keyText) {
    boolean wide =
        keys.stream().anyMatch(key -> keyText.isSecret(key) || glob(key, keyText).startsWith("*"));
    return (wide ? "The pattern is wide, so check which other keys it matches. " : "")
        + "If it is a leak, add the missing UNWATCH, or start nilwatch with "
        + flag;
  }

  private static String whyNoFlag(Advice.Remedy remedy) {
    return switch (remedy) {
      case NONE_USED_AS_GUARD ->
          "No flag is advised: such keys mostly guard transactions that leave them alone, and"
              + " healing would drop that guard.";
      case NONE_WATCHED_TWICE ->
          "No flag is advised: such keys are often watched twice in one attempt, and healing would"
              + " drop the first watch.";
      case HEAL, HEAL_AT_ONCE ->
          "No flag is advised: no short list of patterns covers just such keys.";
    };
  }
}
