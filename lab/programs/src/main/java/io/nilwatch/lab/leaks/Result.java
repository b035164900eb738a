package io.nilwatch.lab.leaks;

import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Locale;

/**
 * One run: what each innocent transaction inherited, and the same for those that got nil.
 *
 * @param increments the pool's guarded increments that committed
 * @param lost how far the counters fall short of every increment that was acknowledged
 */
record Result(
    Load load,
    Route route,
    Collection<Inheritance> innocent,
    Collection<Inheritance> dropped,
    long increments,
    long lost) {
  private static final String ROW = "%-11s%-16s%17s%17s%17s%12s%7s";

  static String heading() {
    return ROW.formatted(
            "", "", "innocent dropped", "behind a leak", "behind a leak", "guarded", "")
        + System.lineSeparator()
        + ROW.formatted(
            "load", "route", "in all", "not released", "once released", "increments", "lost");
  }

  String row() {
    return ROW.formatted(
        load.name().toLowerCase(Locale.ROOT),
        route.label,
        dropped.size() + "/" + innocent.size(),
        share(Inheritance.LIVE_LEAK),
        share(Inheritance.RELEASED_LEAK),
        increments,
        lost);
  }

  private String share(Inheritance inherited) {
    return Collections.frequency(dropped, inherited)
        + "/"
        + Collections.frequency(innocent, inherited);
  }

  /** The kinds of drop that happened although the route rules them out. */
  List<Inheritance> forbiddenDrops() {
    return Arrays.stream(Inheritance.values())
        .filter(inherited -> dropped.contains(inherited) && !route.mayDrop(inherited))
        .toList();
  }

  boolean isAsPromised() {
    return lost == 0 && forbiddenDrops().isEmpty();
  }
}
