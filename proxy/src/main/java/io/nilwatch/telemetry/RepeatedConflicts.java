package io.nilwatch.telemetry;

import io.nilwatch.event.Conflict;
import io.nilwatch.event.Writer;
import io.nilwatch.time.TokenBucket;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Thins out a storm's records. Past a rate, a conflict of the same kind and writer as a recent one
 * gets no record or trace of its own. For the telemetry thread only.
 */
final class RepeatedConflicts {
  static final int RECORDS_PER_SECOND = 100;
  static final int RECORDS_AT_ONCE = 2_000;

  private static final long REMEMBERED_FOR = Duration.ofSeconds(1).toNanos();
  private static final int MAX_KINDS = 1024;

  /** A kind alone would not tell a peer's clients apart. */
  private record Recorded(ConflictKind kind, @Nullable String writer) {}

  private final Set<Recorded> recorded = new HashSet<>();
  private final TokenBucket records = new TokenBucket(RECORDS_PER_SECOND, RECORDS_AT_ONCE);
  private boolean pastRate;
  private long pastRateAt;

  /**
   * Whether the conflict is only to be counted. If not, it is taken to get a record.
   *
   * @param traced whether its loop has a trace, which must not have gaps
   */
  boolean isRepeat(Conflict conflict, ConflictKind kind, boolean traced) {
    long now = conflict.attempt().endedAt();
    if (pastRate && now - pastRateAt >= REMEMBERED_FOR) {
      pastRate = false;
      recorded.clear();
    }
    boolean withinRate = records.take(now);
    if (!withinRate && !pastRate) {
      pastRate = true;
      pastRateAt = now;
    }
    if (!pastRate || conflict.advice() != null) {
      return false;
    }
    Writer writer = conflict.writer();
    Recorded one = new Recorded(kind, writer == null ? null : writer.client().name());
    boolean known = recorded.size() < MAX_KINDS ? !recorded.add(one) : recorded.contains(one);
    return known && !withinRate && !traced;
  }
}
