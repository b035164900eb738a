package io.nilwatch.app;

import io.nilwatch.rules.Rule;
import io.nilwatch.rules.Severity;
import io.nilwatch.telemetry.FindingRecord;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** The findings that fail a check. A rule that is named fails it whatever its {@link Severity}. */
final class FailOn {
  private static final String MISTAKES = "mistakes";
  private static final String ALL = "all";
  private static final String NONE = "none";
  private static final List<String> CHOICES =
      Stream.concat(Stream.of(MISTAKES, ALL, NONE), Stream.of(Rule.values()).map(Rule::id))
          .toList();

  private final Set<String> chosen = new HashSet<>();

  FailOn(List<String> values, RawSettings raw) {
    for (String text : values) {
      Value value = new Value(text, Value.Source.FLAG, "--fail-on");
      String word = Parse.oneOf(value, CHOICES);
      if (word.equals(NONE) && values.size() > 1) {
        throw value.refuse("give none on its own");
      }
      if (raw.all(Setting.IGNORE).stream().map(Value::text).anyMatch(word::equalsIgnoreCase)) {
        throw value.refuse(word + " is ignored, so it could never fail the check");
      }
      chosen.add(word);
    }
    if (values.isEmpty()) {
      chosen.add(MISTAKES);
    }
  }

  boolean isNothing() {
    return chosen.contains(NONE);
  }

  boolean covers(FindingRecord finding) {
    return chosen.contains(ALL)
        || chosen.contains(finding.rule())
        || (chosen.contains(MISTAKES) && finding.severity() == Severity.MISTAKE);
  }
}
