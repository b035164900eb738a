package io.nilwatch.lab;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** Threads for blocking clients. */
public final class Threads {
  public static final Executor EACH_ITS_OWN = task -> new Thread(task).start();

  private Threads() {}

  /** Runs the task on that many threads, each with its own number. */
  public static CompletableFuture<Void> start(int count, IntConsumer task) {
    return CompletableFuture.allOf(
        IntStream.range(0, count)
            .mapToObj(number -> CompletableFuture.runAsync(() -> task.accept(number), EACH_ITS_OWN))
            .toArray(CompletableFuture<?>[]::new));
  }

  public static void pause(Duration length) {
    long end = System.nanoTime() + length.toNanos();
    for (long left = length.toNanos(); left > 0; left = end - System.nanoTime()) {
      LockSupport.parkNanos(left);
    }
  }
}
