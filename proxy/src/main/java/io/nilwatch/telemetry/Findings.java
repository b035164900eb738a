package io.nilwatch.telemetry;

import io.nilwatch.command.Key;
import io.nilwatch.command.KeyText;
import io.nilwatch.rules.Finding;
import io.nilwatch.rules.Rule;
import io.nilwatch.session.Client;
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
  private static final String LINGERING_FIX =
      "End the watch on every path before the connection goes back to its pool: send UNWATCH on an"
          + " early return or an exception.";
  private static final String SLOW_OWNER =
      "This is harmless if the owner was only slow and went on to its transaction, which stays"
          + " guarded.";

  private record Group(Rule rule, String pattern) {}

  private final Leaders<Group, AtomicReference<@Nullable FindingRecord>> groups =
      new Leaders<>(MAX_GROUPS, group -> new AtomicReference<>(), record -> {});
  private final Map<Rule, AtomicReference<@Nullable FindingRecord>> others =
      new EnumMap<>(Rule.class);
  private final KeyText keyText;

  Findings(KeyText keyText) {
    this.keyText = keyText;
  }

  static Finding lingering(Client client, List<Key> keys) {
    List<Finding.Step> example =
        List.of(
            new Finding.Step("WATCH", keys),
            new Finding.Step("(then no MULTI, UNWATCH or use of these keys)", List.of()));
    return new Finding(Rule.LINGERING_WATCH, keys.get(0), client, example, LINGERING_FIX, false);
  }

  /** Returns the group's record with this sighting counted. */
  synchronized FindingRecord add(Finding finding) {
    String pattern = keyText.pattern(finding.key());
    AtomicReference<@Nullable FindingRecord> group = groups.hit(new Group(finding.rule(), pattern));
    if (group == null) {
      pattern = ConflictMetrics.OTHER_PATTERNS;
      group = others.computeIfAbsent(finding.rule(), rule -> new AtomicReference<>());
    }
    FindingRecord before = group.get();
    boolean possible = finding.rule() == Rule.LINGERING_WATCH;
    String now = Text.ofNanoTime(System.nanoTime());
    FindingRecord record =
        new FindingRecord(
            finding.rule().id(),
            pattern,
            (before == null ? 0 : before.count()) + 1,
            (before == null ? 0 : before.refused()) + (finding.refused() ? 1 : 0),
            possible ? "possible" : "observed",
            possible ? SLOW_OWNER : null,
            finding.example().stream().limit(MAX_STEPS).map(this::stepText).toList(),
            finding.fix(),
            ClientRecord.of(finding.client()),
            before == null ? now : before.firstSeen(),
            now);
    group.set(record);
    return record;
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
