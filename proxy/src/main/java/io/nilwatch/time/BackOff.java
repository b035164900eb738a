package io.nilwatch.time;

import java.time.Duration;

/** The pauses between tries of something that keeps failing. Each is twice the last. */
public final class BackOff {
  private final long first;
  private final long longest;
  private long pause;
  private long failedAt;

  public BackOff(Duration first, Duration longest) {
    this.first = first.toNanos();
    this.longest = longest.toNanos();
  }

  /** Returns the pause that starts now. */
  public long onFailure(long now) {
    pause = pause == 0 ? first : Math.min(2 * pause, longest);
    failedAt = now;
    return pause;
  }

  public void reset() {
    pause = 0;
  }

  public boolean hasFailed() {
    return pause > 0;
  }

  public boolean isPausing(long now) {
    return pause > 0 && now - failedAt < pause;
  }
}
