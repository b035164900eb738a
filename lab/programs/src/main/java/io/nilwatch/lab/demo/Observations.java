package io.nilwatch.lab.demo;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** What one scene measured on one route, beside what the promises say it should have. */
final class Observations {
  /** Stands where a route has nothing to tell. */
  static final String NOTHING = "-";

  record Check(String label, String measured, String promised) {
    boolean holds() {
      return measured.equals(promised);
    }
  }

  private final Mode mode;
  private final List<Check> checks = new ArrayList<>();
  private final List<String> quotes = new ArrayList<>();

  Observations(Mode mode) {
    this.mode = mode;
  }

  void check(String label, String measured, String promised) {
    checks.add(new Check(label, measured, promised));
  }

  /** A figure that depends on timing, so that no promise covers it. */
  void show(String label, String measured) {
    check(label, measured, measured);
  }

  /** The first line of a site, which every route but the direct one promises. */
  void line(String label, Optional<String> site) {
    String line = site.map(frames -> frames.split(" ", 2)[0]).orElse(NOTHING);
    check(label, line, mode == Mode.DIRECT ? NOTHING : site.isPresent() ? line : "a line");
  }

  void count(String label, long measured, long promised, int total) {
    check(label, measured + " of " + total, promised + " of " + total);
  }

  /** Something that the proxy said, too long for a cell. */
  void quote(String text) {
    quotes.add(text);
  }

  Mode mode() {
    return mode;
  }

  List<Check> checks() {
    return checks;
  }

  List<String> quotes() {
    return quotes;
  }
}
