package io.nilwatch.app;

import io.nilwatch.telemetry.FindingRecord;
import io.nilwatch.telemetry.Severity;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** The findings that fail a check. A rule that is named fails it whatever its {@link Severity}. */
final class FailOn {
  private static final String MISTAKES = "mistakes";
  private static final String ALL = "all";
  private static final String NONE = "none";

  private final Set<String> chosen = new HashSet<>();

  FailOn(List<Value> values, RawSettings raw) {
    for (Value value : values) {
      String word = value.text().toLowerCase(Locale.ROOT);
      if (word.equals(NONE) && values.size() > 1) {
        throw value.refuse("give none on its own");
      }
      if (!List.of(MISTAKES, ALL, NONE).contains(word)) {
        word = Parse.rule(value).id();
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
