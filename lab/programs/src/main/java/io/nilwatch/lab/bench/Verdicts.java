package io.nilwatch.lab.bench;

import static io.nilwatch.lab.bench.Markdown.name;
import static io.nilwatch.lab.bench.Markdown.number;

import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** A line for each goal: met only if every workload that ran under it is within the limit. */
record Verdicts(Markdown markdown, List<Measured> results) {
  void print() {
    markdown.table("Targets", "Target", "At most", "Worst", "Verdict");
    for (Goal goal : Goal.values()) {
      print(goal);
    }
    String unsettled =
        names(results, measured -> measured.median(Figure.COMPILING, Route.NILWATCH) > WarmUp.DONE);
    if (!unsettled.isEmpty()) {
      markdown.out().printf("%n**The JIT was still compiling** during %s.%n", unsettled);
    }
  }

  private void print(Goal goal) {
    List<Measured> held =
        results.stream().filter(m -> m.workload().goals().contains(goal)).toList();
    String limit = number(goal.limit, 2);
    if (held.isEmpty()) {
      markdown.row(goal.label, limit, "", "not run");
      return;
    }
    Measured worst = held.stream().max(Comparator.comparingDouble(goal::valueOf)).orElseThrow();
    String missed = names(held, measured -> !(goal.valueOf(measured) <= goal.limit));
    markdown.row(
        goal.label,
        limit,
        number(goal.valueOf(worst), 2) + " in " + name(worst),
        missed.isEmpty() ? "met" : "**missed** in " + missed);
  }

  private static String names(List<Measured> results, Predicate<Measured> which) {
    return results.stream().filter(which).map(Markdown::name).collect(Collectors.joining(", "));
  }
}
