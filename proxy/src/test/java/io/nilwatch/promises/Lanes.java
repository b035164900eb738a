package io.nilwatch.promises;

import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.function.Executable;

/** Runs checks side by side, since each spends much of its time in pauses. */
final class Lanes {
  static final boolean LONG = Boolean.getBoolean("nilwatch.long");

  interface Check<T> {
    void run(T lane) throws Exception;
  }

  private Lanes() {}

  /** Reports every lane's failure. */
  static <T> void run(List<T> lanes, Check<T> check) throws InterruptedException {
    ExecutorService threads = Executors.newCachedThreadPool();
    try {
      List<Callable<T>> tasks = lanes.stream().map(lane -> task(lane, check)).toList();
      Assertions.assertAll(threads.invokeAll(tasks).stream().map(Lanes::outcome));
    } finally {
      threads.shutdownNow();
    }
  }

  private static <T> Callable<T> task(T lane, Check<T> check) {
    return () -> {
      check.run(lane);
      return lane;
    };
  }

  private static Executable outcome(Future<?> task) {
    return () -> {
      try {
        task.get();
      } catch (ExecutionException e) {
        throw e.getCause();
      }
    };
  }
}
