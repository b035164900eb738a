package io.nilwatch.admin;

import io.nilwatch.admin.MemberAnswerReader.Read;
import io.nilwatch.telemetry.MemberSummary;
import io.nilwatch.telemetry.QueueRecord;
import io.nilwatch.telemetry.Summary;
import io.nilwatch.telemetry.Summary.HotSpot;
import io.nilwatch.telemetry.TurnSummary;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** The members whose loops race for a key that takes turns elsewhere, since they lack the flag. */
public record WithoutTurns(String key, int database, List<String> instances) {
  static List<WithoutTurns> among(List<Read<MemberSummary>> members) {
    return members.stream()
        .flatMap(member -> member.body().summary().turns().queues().stream())
        .map(queue -> new WithoutTurns(queue.key(), queue.database(), List.of()))
        .distinct()
        .map(queue -> queue.naming(members))
        .filter(queue -> !queue.instances.isEmpty())
        .toList();
  }

  /** One that only writes the key, or has no clients, would gain nothing from the flag. */
  private WithoutTurns naming(List<Read<MemberSummary>> members) {
    Set<String> lacking = new TreeSet<>();
    Set<String> racing = new HashSet<>();
    for (Read<MemberSummary> member : members) {
      Summary part = member.body().summary();
      List<HotSpot> lost =
          part.hotKeys().stream()
              .filter(spot -> spot.name().equals(key) && spot.database() == database)
              .toList();
      for (HotSpot spot : lost) {
        racing.add(member.instance());
        spot.culprits().forEach(culprit -> racing.addAll(culprit.instances()));
      }
      if (part.range().totals().guarded() > 0 && lacksFlag(part.turns(), lost)) {
        lacking.add(member.instance());
      }
    }
    lacking.retainAll(racing);
    return new WithoutTurns(key, database, new ArrayList<>(lacking));
  }

  /** A member gives advice only on keys that its own flag leaves out. */
  private boolean lacksFlag(TurnSummary turns, List<HotSpot> lost) {
    return !turns.enabled()
        || (turns.queues().stream().map(QueueRecord::key).noneMatch(key::equals)
            && turns.advice().stream()
                .anyMatch(
                    advice ->
                        lost.stream()
                            .anyMatch(spot -> spot.keyPattern().equals(advice.keyPattern()))));
  }
}
