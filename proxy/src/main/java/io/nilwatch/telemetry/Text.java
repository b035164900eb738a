package io.nilwatch.telemetry;

import io.nilwatch.command.Key;
import io.nilwatch.redaction.KeyText;
import io.nilwatch.session.BriefCommand;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Spellings that records, metrics, spans and the log share. */
public final class Text {
  /** For times as records spell them. Their last letter would sort after a fraction's point. */
  static final Comparator<String> BY_TIME =
      Comparator.comparing(time -> time.substring(0, time.length() - 1));

  private static final int MAX_KEYS = 128;
  private static final int MAX_CHARS = 2048;

  private static final int MAX_STEP_CHARS = 400;

  private static final Map<Enum<?>, String> LOWER_CASE = new ConcurrentHashMap<>();

  private record Stamp(long epochMillis, String text) {}

  /** A storm has many events in each millisecond, and formatting is slow. */
  private static volatile Stamp latest = new Stamp(0, Instant.EPOCH.toString());

  private Text() {}

  static String of(Enum<?> constant) {
    return LOWER_CASE.computeIfAbsent(constant, any -> any.name().toLowerCase(Locale.ROOT));
  }

  public static String count(long number, String noun) {
    return String.format(Locale.ROOT, "%,d %s%s", number, noun, number == 1 ? "" : "s");
  }

  static @Nullable String ofClient(@Nullable String text) {
    return text == null ? null : KeyText.printable(text);
  }

  /** As many of the keys as a record has room for. */
  static List<String> ofKeys(List<Key> keys, KeyText keyText) {
    List<String> shown = new ArrayList<>();
    int chars = 0;
    for (int i = 0; i < Math.min(keys.size(), MAX_KEYS) && chars < MAX_CHARS; i++) {
      shown.add(keyText.show(keys.get(i)));
      chars += shown.get(i).length();
    }
    return List.copyOf(shown);
  }

  /** As many of the commands as a record has room for, with each key in the given spelling. */
  static List<String> ofSteps(List<BriefCommand> steps, Function<Key, String> spelling) {
    List<String> shown = new ArrayList<>();
    int chars = 0;
    for (BriefCommand step : steps) {
      if (chars >= MAX_STEP_CHARS) {
        shown.add("...");
        break;
      }
      Key key = step.key();
      String text =
          KeyText.printable(step.command())
              + (key == null ? "" : " " + spelling.apply(key))
              + (step.moreKeys() ? " ..." : "");
      shown.add(text);
      chars += text.length();
    }
    return List.copyOf(shown);
  }

  /** Commands and key patterns without repeats, so that transactions of one kind read the same. */
  static String ofTransaction(List<BriefCommand> steps, KeyText keyText) {
    return String.join("; ", new LinkedHashSet<>(ofSteps(steps, keyText::pattern)));
  }

  /** Quotes text that is already escaped, so that it cannot pose as another field of a log line. */
  static String quoted(String escaped) {
    return '"' + escaped.replace("\"", "\\x22") + '"';
  }

  /** One word of a POSIX shell. */
  static String forShell(String text) {
    return "'" + text.replace("'", "'\\''") + "'";
  }

  static String laterOf(String time, String other) {
    return time.equals(other) || BY_TIME.compare(time, other) > 0 ? time : other;
  }

  static String ofNanoTime(long nanoTime) {
    return ofMillis(Instant.now().plusNanos(nanoTime - System.nanoTime()).toEpochMilli());
  }

  static String ofMillis(long millis) {
    Stamp stamp = latest;
    if (stamp.epochMillis != millis) {
      stamp = new Stamp(millis, Instant.ofEpochMilli(millis).toString());
      latest = stamp;
    }
    return stamp.text;
  }
}
