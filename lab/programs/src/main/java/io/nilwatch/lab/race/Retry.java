package io.nilwatch.lab.race;

import io.nilwatch.lab.Threads;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BooleanSupplier;

/** What a client does after a nil. */
public enum Retry {
  AT_ONCE(10, Duration.ZERO),
  /** Sleeps for a random time up to a limit that starts at 2 ms and doubles, to 128 ms at most. */
  BACKOFF(10, Duration.ofMillis(2)),
  UNTIL_COMMITTED(Integer.MAX_VALUE, Duration.ZERO);

  private static final int MOST_DOUBLINGS = 6;

  private final int mostTries;
  private final long firstPauseNanos;

  Retry(int mostTries, Duration firstPause) {
    this.mostTries = mostTries;
    firstPauseNanos = firstPause.toNanos();
  }

  Operation.Ending loop(BooleanSupplier attempt) {
    for (int tries = 1; ; tries++) {
      boolean committed = attempt.getAsBoolean();
      if (committed || tries == mostTries) {
        return new Operation.Ending(tries, committed);
      }
      long longest = firstPauseNanos << Math.min(tries - 1, MOST_DOUBLINGS);
      Threads.pause(Duration.ofNanos(ThreadLocalRandom.current().nextLong(longest + 1)));
    }
  }
}
