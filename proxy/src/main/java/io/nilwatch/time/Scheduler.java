package io.nilwatch.time;

import java.util.concurrent.Future;

/**
 * Time, for code that reads no clock. Tasks run on the thread that has all of the proxy's state.
 */
public interface Scheduler {
  /** In nanoseconds, from no particular start. Every reading is later than the one before. */
  long now();

  /** The result is only for cancelling. */
  Future<?> schedule(Runnable task, long delayNanos);

  /** After this pass of the event loop, once every connection that is ready now has been read. */
  void afterPass(Runnable task);
}
