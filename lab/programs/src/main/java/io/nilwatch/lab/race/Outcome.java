package io.nilwatch.lab.race;

import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/**
 * One run of a race, or several added up. Commits a second, and a client's commits, count only the
 * timed length: after it the field thins out, and even a starved client wins.
 *
 * @param operations all of them, from the lead-in to the last
 * @param length the timed part of each run
 * @param commands what Redis ran for all the operations, the sidecars' own commands included
 * @param execs how many of those were EXEC
 */
public record Outcome(
    List<Operation> operations, Duration length, int runs, long commands, long execs) {
  /** Adds a run of the same length. */
  public Outcome plus(Outcome other) {
    return new Outcome(
        Stream.concat(operations.stream(), other.operations.stream()).toList(),
        length,
        runs + other.runs,
        commands + other.commands,
        execs + other.execs);
  }

  public long commits() {
    return operations.stream().filter(Operation::committed).count();
  }

  public double commandsPerCommit() {
    return (double) commands / commits();
  }

  public double nilsPerCommit() {
    return (double) (execs - commits()) / commits();
  }

  public double triesPerCommit() {
    return (double) afterLeadIn().mapToLong(Operation::tries).sum()
        / afterLeadIn().filter(Operation::committed).count();
  }

  public double percentGivenUp() {
    return 100.0 * afterLeadIn().filter(each -> !each.committed()).count() / afterLeadIn().count();
  }

  /** Of whole operations, those that gave up included. */
  public double p99Millis() {
    long[] sorted = afterLeadIn().mapToLong(each -> each.end() - each.start()).sorted().toArray();
    return sorted[(int) Math.ceil(0.99 * sorted.length) - 1] / 1e6;
  }

  public double commitsPerSecond() {
    return timedCommits().count() * 1e9 / length.multipliedBy(runs).toNanos();
  }

  public long commitsOf(int client) {
    return timedCommits().filter(each -> each.client() == client).count();
  }

  private Stream<Operation> afterLeadIn() {
    return operations.stream().filter(each -> each.end() >= 0);
  }

  private Stream<Operation> timedCommits() {
    return afterLeadIn().filter(each -> each.committed() && each.end() < length.toNanos());
  }
}
