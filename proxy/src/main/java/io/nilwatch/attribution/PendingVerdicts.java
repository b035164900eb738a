package io.nilwatch.attribution;

import io.nilwatch.attribution.Verdict.Facts;
import io.nilwatch.command.Key;
import io.nilwatch.event.Cause;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.Watch;
import io.nilwatch.time.TokenBucket;
import io.nilwatch.tracking.Evidence;
import io.nilwatch.tracking.Evidence.Presence;
import io.nilwatch.tracking.Tracker;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Gathers the last evidence on an aborted window. The nil itself does not wait for any of it. */
@SuppressWarnings("FutureReturnValueIgnored")
final class PendingVerdicts {
  /** Past this rate, nils of one-key windows wait to share a read of their key. */
  static final int READS_PER_SECOND = 100;

  static final int READS_AT_ONCE = 1_000;

  private static final int MAX_OPEN = 2048;
  private static final int MAX_INSPECTED = 256;

  /** The reply to the winning write may be read after the loser's nil. */
  private static final long SETTLE = TimeUnit.MILLISECONDS.toNanos(5);

  private static final long SHARE = TimeUnit.MILLISECONDS.toNanos(25);

  private record Pending(
      Facts facts,
      Supplier<CompletableFuture<@Nullable Tracker>> tracker,
      Consumer<Reply> onError,
      CompletableFuture<Verdict> verdict) {
    Evidence firstKey() {
      return facts.keys().get(0);
    }

    Pending knowing(Facts more) {
      return new Pending(more, tracker, onError, verdict);
    }
  }

  private record KeyInDatabase(Key key, int database) {}

  private final ServerAccess access;
  private final TokenBucket reads = new TokenBucket(READS_PER_SECOND, READS_AT_ONCE);
  private int open;
  private List<Pending> untilPassEnds = new ArrayList<>();
  private List<Pending> sharing = new ArrayList<>();

  /** One timer serves all. A verdict that finds it running waits for the next tick but one. */
  private List<Pending> settling = new ArrayList<>();

  private List<Pending> settledAtNextTick = new ArrayList<>();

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
    Pending pending = new Pending(unasked, tracker, onError, new CompletableFuture<>());
    if (unasked.isOfOneKey()) {
      // A write that explains a window's only key is usually answered in the same pass as the nil.
      if (untilPassEnds.isEmpty()) {
        access.afterPass(this::onPassEnded);
      }
      untilPassEnds.add(pending);
    } else {
      ask(List.of(pending));
    }
    return pending.verdict;
  }

  private void onPassEnded() {
    List<Pending> due = untilPassEnds;
    untilPassEnds = new ArrayList<>();
    for (Pending pending : due) {
      if (Verdict.isExplained(pending.facts)) {
        settle(pending);
      } else if (reads.take(access.now())) {
        ask(List.of(pending));
      } else {
        if (sharing.isEmpty()) {
          access.schedule(this::askOncePerKey, SHARE);
        }
        sharing.add(pending);
      }
    }
  }

  private void askOncePerKey() {
    List<Pending> due = sharing;
    sharing = new ArrayList<>();
    Map<KeyInDatabase, List<Pending>> byKey = new HashMap<>();
    for (Pending pending : due) {
      Watch watch = pending.firstKey().watch;
      if (Verdict.isExplained(pending.facts)) {
        finish(pending);
      } else {
        byKey
            .computeIfAbsent(
                new KeyInDatabase(watch.key(), watch.database()), key -> new ArrayList<>())
            .add(pending);
      }
    }
    byKey.values().forEach(this::ask);
  }

  /** The windows are one, or several of the same key. */
  private void ask(List<Pending> windows) {
    CompletableFuture<@Nullable Tracker> inspected =
        windows.get(0).tracker.get().thenCompose(tracker -> inspect(tracker, windows));
    for (Pending pending : windows) {
      inspected
          .thenCompose(
              tracker ->
                  tracker == null
                      ? CompletableFuture.completedFuture(pending.facts)
                      : ruleOut(tracker, pending.facts))
          .whenComplete(
              (facts, failure) -> {
                if (failure == null) {
                  settle(pending.knowing(facts));
                } else {
                  fail(pending, failure);
                }
              });
    }
  }

  /** Gives the tracker back, or null if there was nothing to ask it. */
  private static CompletableFuture<@Nullable Tracker> inspect(
      @Nullable Tracker tracker, List<Pending> windows) {
    int database = windows.get(0).firstKey().watch.database();
    if (tracker == null || database == Watch.ANY_DATABASE) {
      return CompletableFuture.completedFuture(null);
    }
    List<Evidence> keys = new ArrayList<>();
    for (Pending pending : windows) {
      pending.facts.keys().stream()
          .filter(key -> key.watch.database() == database)
          .sorted(Comparator.comparing(key -> !key.reported))
          .limit(MAX_INSPECTED)
          .forEach(keys::add);
    }
    return tracker
        .inspect(keys, database, windows.get(0).onError)
        .<@Nullable Tracker>thenApply(read -> tracker);
  }

  /** Rules out what changes a key and leaves no report. */
  private static CompletableFuture<Facts> ruleOut(Tracker tracker, Facts known) {
    List<Evidence> keys = known.keys();
    CompletableFuture<Boolean> noSwap =
        hangsOnSilence(keys)
            ? tracker.noSwapSince(openedAt(keys))
            : CompletableFuture.completedFuture(false);
    return noSwap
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

  private void settle(Pending pending) {
    if (Verdict.isDecided(pending.facts)) {
      finish(pending);
      return;
    }
    boolean ticking = !settledAtNextTick.isEmpty();
    (ticking ? settling : settledAtNextTick).add(pending);
    if (!ticking) {
      access.schedule(this::tick, SETTLE);
    }
  }

  private void tick() {
    List<Pending> due = settledAtNextTick;
    settledAtNextTick = settling;
    settling = new ArrayList<>();
    if (!settledAtNextTick.isEmpty()) {
      access.schedule(this::tick, SETTLE);
    }
    due.forEach(this::finish);
  }

  private void finish(Pending pending) {
    Verdict verdict;
    try {
      verdict = Verdict.of(pending.facts);
    } catch (RuntimeException bug) {
      fail(pending, bug);
      return;
    }
    open--;
    pending.verdict.complete(verdict);
  }

  private void fail(Pending pending, Throwable bug) {
    open--;
    pending.verdict.completeExceptionally(bug);
  }
}
