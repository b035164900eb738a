package io.nilwatch.telemetry;

import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/**
 * The telemetry thread and its queue. Offering takes no lock, so an event loop cannot wait here.
 */
final class TelemetryThread {
  private static final long TICK_NANOS = Duration.ofSeconds(1).toNanos();

  /** While events keep coming the thread looks this often, so that none has to wake it. */
  private static final long NAP_NANOS = Duration.ofMillis(10).toNanos();

  private record Task(Runnable work, long bytes) {}

  private final Queue<Task> queue = new ConcurrentLinkedQueue<>();
  private final AtomicLong queuedBytes = new AtomicLong();
  private final Thread thread = new Thread(this::run, "nilwatch-telemetry");
  private final long maxBytes;
  private final AtomicLong dropped;
  private final Runnable tick;
  private final Consumer<Throwable> onFault;
  private volatile boolean asleep;
  private volatile boolean stopping;

  /**
   * @param maxBytes bounds the queue by weight, because an event holds keys of any length
   * @param tick runs about once a second
   */
  TelemetryThread(long maxBytes, AtomicLong dropped, Runnable tick, Consumer<Throwable> onFault) {
    this.maxBytes = maxBytes;
    this.dropped = dropped;
    this.tick = tick;
    this.onFault = onFault;
    thread.setDaemon(true);
  }

  void start() {
    thread.start();
  }

  /** False if the queue is full: the work is then dropped and counted. */
  boolean offer(long bytes, Runnable work) {
    if (queuedBytes.addAndGet(bytes) > maxBytes) {
      queuedBytes.addAndGet(-bytes);
      dropped.incrementAndGet();
      return false;
    }
    queue.add(new Task(work, bytes));
    if (asleep) {
      asleep = false;
      LockSupport.unpark(thread);
    }
    return true;
  }

  /** Runs the queue and then {@code last}, and waits for that no longer than {@code patience}. */
  void stop(Runnable last, Duration patience) {
    queue.add(new Task(last, 0));
    stopping = true;
    LockSupport.unpark(thread);
    try {
      thread.join(patience.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void run() {
    long lastTick = System.nanoTime();
    while (!stopping || !queue.isEmpty()) {
      Task task = queue.poll();
      if (task == null) {
        rest();
      } else {
        queuedBytes.addAndGet(-task.bytes);
        survive(task.work);
      }
      if (System.nanoTime() - lastTick >= TICK_NANOS) {
        lastTick = System.nanoTime();
        survive(tick);
      }
    }
  }

  private void rest() {
    LockSupport.parkNanos(NAP_NANOS);
    asleep = true;
    if (queue.isEmpty() && !stopping) {
      LockSupport.parkNanos(TICK_NANOS);
    }
    asleep = false;
  }

  private void survive(Runnable work) {
    try {
      work.run();
    } catch (Throwable fault) {
      try {
        onFault.accept(fault);
      } catch (Throwable logIsBrokenToo) {
        dropped.incrementAndGet();
      }
    }
  }
}
