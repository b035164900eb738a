package io.nilwatch.engine;

import io.nilwatch.time.Scheduler;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;

/** Moves when told to, and by a nanosecond at each reading. */
final class ManualClock implements Scheduler {
  private record Timer(long at, Runnable task, CompletableFuture<?> over) {}

  private final Queue<Timer> timers = new PriorityQueue<>(Comparator.comparingLong(Timer::at));
  private final Queue<Runnable> afterPass = new ArrayDeque<>();
  private long now;

  @Override
  public long now() {
    return ++now;
  }

  @Override
  public Future<?> schedule(Runnable task, long delayNanos) {
    Timer timer = new Timer(now() + delayNanos, task, new CompletableFuture<>());
    timers.add(timer);
    return timer.over;
  }

  @Override
  public void afterPass(Runnable task) {
    afterPass.add(task);
  }

  void endPass() {
    while (!afterPass.isEmpty()) {
      afterPass.remove().run();
    }
  }

  void stall(Duration time) {
    now += time.toNanos();
  }

  void advance(Duration time, Runnable betweenTimers) {
    long end = now + time.toNanos();
    betweenTimers.run();
    while (!timers.isEmpty() && timers.peek().at <= end) {
      Timer timer = timers.remove();
      now = Math.max(now, timer.at);
      if (timer.over.complete(null)) {
        timer.task.run();
        betweenTimers.run();
      }
    }
    now = Math.max(now, end);
  }
}
