package io.nilwatch.telemetry;

import io.nilwatch.telemetry.Summary.HotSpot;
import io.nilwatch.telemetry.Summary.Interval;
import java.util.List;
import java.util.stream.Stream;

/**
 * What one sidecar adds to the fleet's summary.
 *
 * @param summary with only the running interval as its history
 * @param guarded the history in short, oldest first
 * @param conflicts likewise
 * @param unhealable globs of the keys for which this sidecar speaks against a heal flag
 */
public record MemberSummary(
    Summary summary, List<Long> guarded, List<Long> conflicts, List<String> unhealable) {
  static final List<String> ALL_KEYS = List.of("*");

  /** Patterns are short, and a cut list of them withholds every flag. */
  private static final int GLOBS_PER_ENTRY = 16;

  static MemberSummary of(Summary whole, List<String> unhealable) {
    List<Interval> history = whole.history();
    return new MemberSummary(
        cut(whole, Integer.MAX_VALUE),
        history.stream().map(Interval::guarded).toList(),
        history.stream().map(Interval::conflicts).toList(),
        unhealable);
  }

  /** Trimming to so many entries leaves all but the globs whole. */
  public int longestList() {
    return Math.max(
        Math.max(summary.findings().size(), summary.contention().size()), Adviser.MAX_ADVICE);
  }

  /**
   * With at most so many entries in each list, or more where they are short. Totals and history
   * stay whole.
   */
  public MemberSummary trimmedTo(int entries) {
    // Advice that is left out cannot list what a flag would let through.
    List<String> globs =
        Stream.concat(
                unhealable.stream(),
                summary.advice().stream().skip(entries).map(one -> one.latest().keyPattern()))
            .toList();
    return new MemberSummary(
        cut(summary, entries),
        guarded,
        conflicts,
        globs.size() <= (long) GLOBS_PER_ENTRY * entries ? globs : ALL_KEYS);
  }

  private static Summary cut(Summary whole, int entries) {
    List<Interval> history = whole.history();
    return new Summary(
        whole.since(),
        whole.time(),
        whole.totals(),
        whole.intervalSeconds(),
        history.subList(history.size() - 1, history.size()),
        cut(whole.hotKeys(), entries),
        cut(whole.hotPatterns(), entries),
        first(whole.contention(), 4L * entries),
        first(whole.advice(), entries),
        first(whole.healed(), entries),
        first(whole.findings(), entries),
        whole.turns().trimmedTo(entries));
  }

  private static List<HotSpot> cut(List<HotSpot> spots, int entries) {
    return first(spots, entries).stream()
        .map(
            spot ->
                new HotSpot(
                    spot.name(),
                    spot.conflicts(),
                    first(spot.culprits(), entries),
                    spot.lastSeen()))
        .toList();
  }

  private static <T> List<T> first(List<T> all, long entries) {
    return all.stream().limit(entries).toList();
  }
}
