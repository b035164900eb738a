package io.nilwatch.micro;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.Collection;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.format.OutputFormatFactory;
import org.openjdk.jmh.runner.options.CommandLineOptionException;
import org.openjdk.jmh.runner.options.CommandLineOptions;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Runs the JMH benchmarks, with JMH's progress on standard error and a Markdown table after it. */
public final class Micro {
  private Micro() {}

  /** Takes JMH's own flags, which win over the defaults here. */
  public static void main(String[] args) throws RunnerException, IOException {
    CommandLineOptions given;
    try {
      given = new CommandLineOptions(args);
    } catch (CommandLineOptionException e) {
      System.err.println("bench: " + e.getMessage());
      System.exit(2);
      return;
    }
    if (given.shouldHelp()) {
      given.showHelp();
      return;
    }
    Options options =
        new OptionsBuilder()
            .parent(given)
            .mode(Mode.AverageTime)
            .timeUnit(TimeUnit.NANOSECONDS)
            .forks(given.getForkCount().orElse(1))
            .warmupIterations(given.getWarmupIterations().orElse(3))
            .warmupTime(given.getWarmupTime().orElse(TimeValue.seconds(1)))
            .measurementIterations(given.getMeasurementIterations().orElse(6))
            .measurementTime(given.getMeasurementTime().orElse(TimeValue.milliseconds(500)))
            .addProfiler(GCProfiler.class)
            .shouldFailOnError(true)
            .build();
    var progress = OutputFormatFactory.createFormatInstance(System.err, VerboseMode.NORMAL);
    Collection<RunResult> results = new Runner(options, progress).run();
    System.out.printf("%n| Benchmark | ns per operation | Bytes allocated |%n|---|---|---|%n");
    results.forEach(Micro::print);
  }

  private static void print(RunResult result) {
    BenchmarkParams params = result.getParams();
    StringBuilder name =
        new StringBuilder(params.getBenchmark().replace(Micro.class.getPackageName() + ".", ""));
    params.getParamsKeys().forEach(key -> name.append(" " + key + "=" + params.getParam(key)));
    System.out.printf(
        Locale.ROOT,
        "| `%s` | %,.1f ± %,.1f | %,.0f |%n",
        name,
        result.getPrimaryResult().getScore(),
        result.getPrimaryResult().getScoreError(),
        requireNonNull(result.getSecondaryResults().get("gc.alloc.rate.norm")).getScore());
  }
}
