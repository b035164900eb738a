package io.nilwatch.lab.bench.load;

import java.util.Arrays;

/** What the load generator counted in one run. */
public final class Tally {
  private long[] latencies = new long[1 << 16];
  private int operations;
  private long requests;
  private long neverRun;
  private long conflicts;
  private long nanos;

  void onSent(int commands) {
    requests += commands;
  }

  void onConflict(int queuedCommands) {
    conflicts++;
    neverRun += queuedCommands;
  }

  void onOperation(long latency) {
    if (operations == latencies.length) {
      latencies = Arrays.copyOf(latencies, operations * 2);
    }
    latencies[operations++] = latency;
  }

  void onEnd(long elapsed) {
    nanos = elapsed;
    Arrays.sort(latencies, 0, operations);
  }

  /** Commands sent. */
  public long requests() {
    return requests;
  }

  /** Commands that Redis should count: all but those queued in a transaction that aborted. */
  public long executed() {
    return requests - neverRun;
  }

  /** Requests, whole pipelines, publications or CAS attempts. */
  public long operations() {
    return operations;
  }

  public long conflicts() {
    return conflicts;
  }

  public double seconds() {
    return nanos / 1e9;
  }

  /** The time within which this share of the operations ended. */
  public double latencyMillis(double quantile) {
    return latencies[(int) Math.ceil(quantile * operations) - 1] / 1e6;
  }
}
