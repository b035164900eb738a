package io.nilwatch.telemetry;

import java.util.List;

/** The text of {@code /metrics}. */
public record Scrape(String text) {
  public List<String> series(String prefix) {
    return text.lines().filter(line -> line.startsWith(prefix)).toList();
  }

  /** The sum of the series whose names and labels start so. */
  public double sum(String prefix) {
    return series(prefix).stream()
        .map(line -> line.replaceFirst(" # \\{.*", ""))
        .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' ') + 1)))
        .sum();
  }
}
