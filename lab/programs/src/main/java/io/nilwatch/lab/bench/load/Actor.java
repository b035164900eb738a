package io.nilwatch.lab.bench.load;

/** Repeats one operation for as long as a run lasts, and has each one timed. */
abstract class Actor {
  private final Generator generator;
  private long begunAt;

  Actor(Generator generator) {
    this.generator = generator;
  }

  /** Starts an operation, which calls {@link #finish} when it is over. */
  abstract void operate();

  final void begin(long now) {
    begunAt = now;
    operate();
  }

  final void finish() {
    long now = System.nanoTime();
    generator.tally().onOperation(now - begunAt);
    if (generator.isRunning(now)) {
      begin(now);
    }
  }
}
