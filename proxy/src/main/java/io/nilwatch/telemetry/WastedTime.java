package io.nilwatch.telemetry;

import com.github.benmanes.caffeine.cache.Caffeine;
import io.nilwatch.attribution.Attempt;
import io.nilwatch.session.TurnWait;
import java.util.Map;
import java.util.Objects;

/** What a loop spent on failed attempts and on pauses, which leaves out its waits for turns. */
final class WastedTime {
  private static final int MAX_LOOPS = 16 * 1024;

  /** How long the failed attempts of each open loop have waited, if at all. */
  private final Map<Long, Long> waited =
      Caffeine.newBuilder()
          .maximumSize(MAX_LOOPS)
          .executor(Runnable::run)
          .<Long, Long>build()
          .asMap();

  /** When the client sent the attempt's first {@code WATCH}, which may have been held. */
  static long startOf(Attempt attempt) {
    TurnWait wait = attempt.turnWait();
    return wait.length() > 0 && wait.from() - attempt.watchedAt() < 0
        ? wait.from()
        : attempt.watchedAt();
  }

  void onConflict(Attempt attempt) {
    if (attempt.turnWait().length() > 0) {
      waited.merge(attempt.loop().id(), attempt.turnWait().length(), Long::sum);
    }
  }

  double secondsBeforeCommit(Attempt attempt) {
    return secondsUntil(startOf(attempt), attempt);
  }

  double secondsOfAbandoned(Attempt last) {
    return secondsUntil(last.endedAt(), last);
  }

  private double secondsUntil(long end, Attempt last) {
    long waits = Objects.requireNonNullElse(waited.remove(last.loop().id()), 0L);
    return Math.max(0, end - last.loop().startedAt() - waits) / 1e9;
  }
}
