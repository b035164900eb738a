package io.nilwatch.kit;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** A program that the kit started, as a process or in a container. */
public interface Running extends AutoCloseable {
  boolean isAlive();

  /** Standard output and standard error so far. */
  String output();

  /** Returns once the program has ended. */
  @Override
  void close();

  /** Waits for a condition. If the program ends first, or a minute passes, closes it and throws. */
  default void await(String what, BooleanSupplier condition) {
    long start = System.nanoTime();
    while (!condition.getAsBoolean()) {
      boolean alive = isAlive();
      boolean late = System.nanoTime() - start > Duration.ofMinutes(1).toNanos();
      if (!alive || late || Thread.currentThread().isInterrupted()) {
        String output = output();
        close();
        throw new StartFailure((alive ? "Gave up on " : "Ended before ") + what + ":\n" + output);
      }
      LockSupport.parkNanos(Duration.ofMillis(10).toNanos());
    }
  }
}
