package io.nilwatch.telemetry;

import io.nilwatch.command.Key;
import io.nilwatch.command.KeyText;
import io.nilwatch.rules.Finding;
import io.nilwatch.rules.Rule;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Findings grouped by rule and key pattern. Written by the telemetry thread, read by any. */
final class Findings {
  static final int MAX_GROUPS = 256;

  private static final int MAX_STEPS = 16;
  private static final int MAX_KEYS_PER_STEP = 4;
  private static final String NO_KEY = "(no key)";

  private record Group(Rule rule, String pattern) {}

  private final Leaders<Group, AtomicReference<@Nullable FindingRecord>> groups =
      new Leaders<>(MAX_GROUPS, group -> new AtomicReference<>(), record -> {});
  private final Map<Rule, AtomicReference<@Nullable FindingRecord>> others =
      new EnumMap<>(Rule.class);
  private final KeyText keyText;

  Findings(KeyText keyText) {
    this.keyText = keyText;
  }

  /** Returns the group's record with this sighting counted. */
  synchronized FindingRecord add(Finding finding) {
    Key key = finding.key();
    String pattern = key == null ? NO_KEY : keyText.pattern(key);
    AtomicReference<@Nullable FindingRecord> group = groups.hit(new Group(finding.rule(), pattern));
    if (group == null) {
      pattern = ConflictMetrics.OTHER_PATTERNS;
      group = others.computeIfAbsent(finding.rule(), rule -> new AtomicReference<>());
    }
    String now = Text.ofNanoTime(System.nanoTime());
    FindingRecord sighting =
        new FindingRecord(
            finding.rule().id(),
            finding.rule().problem(),
            pattern,
            1,
            finding.refused() ? 1 : 0,
            finding.isPossible(),
            finding.isPossible() ? "possible" : "observed",
            finding.innocentReading(),
            finding.example().stream().limit(MAX_STEPS).map(this::stepText).toList(),
            finding.fix(),
            ClientRecord.of(finding.client()),
            now,
            now);
    FindingRecord before = group.get();
    FindingRecord record = before == null ? sighting : before.plus(sighting);
    group.set(record);
    return record;
  }

  /** Drops a group, unless one of its sightings was certain. */
  synchronized void withdraw(Rule rule, Key key) {
    String pattern = keyText.pattern(key);
    for (AtomicReference<@Nullable FindingRecord> group : groups.values()) {
      FindingRecord record = group.get();
      if (record != null
          && record.possible()
          && record.rule().equals(rule.id())
          && record.keyPattern().equals(pattern)) {
        group.set(null);
      }
    }
  }

  synchronized List<FindingRecord> mostFrequent(int limit) {
    List<AtomicReference<@Nullable FindingRecord>> all = new ArrayList<>(groups.values());
    all.addAll(others.values());
    return all.stream()
        .map(AtomicReference::get)
        .filter(Objects::nonNull)
        .sorted(Comparator.comparingLong(FindingRecord::count).reversed())
        .limit(limit)
        .toList();
  }

  synchronized void fade() {
    groups.halve();
  }

  private String stepText(Finding.Step step) {
    StringBuilder text = new StringBuilder(KeyText.printable(step.command()));
    step.keys().stream().limit(MAX_KEYS_PER_STEP).forEach(k -> text.append(" " + keyText.show(k)));
    int more = step.keys().size() - MAX_KEYS_PER_STEP;
    return more > 0 ? text + " (and " + more + " more)" : text.toString();
  }
}
