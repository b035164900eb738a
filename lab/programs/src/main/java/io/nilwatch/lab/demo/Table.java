package io.nilwatch.lab.demo;

import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;

/** Prints scenes with the routes side by side, and keeps the promises that did not hold. */
final class Table {
  private static final String UP_TO_88_COLUMNS = "(.{1,88})(?: +|$)";

  private final PrintStream out;
  private final List<String> broken = new ArrayList<>();

  Table(PrintStream out) {
    this.out = out;
  }

  void print(Scene scene, List<Observations> columns) {
    out.printf("%n%s%n", scene.title());
    paragraph(scene.story());
    out.println();
    row("", columns.stream().map(column -> column.mode().heading()).toList());
    List<Observations.Check> labels = columns.get(0).checks();
    for (int line = 0; line < labels.size(); line++) {
      List<String> cells = new ArrayList<>();
      for (Observations column : columns) {
        cells.add(cell(scene, column.mode(), column.checks().get(line)));
      }
      row(labels.get(line).label(), cells);
    }
    columns.stream()
        .filter(column -> column.mode() == Mode.DEFAULT)
        .flatMap(column -> column.quotes().stream())
        .forEach(
            quote -> {
              out.println();
              paragraph(quote);
            });
  }

  /** Prints the verdict and returns the exit status. */
  int finish() {
    out.println();
    out.println(broken.isEmpty() ? "Every outcome is as promised." : "Not as promised:");
    broken.forEach(out::println);
    return broken.isEmpty() ? 0 : 1;
  }

  private String cell(Scene scene, Mode mode, Observations.Check check) {
    if (check.holds()) {
      return check.measured();
    }
    broken.add(
        "   %s, %s, %s: expected %s, got %s"
            .formatted(
                scene.title(), mode.heading(), check.label(), check.promised(), check.measured()));
    return check.measured() + " (!)";
  }

  private void row(String label, List<String> cells) {
    out.printf("   %-20s %-22s %-22s %s%n", label, cells.get(0), cells.get(1), cells.get(2));
  }

  private void paragraph(String text) {
    out.print(text.replaceAll(UP_TO_88_COLUMNS, "   $1\n"));
  }
}
