package io.nilwatch.lab.race;

import java.time.Duration;
import java.util.List;

/** Clients that raise counters in WATCH loops, each starting an operation as its last one ends. */
public interface Race {
  /** Clients run for this long before the clock starts, so that a run meets a race under way. */
  Duration LEAD_IN = Duration.ofMillis(250);

  /** What a client does between its read and its write. It sleeps. */
  Duration WORK = Duration.ofMillis(2);

  /** The counters, which are all zero at the start. */
  List<String> keys();

  /** How many counters a commit raises by one. */
  default int keysPerCommit() {
    return 1;
  }

  /**
   * Starts no operation after the length, and returns once all have ended.
   *
   * @param ports the clients are shared out evenly among these
   */
  List<Operation> run(List<Integer> ports, Duration length);
}
