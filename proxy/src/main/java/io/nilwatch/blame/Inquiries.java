package io.nilwatch.blame;

import io.nilwatch.blame.Verdict.Facts;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.Watch;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Gathers the last evidence on an aborted window. The nil itself does not wait for any of it. */
final class Inquiries {
  private static final int MAX_OPEN = 2048;
  private static final int MAX_INSPECTED = 256;

  /** The reply to the winning write may be read after the loser's nil. */
  private static final long SETTLE = TimeUnit.MILLISECONDS.toNanos(5);

  private final Observatory observatory;
  private int open;

  Inquiries(Observatory observatory) {
    this.observatory = observatory;
  }

  /**
   * Never fails for want of answers: what the server does not tell stays unknown.
   *
   * @param onError told of an error from the server
   */
  CompletableFuture<Verdict> judge(
      List<Evidence> keys,
      boolean complete,
      long execSentAt,
      @Nullable Tracker tracker,
      Consumer<Reply> onError) {
    Facts unasked = new Facts(keys, complete, execSentAt, false, false, false);
    if (open >= MAX_OPEN
        || keys.isEmpty()
        || keys.stream().anyMatch(key -> key.provenWrite(execSentAt) != null)) {
      return CompletableFuture.completedFuture(Verdict.of(unasked));
    }
    open++;
    CompletableFuture<Facts> asked =
        tracker == null
            ? CompletableFuture.completedFuture(unasked)
            : ask(tracker, unasked, onError);
    return asked
        .thenCompose(this::settle)
        .thenApply(Verdict::of)
        .whenComplete((verdict, failure) -> open--);
  }

  private CompletableFuture<Facts> ask(Tracker tracker, Facts known, Consumer<Reply> onError) {
    List<Evidence> keys = known.keys();
    int database = keys.get(0).watch.database();
    if (database == Watch.ANY_DATABASE) {
      return CompletableFuture.completedFuture(known);
    }
    List<Evidence> inspected =
        keys.stream()
            .filter(key -> key.watch.database() == database)
            .sorted(Comparator.comparing(key -> !key.reported))
            .limit(MAX_INSPECTED)
            .toList();
    CompletableFuture<Reply> error = tracker.inspect(inspected, database, true);
    CompletableFuture<Boolean> fenced =
        keys.size() == 1
            ? CompletableFuture.completedFuture(false)
            : tracker
                .fence()
                .whenComplete((in, failure) -> keys.forEach(key -> key.listening = false));
    CompletableFuture<Boolean> onlyDatabase =
        keys.size() == 1 || keys.stream().allMatch(key -> key.trackedThroughout)
            ? CompletableFuture.completedFuture(false)
            : tracker.isOnlyDatabase(database);
    long openedAt = keys.get(0).watch.sentAt();
    return CompletableFuture.allOf(error, fenced, onlyDatabase)
        .thenApply(
            answered -> {
              if (error.join().isError()) {
                onError.accept(error.join());
              }
              boolean reportsAreIn =
                  fenced.join()
                      && !error.join().isError()
                      && inspected.size() == keys.size()
                      && keys.stream().allMatch(key -> tracker.equals(key.tracker));
              return new Facts(
                  keys,
                  known.complete(),
                  known.execSentAt(),
                  reportsAreIn,
                  tracker.sawFlushSince(openedAt),
                  onlyDatabase.join());
            });
  }

  private CompletableFuture<Facts> settle(Facts facts) {
    CompletableFuture<Facts> settled = new CompletableFuture<>();
    observatory.schedule(() -> settled.complete(facts), SETTLE);
    return settled;
  }
}
