package io.nilwatch.lab.score;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Locale;

/** The grades of a group of aborts: one row of the report. */
final class Tally {
  private final List<Grade> keys = new ArrayList<>();
  private final List<Grade> causes = new ArrayList<>();

  void add(ConflictRecord record, Collection<Change> truth) {
    Grade key = Grade.ofKey(record, truth);
    keys.add(key);
    if (key == Grade.RIGHT || key == Grade.PROBABLE) {
      causes.add(Grade.ofCause(record, truth));
    }
  }

  int aborts() {
    return keys.size();
  }

  int keys(Grade grade) {
    return Collections.frequency(keys, grade);
  }

  int causes(Grade grade) {
    return Collections.frequency(causes, grade);
  }

  /** Aborts whose record names a key that did change. */
  int trueKeys() {
    return causes.size();
  }

  static String heading(String title) {
    StringBuilder grades = new StringBuilder();
    for (Grade grade : Grade.values()) {
      grades.append("%9s".formatted(grade.name().toLowerCase(Locale.ROOT)));
    }
    return "%n%-46s  | %-44s | %s%n%-40s%6s  |%s |%s"
        .formatted("", "key", "cause and writer", title, "aborts", grades, grades);
  }

  String row(String label) {
    StringBuilder ofKeys = new StringBuilder();
    StringBuilder ofCauses = new StringBuilder();
    for (Grade grade : Grade.values()) {
      ofKeys.append("%9d".formatted(keys(grade)));
      ofCauses.append("%9d".formatted(causes(grade)));
    }
    return "  %-38s%6d  |%s |%s".formatted(label, aborts(), ofKeys, ofCauses);
  }
}
