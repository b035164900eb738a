package io.nilwatch.tracking;

import io.nilwatch.resp.Reply;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * A count in the server's {@code INFO}, of something that changes keys and leaves no other trace.
 * The reply is long, so conflicts that come together share one reading.
 */
@SuppressWarnings("FutureReturnValueIgnored")
final class Statistic {
  private static final long GATHER = TimeUnit.MILLISECONDS.toNanos(25);

  private final TrackerAccess.Line line;
  private final TrackerAccess access;
  private final String section;
  private final ToLongFunction<Reply> count;
  private @Nullable CompletableFuture<Boolean> nextReading;
  private long latest;
  private long countedAt;

  /**
   * @param count finds it in the section, or gives -1 if the server withholds it
   */
  Statistic(
      TrackerAccess.Line line, TrackerAccess access, String section, ToLongFunction<Reply> count) {
    this.line = line;
    this.access = access;
    this.section = section;
    this.count = count;
  }

  /** True only if it is certain that the count has not risen between then and now. */
  CompletableFuture<Boolean> noneSince(long time) {
    if (nextReading == null) {
      CompletableFuture<Boolean> due = new CompletableFuture<>();
      access.schedule(() -> due.complete(true), GATHER);
      nextReading = due.thenCompose(now -> read());
    }
    return nextReading.thenApply(read -> read && (latest == 0 || time - countedAt > 0));
  }

  private CompletableFuture<Boolean> read() {
    nextReading = null;
    return line.ask("INFO", section).thenApply(this::note);
  }

  private boolean note(Reply info) {
    long now = count.applyAsLong(info);
    if (now < 0) {
      return false;
    }
    if (now != latest) {
      latest = now;
      countedAt = access.now();
    }
    return true;
  }
}
