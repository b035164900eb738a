package io.nilwatch.telemetry;

import io.nilwatch.attribution.Advice;
import io.nilwatch.command.Glob;
import io.nilwatch.command.Key;
import io.nilwatch.command.KeyPattern;
import io.nilwatch.command.KeyText;
import java.util.List;
import java.util.regex.Pattern;

/**
 * A window that may have been leaked, cut down to what advice on it needs.
 *
 * @param patterns those of its keys, unredacted, to look their usage up by
 * @param globs what a flag would say, redacted
 * @param declarable whether the globs are few, cover every key and are fit to paste
 */
record Suspect(
    String keyPattern,
    List<Key> patterns,
    List<String> globs,
    boolean declarable,
    boolean lingered,
    ClientRecord client,
    List<String> lastCommands,
    String fix) {
  private static final int MAX_PATTERNS = 8;

  /** Without a letter or digit of its own, a glob would declare nearly every key. */
  private static final Pattern NARROW = Pattern.compile("(?=.*[\\p{L}\\p{N}])[^?\\[\\\\]+");

  static Suspect of(Advice advice, KeyText keyText) {
    List<Key> keys = advice.keys();
    List<Key> patterns =
        keys.stream().map(KeyPattern::of).distinct().limit(MAX_PATTERNS + 1).toList();
    List<String> globs =
        keys.stream().map(keyText::pattern).distinct().limit(MAX_PATTERNS + 1).toList();
    boolean declarable =
        Math.max(patterns.size(), globs.size()) <= MAX_PATTERNS
            && globs.stream().allMatch(Suspect::isNarrow)
            && covers(globs, keys);
    ClientRecord client = ClientRecord.of(advice.owner().client());
    List<String> commands = Text.ofSteps(advice.owner().commands(), keyText::show);
    String fix =
        ("If client %s leaked its WATCH on %s, add the missing UNWATCH%s. That watch aborted [%s],"
                + " which names none of its keys; a guard on a lock key looks the same.")
            .formatted(
                client.logText(),
                globs.get(0),
                commands.isEmpty() ? "" : " after [" + String.join("; ", commands) + "]",
                Text.ofTransaction(advice.transaction(), keyText));
    return new Suspect(
        globs.get(0), patterns, globs, declarable, advice.lingered(), client, commands, fix);
  }

  static boolean isNarrow(String glob) {
    return NARROW.matcher(glob).matches();
  }

  private static boolean covers(List<String> globs, List<Key> keys) {
    List<Glob> compiled = globs.stream().map(Glob::new).toList();
    return keys.stream().allMatch(key -> Glob.anyMatches(compiled, key));
  }
}
