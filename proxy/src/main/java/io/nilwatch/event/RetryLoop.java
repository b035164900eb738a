package io.nilwatch.event;

import io.nilwatch.note.Site;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * What the attempts of one retry loop share.
 *
 * @param id unique within this process
 * @param traceparent the W3C header from a note or an {@code ECHO}, if there was one
 * @param startedAt the first attempt's {@code WATCH}, on the {@link System#nanoTime} scale
 */
public record RetryLoop(
    long id, @Nullable String traceparent, long startedAt, @Nullable Site site) {
  /** A loop is over when its keys are not watched again within so many nanoseconds of a nil. */
  public static final long MAX_PAUSE = TimeUnit.SECONDS.toNanos(2);

  private static final AtomicLong STARTED = new AtomicLong();

  public boolean isUnder(@Nullable String parent) {
    return parent != null && parent.equals(traceparent);
  }

  public static RetryLoop start(@Nullable String traceparent, long startedAt, @Nullable Site site) {
    return new RetryLoop(STARTED.incrementAndGet(), traceparent, startedAt, site);
  }
}
