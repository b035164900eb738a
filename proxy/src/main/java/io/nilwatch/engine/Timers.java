package io.nilwatch.engine;

import io.nilwatch.time.Scheduler;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.function.Consumer;

/**
 * One connection's tasks. None runs after the connection has closed, or harms another by failing.
 */
final class Timers {
  private final List<Future<?>> pending = new ArrayList<>(1);
  private final Scheduler scheduler;
  private final Consumer<Throwable> onFault;
  private boolean stopped;

  Timers(Scheduler scheduler, Consumer<Throwable> onFault) {
    this.scheduler = scheduler;
    this.onFault = onFault;
  }

  void schedule(Runnable task, long delayNanos) {
    if (!stopped) {
      pending.removeIf(Future::isDone);
      pending.add(scheduler.schedule(() -> run(task), delayNanos));
    }
  }

  void afterPass(Runnable task) {
    scheduler.afterPass(() -> run(task));
  }

  private void run(Runnable task) {
    try {
      if (!stopped) {
        task.run();
      }
    } catch (RuntimeException | OutOfMemoryError fault) {
      onFault.accept(fault);
    }
  }

  void stop() {
    stopped = true;
    pending.forEach(timer -> timer.cancel(false));
  }
}
