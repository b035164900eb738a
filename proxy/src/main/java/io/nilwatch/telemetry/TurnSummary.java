package io.nilwatch.telemetry;

import static java.util.Comparator.comparingInt;
import static java.util.Comparator.comparingLong;

import java.util.List;
import java.util.stream.Stream;

/**
 * Turns as they stand. Its components are the fields of {@code /api/turns}.
 *
 * @param enabled whether {@code --take-turns} is given; in a fleet, to any member
 * @param queues longest first, as last sampled
 * @param advice the patterns with most conflicts among the keys that take no turns
 */
public record TurnSummary(
    boolean enabled, Counts totals, List<QueueRecord> queues, List<TurnAdvice> advice) {
  static final int MAX_QUEUES = 20;

  /**
   * Counts since the start.
   *
   * @param waits of a {@code WATCH} that found another attempt ahead of it
   * @param lost turns kept past their limit
   * @param cutOff how many sidecars now take turns apart from their fleet
   */
  public record Counts(
      long waits, long waitedMillis, long timeouts, long lost, long pauses, long cutOff) {
    Counts plus(Counts other) {
      return new Counts(
          waits + other.waits,
          waitedMillis + other.waitedMillis,
          timeouts + other.timeouts,
          lost + other.lost,
          pauses + other.pauses,
          cutOff + other.cutOff);
    }
  }

  /** This sidecar's part comes first. The advice is decided anew, from every member's counts. */
  static TurnSummary ofFleet(List<TurnSummary> parts) {
    Stream<QueueRecord> ofPeers =
        parts.stream().skip(1).flatMap(part -> part.queues.stream()).map(QueueRecord::asOfPeer);
    return new TurnSummary(
        parts.stream().anyMatch(TurnSummary::enabled),
        parts.stream().map(TurnSummary::totals).reduce(Counts::plus).orElseThrow(),
        Groups.greatest(
            Stream.concat(parts.get(0).queues.stream(), ofPeers),
            queue -> List.of(queue.key(), queue.database()),
            QueueRecord::merge,
            comparingInt(QueueRecord::waiting),
            MAX_QUEUES),
        Groups.greatest(
            parts.stream()
                .flatMap(part -> part.advice.stream())
                .map(one -> TurnAdvice.of(one.keyPattern(), one.conflicts(), one.byLoops(), true)),
            TurnAdvice::keyPattern,
            (a, b) ->
                TurnAdvice.of(
                    a.keyPattern(), a.conflicts() + b.conflicts(), a.byLoops() + b.byLoops(), true),
            comparingLong(TurnAdvice::conflicts),
            TurnAdviser.SHOWN));
  }
}
