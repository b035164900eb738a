package io.nilwatch.lab.score;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;

/** A fleet's graded records, in rows. */
final class FleetTally {
  private final Map<String, List<FleetStage.Outcome>> rows = new TreeMap<>();

  void add(String row, FleetStage.Outcome outcome) {
    rows.computeIfAbsent(row, absent -> new ArrayList<>()).add(outcome);
  }

  /** The outcomes with such a grade, in every row that starts so. */
  List<FleetStage.Outcome> select(String row, Predicate<FleetGrade> wanted) {
    return rows.entrySet().stream()
        .filter(entry -> entry.getKey().startsWith(row))
        .flatMap(entry -> entry.getValue().stream())
        .filter(outcome -> wanted.test(FleetGrade.of(outcome.record(), outcome.truth())))
        .toList();
  }

  double percentTrue(String row) {
    return 100.0 * select(row, FleetGrade::isTrue).size() / select(row, any -> true).size();
  }

  void print(String title) {
    System.out.printf("%n%-54s%7s", title, "aborts");
    for (FleetGrade grade : FleetGrade.values()) {
      System.out.printf("%10s", grade.name().toLowerCase(Locale.ROOT));
    }
    System.out.printf("%9s%n", "true");
    rows.forEach(
        (row, outcomes) -> {
          System.out.printf("  %-52s%7d", row, outcomes.size());
          for (FleetGrade grade : FleetGrade.values()) {
            System.out.printf("%10d", select(row, grade::equals).size());
          }
          System.out.printf(Locale.ROOT, "%8.1f%%%n", percentTrue(row));
        });
  }
}
