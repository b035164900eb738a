package io.nilwatch.lab.bench;

import java.io.PrintStream;
import java.util.Locale;

/** Tables that can be pasted into the docs. A figure that does not apply leaves its cell empty. */
record Markdown(PrintStream out) {
  void table(String title, String... columns) {
    out.printf("%n### %s%n%n", title);
    row(columns);
    out.println("|---".repeat(columns.length) + "|");
  }

  void row(String... cells) {
    out.println("| " + String.join(" | ", cells) + " |");
  }

  static String name(Measured measured) {
    return "`" + measured.workload().name() + "`";
  }

  static String number(double value, int decimals) {
    return Double.isNaN(value) ? "" : String.format(Locale.ROOT, "%,." + decimals + "f", value);
  }

  static String spread(Spread ratio) {
    return Double.isNaN(ratio.median())
        ? ""
        : String.format(Locale.ROOT, "%.2f (%.2f–%.2f)", ratio.median(), ratio.min(), ratio.max());
  }
}
