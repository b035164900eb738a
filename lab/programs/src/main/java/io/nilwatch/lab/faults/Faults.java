package io.nilwatch.lab.faults;

import io.nilwatch.kit.RedisServer;
import io.nilwatch.lab.Launcher;
import io.nilwatch.lab.SetUp;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Runs each fault behind HAProxy and behind nilwatch, and judges the difference. */
@Command(
    name = "faults",
    description =
        "Runs real clients through HAProxy and through nilwatch under each fault. Exits 1 if"
            + " nilwatch loses an update, or harms work on keys that no cut window watched.")
public final class Faults implements Callable<Integer> {
  @Option(
      names = "--faults",
      split = ",",
      paramLabel = "NAME",
      description = "Some of ${COMPLETION-CANDIDATES}. Default: all.")
  Set<Fault> faults = EnumSet.allOf(Fault.class);

  @Option(
      names = "--clients",
      split = ",",
      paramLabel = "NAME",
      description = "Some of ${COMPLETION-CANDIDATES}. Default: all.")
  Set<Library> libraries = EnumSet.allOf(Library.class);

  public static void main(String[] args) {
    Launcher.run(new Faults(), args);
  }

  @Override
  public Integer call() {
    if (faults.isEmpty() || libraries.isEmpty()) {
      System.err.println("faults: --faults and --clients each need a name; see --help");
      return 2;
    }
    for (Fault fault : faults) {
      if (librariesFor(fault).isEmpty()) {
        System.err.printf(
            "faults: %s has no transactions on a %s; change --clients or --faults%n",
            libraries.iterator().next(), fault);
        return 2;
      }
    }
    try (RedisServer redis = RedisServer.start()) {
      System.out.printf("%s%n%n%s%n", SetUp.describe(redis), Comparison.HEADING);
    }
    List<String> misses = new ArrayList<>();
    for (Fault fault : faults) {
      Comparison comparison =
          new Comparison(
              fault,
              Trial.run(fault, librariesFor(fault), Proxy.Haproxy::new),
              Trial.run(fault, librariesFor(fault), Proxy.Nilwatch::new));
      comparison.rows().forEach(System.out::println);
      misses.addAll(comparison.misses());
    }
    System.out.println(
        misses.isEmpty() ? "\nnilwatch met the target." : "\nnilwatch missed the target:\n");
    misses.forEach(miss -> System.out.println("- " + miss));
    return misses.isEmpty() ? 0 : 1;
  }

  private List<Library> librariesFor(Fault fault) {
    return libraries.stream().filter(library -> library.runsOn(fault.topology)).toList();
  }
}
