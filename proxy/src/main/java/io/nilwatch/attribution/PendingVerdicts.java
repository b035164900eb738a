package io.nilwatch.attribution;

import io.nilwatch.attribution.Evidence.Presence;
import io.nilwatch.attribution.Verdict.Facts;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.Watch;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Gathers the last evidence on an aborted window. The nil itself does not wait for any of it. */
final class PendingVerdicts {
  private static final int MAX_OPEN = 2048;
  private static final int MAX_INSPECTED = 256;

  /** The reply to the winning write may be read after the loser's nil. */
  private static final long SETTLE = TimeUnit.MILLISECONDS.toNanos(5);

  private final ServerAccess access;
  private int open;

  /** One timer serves all. A verdict that finds it running waits for the next tick but one. */
  private List<Runnable> settling = new ArrayList<>();

  private List<Runnable> settledAtNextTick = new ArrayList<>();

  PendingVerdicts(ServerAccess access) {
    this.access = access;
  }

  boolean anyOpen() {
    return open > 0;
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
      Supplier<CompletableFuture<@Nullable Tracker>> tracker,
      Consumer<Reply> onError) {
    Facts unasked = new Facts(keys, complete, execSentAt, false);
    if (open >= MAX_OPEN || keys.isEmpty() || Verdict.isDecided(unasked)) {
      return CompletableFuture.completedFuture(Verdict.of(unasked));
    }
    open++;
    return afterTurn(unasked)
        .thenCompose(
            known ->
                Verdict.isExplained(known)
                    ? CompletableFuture.completedFuture(known)
                    : tracker.get().thenCompose(ready -> ask(ready, known, onError)))
        .thenCompose(this::settle)
        .thenApply(Verdict::of)
        .whenComplete((verdict, failure) -> open--);
  }

  /** A write that explains a window's only key is usually answered in the same turn as the nil. */
  private CompletableFuture<Facts> afterTurn(Facts facts) {
    if (!facts.isOfOneKey()) {
      return CompletableFuture.completedFuture(facts);
    }
    CompletableFuture<Facts> later = new CompletableFuture<>();
    access.afterTurn(() -> later.complete(facts));
    return later;
  }

  private CompletableFuture<Facts> ask(
      @Nullable Tracker tracker, Facts known, Consumer<Reply> onError) {
    List<Evidence> keys = known.keys();
    int database = keys.get(0).watch.database();
    if (tracker == null || database == Watch.ANY_DATABASE) {
      return CompletableFuture.completedFuture(known);
    }
    List<Evidence> inspected =
        keys.stream()
            .filter(key -> key.watch.database() == database)
            .sorted(Comparator.comparing(key -> !key.reported))
            .limit(MAX_INSPECTED)
            .toList();
    return tracker
        .inspect(inspected, database, onError)
        .thenCompose(
            inspection ->
                hangsOnSilence(keys)
                    ? tracker.noSwapSince(openedAt(keys))
                    : CompletableFuture.completedFuture(false))
        .thenApply(none -> new Facts(keys, known.complete(), known.execSentAt(), none))
        .thenCompose(facts -> ruleOutOtherCauses(tracker, facts));
  }

  private static CompletableFuture<Facts> ruleOutOtherCauses(Tracker tracker, Facts facts) {
    Verdict soFar = Verdict.of(facts);
    Evidence key = soFar.culprit();
    if (key == null || soFar.cause() != Cause.UNKNOWN || key.after != Presence.PRESENT) {
      return CompletableFuture.completedFuture(facts);
    }
    return tracker
        .fitsOnlyOutsider(key)
        .thenApply(
            fits -> {
              key.onlyOutsiderFits = fits;
              return facts;
            });
  }

  private static boolean hangsOnSilence(List<Evidence> keys) {
    return keys.size() > 1 && keys.stream().filter(key -> !key.isCleared()).count() == 1;
  }

  private static long openedAt(List<Evidence> keys) {
    return keys.stream().mapToLong(key -> key.watch.sentAt()).min().orElseThrow();
  }

  private CompletableFuture<Facts> settle(Facts facts) {
    if (Verdict.isDecided(facts)) {
      return CompletableFuture.completedFuture(facts);
    }
    CompletableFuture<Facts> settled = new CompletableFuture<>();
    boolean ticking = !settledAtNextTick.isEmpty();
    (ticking ? settling : settledAtNextTick).add(() -> settled.complete(facts));
    if (!ticking) {
      access.schedule(this::tick, SETTLE);
    }
    return settled;
  }

  private void tick() {
    List<Runnable> due = settledAtNextTick;
    settledAtNextTick = settling;
    settling = new ArrayList<>();
    if (!settledAtNextTick.isEmpty()) {
      access.schedule(this::tick, SETTLE);
    }
    due.forEach(Runnable::run);
  }
}
