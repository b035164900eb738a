package io.nilwatch.lab.score;

import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The flags and the targets of a program that grades records. */
abstract class Scorer implements Callable<Integer> {
  @Option(names = "--percent", description = "The share of the planted cases to run.")
  int percent = 100;

  @Option(names = "--seed", description = "Picks the planted cases' order and keys.")
  long seed = 1;

  @Parameters(paramLabel = "FLAG", description = "Flags for nilwatch, after --.")
  List<String> proxyFlags = List.of();

  private boolean missed;

  final void target(String text, boolean met) {
    System.out.printf("  %-8s%s%n", met ? "met" : "MISSED", text);
    missed |= !met;
  }

  final int exitStatus() {
    return missed ? 1 : 0;
  }
}
