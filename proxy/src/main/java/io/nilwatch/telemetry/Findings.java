package io.nilwatch.telemetry;

import io.nilwatch.command.Key;
import io.nilwatch.command.KeyPattern;
import io.nilwatch.redaction.KeyText;
import io.nilwatch.rules.Finding;
import io.nilwatch.rules.Rule;
import io.nilwatch.rules.Severity;
import io.nilwatch.telemetry.FindingRecord.RaceRecord;
import io.nilwatch.telemetry.FindingRecord.StepRecord;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Findings grouped by rule, key pattern and line. Written by the telemetry thread, read by any. */
final class Findings {
  static final int MAX_GROUPS = 256;

  private static final String NO_KEY = "(no key)";

  private record Group(Rule rule, String pattern, @Nullable String line) {}

  private static final class Sightings {
    @Nullable FindingRecord record;

    /** As the rules see it, unredacted; null if the group holds more than one. */
    @Nullable Key pattern;
  }

  private final Map<String, FindingRecord> othersByRule = new HashMap<>();
  private DecayingTopK<Group, Sightings> groups = noGroups();
  private final KeyText keyText;

  Findings(KeyText keyText) {
    this.keyText = keyText;
  }

  private DecayingTopK<Group, Sightings> noGroups() {
    return new DecayingTopK<>(MAX_GROUPS, group -> new Sightings(), this::onEvicted);
  }

  synchronized void clear() {
    groups = noGroups();
    othersByRule.clear();
  }

  /** Returns the group's record with this sighting counted. */
  synchronized FindingRecord add(Finding finding) {
    Key key = finding.key();
    String pattern = key == null ? NO_KEY : keyText.pattern(key);
    String now = Text.ofNanoTime(System.nanoTime());
    List<StepRecord> steps = StepRecord.of(finding.example(), keyText);
    Finding.Race race = finding.race();
    FindingRecord sighting =
        new FindingRecord(
            finding.rule().id(),
            finding.refused() ? finding.rule().refusal() : finding.rule().problem(),
            pattern,
            1,
            1,
            finding.refused() ? 1 : 0,
            finding.isPossible(),
            finding.isPossible() ? "possible" : "observed",
            Severity.of(finding.rule().id(), finding.isPossible()),
            finding.innocentReading(),
            steps.stream().map(StepRecord::command).toList(),
            finding.fix(),
            null,
            ClientRecord.of(finding.client()),
            now,
            now,
            SiteText.of(finding.site()),
            steps,
            race == null
                ? null
                : new RaceRecord(
                    StepRecord.of(race.read(), keyText),
                    StepRecord.of(race.rival(), keyText),
                    StepRecord.of(race.write(), keyText)));
    Sightings group =
        groups.hit(new Group(finding.rule(), pattern, SiteText.lineOf(sighting.site())));
    if (group == null) {
      return addToOthers(sighting);
    }
    FindingRecord before = group.record;
    Key ofRules = key == null ? null : KeyPattern.of(key);
    group.pattern = before == null || Objects.equals(group.pattern, ofRules) ? ofRules : null;
    FindingRecord record = before == null ? sighting : before.followedBy(sighting);
    group.record = record;
    return record;
  }

  /** A check goes by these records, so a group that loses its place must not lose its sightings. */
  private void onEvicted(Sightings group) {
    if (group.record != null) {
      addToOthers(group.record);
    }
  }

  private FindingRecord addToOthers(FindingRecord record) {
    return othersByRule.merge(
        record.rule(), record.under(ConflictMetrics.OTHER), FindingRecord::plus);
  }

  /** Drops a group, unless one of its sightings was certain or was of another pattern. */
  synchronized void withdraw(Rule rule, Key key) {
    Key ofRules = KeyPattern.of(key);
    for (Sightings group : groups.values()) {
      FindingRecord record = group.record;
      if (record != null
          && record.possible()
          && record.rule().equals(rule.id())
          && ofRules.equals(group.pattern)) {
        group.record = null;
      }
    }
  }

  synchronized List<FindingRecord> mostFrequent(int limit) {
    return Stream.concat(
            groups.values().stream().map(group -> group.record).filter(Objects::nonNull),
            othersByRule.values().stream())
        .sorted(Comparator.comparingLong(FindingRecord::count).reversed())
        .limit(limit)
        .toList();
  }

  synchronized void fade() {
    groups.halve();
  }
}
