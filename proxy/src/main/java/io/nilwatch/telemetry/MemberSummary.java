package io.nilwatch.telemetry;

import io.nilwatch.telemetry.Summary.HotSpot;
import io.nilwatch.telemetry.Summary.Interval;
import io.nilwatch.telemetry.Summary.Range;
import java.util.List;

/**
 * What one sidecar adds to the fleet's summary.
 *
 * @param summary with only the running interval as its history
 * @param guarded the history in short, oldest first
 * @param conflicts likewise
 */
public record MemberSummary(Summary summary, List<Long> guarded, List<Long> conflicts) {
  static MemberSummary of(Summary whole) {
    List<Interval> history = whole.history();
    return new MemberSummary(
        cut(whole, Integer.MAX_VALUE),
        history.stream().map(Interval::guarded).toList(),
        history.stream().map(Interval::conflicts).toList());
  }

  /** Trimming to so many entries leaves it whole. */
  public int longestList() {
    return Math.max(
        Math.max(summary.findings().size(), summary.contention().size()), HotSpots.SENT_TO_FLEET);
  }

  /**
   * With at most so many entries in each list, more where they are short and fewer where long.
   * Totals and history stay whole.
   */
  public MemberSummary trimmedTo(int entries) {
    return new MemberSummary(cut(summary, entries), guarded, conflicts);
  }

  private static Summary cut(Summary whole, int entries) {
    int spots = Math.min(entries, HotSpots.SENT_TO_FLEET);
    Range range = whole.range();
    boolean exact =
        range.exact() && Math.max(whole.hotKeys().size(), whole.hotPatterns().size()) <= spots;
    List<Interval> history = whole.history();
    return new Summary(
        whole.since(),
        whole.time(),
        whole.process(),
        whole.totals(),
        new Range(range.since(), range.completeSince(), range.totals(), exact),
        whole.intervalSeconds(),
        history.subList(history.size() - 1, history.size()),
        cut(whole.hotKeys(), spots),
        cut(whole.hotPatterns(), spots),
        first(whole.contention(), 4L * entries),
        first(whole.advice(), entries),
        first(whole.healed(), entries),
        first(whole.findings(), entries),
        whole.turns().trimmedTo(entries));
  }

  private static List<HotSpot> cut(List<HotSpot> spots, int entries) {
    return first(spots, entries).stream()
        .map(spot -> spot.with(spot.conflicts(), first(spot.culprits(), entries), spot.lastSeen()))
        .toList();
  }

  private static <T> List<T> first(List<T> all, long entries) {
    return all.stream().limit(entries).toList();
  }
}
