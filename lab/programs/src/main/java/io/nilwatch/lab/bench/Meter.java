package io.nilwatch.lab.bench;

import io.nilwatch.kit.RawClient;
import io.nilwatch.lab.Info;
import io.nilwatch.lab.bench.load.Generator;
import io.nilwatch.lab.bench.load.Tally;
import java.io.IOException;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;

/** Takes one sample at a time. Opening and closing connections stays outside the measurement. */
final class Meter {
  private static final int LEAD_IN_FRACTION = 8;

  private final RawClient redis;
  private final Proc server;

  Meter(RawClient redis) {
    this.redis = redis;
    server = new Proc(Info.processId(redis));
  }

  Sample measure(Workload workload, Target target, Duration length) throws IOException {
    Sample sample;
    try (Generator generator = Generator.open(workload.traffic(), target.port(), redis)) {
      generator.run(length.dividedBy(LEAD_IN_FRACTION));
      sample = measure(generator, target, length);
      generator.verify();
    }
    if (target.proxy() != null) {
      target.proxy().awaitQuiet();
    }
    server.awaitQuiet();
    return sample;
  }

  private Sample measure(Generator generator, Target target, Duration length) throws IOException {
    long commandsBefore = Info.commandsRun(redis);
    double allocatedBefore = target.allocatedBytes();
    Proc.Cpu serverBefore = server.cpu();
    Proc.Cpu proxyBefore = target.cpu();
    Tally tally = generator.run(length);
    Proc.Cpu proxyAfter = target.cpu();
    double serverMicros = server.cpu().since(serverBefore) / 1e3;
    double allocated = target.allocatedBytes() - allocatedBefore;
    // Less one for the first INFO.
    double extra = (double) (Info.commandsRun(redis) - commandsBefore - 1 - tally.executed());

    double requests = (double) tally.requests();
    double operations = (double) tally.operations();
    Map<Figure, Double> figures = new EnumMap<>(Figure.class);
    figures.put(Figure.THROUGHPUT, requests / tally.seconds());
    figures.put(Figure.P50, tally.latencyMillis(0.5));
    figures.put(Figure.P99, tally.latencyMillis(0.99));
    figures.put(Figure.P999, tally.latencyMillis(0.999));
    figures.put(Figure.CONFLICTS, 100.0 * tally.conflicts() / operations);
    figures.put(Figure.REDIS_CPU, serverMicros / requests);
    figures.put(Figure.EXTRA_COMMANDS, extra / operations);
    figures.put(Figure.ALLOCATED, allocated / requests);
    if (target.proxy() != null) {
      double micros = proxyAfter.since(proxyBefore) / 1e3;
      figures.put(Figure.CPU, micros / requests);
      figures.put(Figure.CPU_PER_OPERATION, micros / operations);
      figures.put(Figure.COMPILING, 100 * (proxyAfter.compilingSince(proxyBefore) / 1e3) / micros);
      figures.put(Figure.RESIDENT, target.proxy().residentMebibytes());
    }
    return new Sample(figures);
  }
}
