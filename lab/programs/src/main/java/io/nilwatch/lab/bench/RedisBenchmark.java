package io.nilwatch.lab.bench;

import io.nilwatch.kit.ChildProcess;
import io.nilwatch.kit.Programs;
import java.util.ArrayList;
import java.util.List;

/** One of redis-benchmark's built-in tests. */
record RedisBenchmark(String test, int pipeline) implements Workload {
  private static final String SHAPE = "-h 127.0.0.1 -c 50 -d 64 -r 1000 --csv";

  @Override
  public String name() {
    return pipeline == 1 ? test : test + "-p" + pipeline;
  }

  @Override
  public boolean hasCpuTarget() {
    return pipeline == 1;
  }

  @Override
  public Result run(int port, int roundTrips) {
    long requests = (long) roundTrips * pipeline;
    List<String> command = new ArrayList<>(List.of(Programs.fetch("redis-benchmark")));
    command.addAll(List.of(SHAPE.split(" ", -1)));
    command.addAll(List.of("-p", "" + port, "-t", test, "-P", "" + pipeline, "-n", "" + requests));
    return parse(ChildProcess.run(command), requests);
  }

  private static Result parse(String output, long requests) {
    List<List<String>> rows =
        output
            .lines()
            .filter(line -> line.startsWith("\""))
            .map(line -> List.of(line.replace("\"", "").split(",", -1)))
            .toList();
    if (rows.size() != 2 || !rows.get(0).contains("p99_latency_ms")) {
      throw new IllegalStateException("Expected CSV from redis-benchmark 6.2 or later:\n" + output);
    }
    return new Result(
        requests,
        column(rows, "rps"),
        column(rows, "p50_latency_ms"),
        column(rows, "p99_latency_ms"));
  }

  private static double column(List<List<String>> rows, String name) {
    return Double.parseDouble(rows.get(1).get(rows.get(0).indexOf(name)));
  }
}
