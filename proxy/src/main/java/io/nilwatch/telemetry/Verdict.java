package io.nilwatch.telemetry;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.joining;

import com.google.gson.annotations.SerializedName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Whether anything needs doing, and what. The page and the report both lead with it. Conflicts
 * alone are no concern, however many: a loop that retries and commits has lost nothing.
 *
 * @param concerns the most urgent first
 */
public record Verdict(Level level, String headline, List<Concern> concerns) {
  /** Most urgent first. */
  public enum Level {
    @SerializedName("act")
    ACT,
    /** Correct code can look the same, or it was not seen in the range. */
    @SerializedName("check")
    CHECK,
    @SerializedName("fine")
    FINE
  }

  /**
   * One kind of trouble.
   *
   * @param title a few words, for the headline
   * @param finding the name of the finding that it tells of: its rule, key pattern and any line
   * @param traceId the trace of an example
   */
  public record Concern(
      String kind,
      Level level,
      String title,
      String what,
      String todo,
      @Nullable String finding,
      @Nullable String traceId) {}

  /**
   * It covers the whole run, so that a short range hides nothing.
   *
   * @param afresh whether to leave out what ended before the range, as when a fix is checked
   */
  public static Verdict of(Summary summary, boolean afresh) {
    List<Concern> concerns =
        new Concerns(summary, afresh).all().sorted(comparing(Concern::level)).toList();
    if (concerns.isEmpty()) {
      return new Verdict(Level.FINE, "Nothing needs fixing", concerns);
    }
    Level level = concerns.get(0).level();
    String titles =
        concerns.stream()
            .filter(one -> one.level() == level)
            .map(Concern::title)
            .collect(joining(", "));
    String opening = level == Level.ACT ? "Needs action: " : "Worth a look: ";
    return new Verdict(level, opening + titles, concerns);
  }
}
