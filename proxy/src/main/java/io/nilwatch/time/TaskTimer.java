package io.nilwatch.time;

import java.util.function.ObjLongConsumer;

/** Runs one task later, and at most once however often it is asked to meanwhile. For one thread. */
public final class TaskTimer implements Runnable {
  private final ObjLongConsumer<Runnable> scheduler;
  private final Runnable task;
  private boolean started;

  public TaskTimer(ObjLongConsumer<Runnable> scheduler, Runnable task) {
    this.scheduler = scheduler;
    this.task = task;
  }

  /** Returns false, and leaves the earlier delay, if the task is already due to run. */
  public boolean start(long delayNanos) {
    if (started) {
      return false;
    }
    started = true;
    scheduler.accept(this, delayNanos);
    return true;
  }

  @Override
  public void run() {
    started = false;
    task.run();
  }
}
