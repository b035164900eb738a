package io.nilwatch.lab.faults;

import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;

/** What one client met under one fault, behind one proxy. */
record Outcome(List<Failure> failures, Duration longestStall, long lostUpdates) {
  boolean stalledPastTimeout() {
    return longestStall.compareTo(Client.TIMEOUT) >= 0;
  }

  List<Failure> failures(Predicate<Failure> kind) {
    return failures.stream().filter(kind).toList();
  }
}
