package io.nilwatch.lab.bench;

import static io.nilwatch.lab.bench.Markdown.name;
import static io.nilwatch.lab.bench.Markdown.number;
import static io.nilwatch.lab.bench.Markdown.spread;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Prints the tables of a run. */
record Report(Markdown markdown, List<Measured> results) {
  /** A workload, the same at ten times the size, and how an operation's cost may grow. */
  private record Scaling(String what, String usual, String tenfold, int linear) {}

  private static final List<Scaling> SCALINGS =
      List.of(
          new Scaling("Connections", "get-c1000", "get-c10000", 1),
          new Scaling("Commands in a pipeline", "get-p16", "get-p160", 10),
          new Scaling("Keys in a window", "cas4", "cas40", 10));

  void print() {
    new Verdicts(markdown, results).print();
    againstHaproxy(Route.NILWATCH);
    againstHaproxy(Route.TWEMPROXY);
    costToRedis();
    scaling();
    medians();
  }

  private void againstHaproxy(Route route) {
    List<Measured> ran = results.stream().filter(m -> m.workload().runsOn(route)).toList();
    if (ran.isEmpty()) {
      return;
    }
    markdown.table(
        route.label + " ÷ HAProxy",
        "Workload",
        "CPU per request",
        "Throughput",
        "p50",
        "p99",
        "p99.9",
        "Resident memory");
    for (Measured measured : ran) {
      Function<Figure, Spread> ratio = figure -> measured.ratio(figure, route, Route.HAPROXY);
      markdown.row(
          name(measured),
          spread(ratio.apply(Figure.CPU)),
          spread(ratio.apply(Figure.THROUGHPUT)),
          spread(ratio.apply(Figure.P50)),
          spread(ratio.apply(Figure.P99)),
          spread(ratio.apply(Figure.P999)),
          number(ratio.apply(Figure.RESIDENT).median(), 1));
    }
  }

  private void costToRedis() {
    markdown.table(
        "What Redis pays, and what nilwatch allocates",
        "Workload",
        "Conflicts, %",
        "Extra commands per operation",
        "Redis CPU ÷ behind HAProxy",
        "Redis CPU ÷ direct",
        "Bytes allocated per request");
    for (Measured measured : results) {
      markdown.row(
          name(measured),
          number(measured.median(Figure.CONFLICTS, Route.NILWATCH), 0),
          number(measured.median(Figure.EXTRA_COMMANDS, Route.NILWATCH), 3),
          spread(measured.ratio(Figure.REDIS_CPU, Route.NILWATCH, Route.HAPROXY)),
          spread(measured.ratio(Figure.REDIS_CPU, Route.NILWATCH, Route.DIRECT)),
          number(measured.median(Figure.ALLOCATED, Route.NILWATCH), 2));
    }
  }

  private void scaling() {
    Map<String, Measured> byName = new HashMap<>();
    results.forEach(measured -> byName.put(measured.workload().name(), measured));
    List<String[]> rows = new ArrayList<>();
    for (Scaling scaling : SCALINGS) {
      Measured usual = byName.get(scaling.usual());
      Measured tenfold = byName.get(scaling.tenfold());
      if (usual != null && tenfold != null) {
        rows.add(
            new String[] {
              scaling.what(),
              name(tenfold) + " ÷ " + name(usual),
              String.valueOf(scaling.linear()),
              growth(usual, tenfold, Route.NILWATCH),
              growth(usual, tenfold, Route.HAPROXY)
            });
      }
    }
    if (!rows.isEmpty()) {
      markdown.table(
          "CPU per operation at ten times the size",
          "Size",
          "Workloads",
          "If linear",
          "nilwatch",
          "HAProxy");
      rows.forEach(markdown::row);
    }
  }

  private static String growth(Measured usual, Measured tenfold, Route route) {
    Figure cost = Figure.CPU_PER_OPERATION;
    return number(tenfold.median(cost, route) / usual.median(cost, route), 2);
  }

  private void medians() {
    markdown.table(
        "Medians",
        "Workload",
        "Route",
        "Proxy CPU, µs per request",
        "Requests a second",
        "p50, ms",
        "p99, ms",
        "p99.9, ms",
        "Resident, MiB");
    for (Measured measured : results) {
      for (Route route : Route.values()) {
        if (measured.workload().runsOn(route)) {
          markdown.row(
              route == Route.DIRECT ? name(measured) : "",
              route.label,
              number(measured.median(Figure.CPU, route), 2),
              number(measured.median(Figure.THROUGHPUT, route), 0),
              number(measured.median(Figure.P50, route), 3),
              number(measured.median(Figure.P99, route), 3),
              number(measured.median(Figure.P999, route), 3),
              number(measured.median(Figure.RESIDENT, route), 0));
        }
      }
    }
  }
}
