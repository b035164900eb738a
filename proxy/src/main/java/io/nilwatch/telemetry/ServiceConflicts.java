package io.nilwatch.telemetry;

import static java.util.Comparator.comparingLong;
import static java.util.Objects.requireNonNullElse;

import io.nilwatch.telemetry.Summary.Contention;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Counts conflicts by losing service, writing service and key pattern. Not thread-safe. */
final class ServiceConflicts {
  static final int MAX_GROUPS = 128;

  private record Group(ServicePair services, String keyPattern) {}

  private static final class Count {
    final Group group;
    long conflicts;

    Count(Group group) {
      this.group = group;
    }
  }

  /** What has no place of its own, by loser, so that the counts still add up. */
  private final Map<String, Count> others = new HashMap<>();

  private final DecayingTopK<Group, Count> groups =
      new DecayingTopK<>(
          MAX_GROUPS, Count::new, gone -> othersOf(gone.group).conflicts += gone.conflicts);

  void count(ConflictRecord record) {
    String pattern = requireNonNullElse(record.keyPattern(), ConflictMetrics.UNKNOWN_KEY);
    Group group = new Group(ServicePair.of(record), pattern);
    Count count = groups.hit(group);
    (count == null ? othersOf(group) : count).conflicts++;
  }

  void fade() {
    groups.halve();
  }

  List<Contention> mostFrequent() {
    return Stream.concat(groups.values().stream(), others.values().stream())
        .map(
            count ->
                new Contention(
                    count.group.services.loser(),
                    count.group.services.writer(),
                    count.group.keyPattern,
                    count.conflicts))
        .sorted(comparingLong(Contention::conflicts).reversed())
        .toList();
  }

  private Count othersOf(Group group) {
    String other = ConflictMetrics.OTHER;
    return others.computeIfAbsent(
        group.services.loser(),
        loser -> new Count(new Group(new ServicePair(loser, other), other)));
  }
}
