package io.nilwatch.lab.bench;

/** What is measured in a run. */
enum Figure {
  /** The proxy's microseconds per request. */
  CPU,
  CPU_PER_OPERATION,
  /** The compiler's part of the proxy's CPU time, in percent. */
  COMPILING,
  THROUGHPUT,
  P50,
  P99,
  P999,
  RESIDENT,
  /** The relay thread's bytes per request. */
  ALLOCATED,
  REDIS_CPU,
  /** Commands that Redis ran and no client sent, per operation. */
  EXTRA_COMMANDS,
  /** Percent of operations. */
  CONFLICTS
}
