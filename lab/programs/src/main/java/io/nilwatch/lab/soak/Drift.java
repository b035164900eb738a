package io.nilwatch.lab.soak;

import io.nilwatch.kit.Usage;
import java.util.List;
import java.util.function.ToLongFunction;

/** One resource's median over the third and the last quarter of a run. Caches fill before that. */
record Drift(String name, long before, long after, long allowed) {
  private static final int KIB = 1024;

  static List<Drift> of(List<Usage> samples) {
    return List.of(
        of(samples, "heap, KiB", usage -> usage.heap() / KIB, 512),
        // The pool grows and shrinks by whole chunks.
        of(samples, "direct, KiB", usage -> usage.direct() / KIB, 4 * KIB),
        of(samples, "descriptors", Usage::descriptors, 32));
  }

  private static Drift of(
      List<Usage> all, String name, ToLongFunction<Usage> figure, long allowed) {
    int quarter = all.size() / 4;
    int last = all.size() - quarter;
    return new Drift(
        name,
        median(all.subList(last - quarter, last), figure),
        median(all.subList(last, all.size()), figure),
        allowed);
  }

  private static long median(List<Usage> samples, ToLongFunction<Usage> figure) {
    return samples.stream().mapToLong(figure).sorted().toArray()[samples.size() / 2];
  }

  boolean isFlat() {
    return after - before <= allowed;
  }

  String row() {
    return "%-12s %,8d, then %,8d  %s"
        .formatted(name, before, after, isFlat() ? "flat" : "GROWING");
  }
}
