package io.nilwatch.attribution;

import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A count in the server's {@code INFO}, of something that changes keys and leaves no other trace.
 * The reply is long, so conflicts that come together share one reading.
 */
final class Statistic {
  private static final long GATHER = TimeUnit.MILLISECONDS.toNanos(25);

  private final OptionalCommands commands;
  private final ServerAccess access;
  private final String section;
  private final Pattern count;
  private final Pattern zeroIfUnlisted;
  private @Nullable CompletableFuture<Boolean> nextReading;
  private long latest;
  private long countedAt;

  /**
   * @param count has the number as its first group
   * @param zeroIfUnlisted finds the sign that a missing count is zero, and not merely withheld
   */
  Statistic(
      OptionalCommands commands,
      ServerAccess access,
      String section,
      Pattern count,
      Pattern zeroIfUnlisted) {
    this.commands = commands;
    this.access = access;
    this.section = section;
    this.count = count;
    this.zeroIfUnlisted = zeroIfUnlisted;
  }

  /** True only if it is certain that the count has not risen between then and now. */
  CompletableFuture<Boolean> noneSince(long time) {
    if (commands.isRefused("INFO")) {
      return CompletableFuture.completedFuture(false);
    }
    if (nextReading == null) {
      CompletableFuture<Boolean> due = new CompletableFuture<>();
      access.schedule(() -> due.complete(true), GATHER);
      nextReading = due.thenCompose(now -> read());
    }
    return nextReading.thenApply(read -> read && (latest == 0 || time - countedAt > 0));
  }

  private CompletableFuture<Boolean> read() {
    nextReading = null;
    return commands.ask("INFO", Batch.of("INFO", section)).thenApply(this::note);
  }

  private boolean note(Reply info) {
    Matcher found = count.matcher(info.text());
    boolean listed = found.find();
    if (info.isError() || !(listed || zeroIfUnlisted.matcher(info.text()).find())) {
      return false;
    }
    long now = listed ? Long.parseLong(found.group(1)) : 0;
    if (now != latest) {
      latest = now;
      countedAt = access.now();
    }
    return true;
  }
}
