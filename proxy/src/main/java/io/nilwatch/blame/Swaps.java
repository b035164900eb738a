package io.nilwatch.blame;

import io.nilwatch.blame.Observatory.Line;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * {@code SWAPDB} changes keys without a report, so silence clears a key only if none has run. The
 * server's command statistics tell. They are long, so conflicts that come together share one
 * reading.
 */
final class Swaps {
  private static final Pattern CALLS = Pattern.compile("cmdstat_swapdb:calls=(\\d+)");
  private static final long GATHER = TimeUnit.MILLISECONDS.toNanos(25);

  private final Line line;
  private final Observatory observatory;
  private @Nullable CompletableFuture<Boolean> nextReading;
  private boolean refused;
  private long calls;
  private long countedAt;

  Swaps(Line line, Observatory observatory) {
    this.line = line;
    this.observatory = observatory;
  }

  /** True only if it is certain that none has run between then and now. */
  CompletableFuture<Boolean> noneSince(long time) {
    if (refused) {
      return CompletableFuture.completedFuture(false);
    }
    if (nextReading == null) {
      CompletableFuture<Boolean> due = new CompletableFuture<>();
      observatory.schedule(() -> due.complete(true), GATHER);
      nextReading = due.thenCompose(now -> read());
    }
    return nextReading.thenApply(read -> read && (calls == 0 || time - countedAt > 0));
  }

  private CompletableFuture<Boolean> read() {
    nextReading = null;
    return line.send(Batch.of("INFO", "commandstats")).thenApply(replies -> note(replies.get(0)));
  }

  private boolean note(Reply statistics) {
    refused = statistics.isError("NOPERM") || statistics.isError("ERR");
    Matcher found = CALLS.matcher(statistics.text());
    long latest = found.find() ? Long.parseLong(found.group(1)) : 0;
    if (!statistics.isError() && latest != calls) {
      calls = latest;
      countedAt = observatory.now();
    }
    return !statistics.isError();
  }
}
