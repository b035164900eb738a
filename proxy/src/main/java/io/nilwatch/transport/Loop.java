package io.nilwatch.transport;

import io.netty.channel.EventLoop;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.nilwatch.memory.Memory;
import io.nilwatch.time.Scheduler;
import java.time.ZoneId;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** An event loop with all of its state on one thread, and two threads for what would hold it up. */
@SuppressWarnings("FutureReturnValueIgnored")
public final class Loop implements Scheduler, AutoCloseable {
  private static final long CLOSE_TIMEOUT_SECONDS = 5;

  final Buffers buffers = new Buffers();

  final SocketMemory sockets = new SocketMemory(this, Memory.SOCKETS);
  final Poller poller;

  /** For host names, which can take seconds. */
  final ExecutorService lookups =
      Executors.newSingleThreadExecutor(new DefaultThreadFactory("nilwatch-lookup", true));

  private final ScheduledExecutorService chores =
      Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory("nilwatch-chores", true));
  private final EventLoop thread;
  private volatile boolean closing;
  private long latest = System.nanoTime();

  public Loop(String threadName, Consumer<Throwable> onBug) {
    // Netty's warnings load the time zones from a file. With no descriptor left that would throw an
    // error, and end the loop.
    chores.submit(ZoneId::systemDefault);
    poller = new Poller(buffers, onBug);
    thread = Transport.newLoop(threadName, poller::around).next();
    // With nothing scheduled, Netty would set the kernel's timer anew for every wait.
    thread.scheduleWithFixedDelay(() -> {}, 1, 1, TimeUnit.HOURS);
  }

  public EventLoop thread() {
    return thread;
  }

  /** For TLS handshakes, files and the command table. */
  public ScheduledExecutorService chores() {
    return chores;
  }

  /** For the loop's own thread. Attribution proves an order by times, so no two are the same. */
  @Override
  public long now() {
    long real = System.nanoTime();
    latest = real - latest > 0 ? real : latest + 1;
    return latest;
  }

  /** From any thread. */
  public <T> CompletableFuture<T> call(Supplier<CompletableFuture<T>> work) {
    return CompletableFuture.supplyAsync(work, thread).thenCompose(result -> result);
  }

  @Override
  public Future<?> schedule(Runnable task, long delayNanos) {
    return thread.schedule(task, delayNanos, TimeUnit.NANOSECONDS);
  }

  @Override
  public void afterPass(Runnable task) {
    thread.execute(task);
  }

  /** Runs a flush at the end of this pass, ahead of every relayed write. */
  public void sendFirst(Runnable flush) {
    buffers.sendFirst(flush);
  }

  /** Waits for the loop to end, and tells whether a fault ended it rather than {@link #close}. */
  public boolean awaitFailure() throws InterruptedException {
    thread.terminationFuture().await();
    return !closing;
  }

  /** Closes every channel at once. */
  @Override
  public void close() {
    closing = true;
    thread
        .parent()
        .shutdownGracefully(0, CLOSE_TIMEOUT_SECONDS, TimeUnit.SECONDS)
        .awaitUninterruptibly();
    buffers.release();
    lookups.shutdownNow();
    chores.shutdown();
  }
}
