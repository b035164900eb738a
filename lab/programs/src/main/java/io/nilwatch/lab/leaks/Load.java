package io.nilwatch.lab.leaks;

import java.time.Duration;
import java.util.random.RandomGenerator;

/** How long a connection rests in the pool, on average, compared with {@code release-after}. */
enum Load {
  LOW(4),
  MEDIUM(1),
  SATURATED(0);

  private final int rest;

  Load(int rest) {
    this.rest = rest;
  }

  /** One worker's pause between requests, so that they arrive as from independent users. */
  Duration pause(RandomGenerator random) {
    long mean = Shop.RELEASE_AFTER.toNanos() * rest * Shop.WORKERS / Shop.CONNECTIONS;
    return Duration.ofNanos((long) (mean * random.nextExponential()));
  }
}
