package io.nilwatch.orphan;

import io.nilwatch.command.Key;
import io.nilwatch.session.OperatorLog;
import io.nilwatch.session.Scheduler;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The windows that something other than their client has ended. They stay in the {@link
 * WindowCounts} until their time is up, so a second crash forgets none of them. A refusal does not
 * end one early, because the transaction that was refused may have been somebody else's.
 */
public final class Orphans {
  private static final long TICK = TimeUnit.SECONDS.toNanos(1);
  private static final int MAX_FAULTS = 64;

  /** How long a node that stays down is given for its failover, before the time starts to run. */
  private static final long FAILOVER = TimeUnit.MINUTES.toNanos(1);

  /** The windows that were orphaned together. */
  private static final class Fault {
    final BitSet counters = new BitSet();
    final long at;
    final String reason;
    Supplier<CompletableFuture<Boolean>> isServerReachable;
    long latestAt;

    /** When clients were last seen not to be served. */
    long unservedAt;

    Fault(long at, String reason, Supplier<CompletableFuture<Boolean>> isServerReachable) {
      this.at = at;
      this.reason = reason;
      this.isServerReachable = isServerReachable;
    }
  }

  /** Oldest first. */
  private final List<Fault> faults = new ArrayList<>();

  private final WindowCounts counts;
  private final long timeout;
  private final Scheduler scheduler;
  private final Supplier<CompletableFuture<Boolean>> canServe;
  private final OperatorLog log;
  private int serial;

  /**
   * Starts with none.
   *
   * @param timeout how long an orphan lasts once clients can be served; zero for not at all
   * @param canServe whether any server answers
   */
  public Orphans(
      WindowCounts counts,
      Duration timeout,
      Scheduler scheduler,
      Supplier<CompletableFuture<Boolean>> canServe,
      OperatorLog log) {
    this.counts = counts;
    this.timeout = timeout.toNanos();
    this.scheduler = scheduler;
    this.canServe = canServe;
    this.log = log;
  }

  WindowCounts counts() {
    return counts;
  }

  long timeout() {
    return timeout;
  }

  public boolean exist() {
    return !faults.isEmpty();
  }

  /** Takes over the windows that an earlier process left. */
  public void adopt(WindowCounts earlier) {
    if (earlier.anyOpen()) {
      add(earlier.raised(), "nilwatch was restarted", canServe);
    }
  }

  void add(BitSet counters, String reason, Supplier<CompletableFuture<Boolean>> isServerReachable) {
    if (timeout == 0) {
      return;
    }
    long now = scheduler.now();
    Fault fault = faults.isEmpty() ? null : faults.get(faults.size() - 1);
    if (fault == null || (now - fault.at > TICK && faults.size() < MAX_FAULTS)) {
      fault = new Fault(now, reason, isServerReachable);
      faults.add(fault);
      checkLater(fault);
      log.onWarning(
          ("A connection was lost inside a window (%s). Until Redis has answered for %s s, a new"
                  + " connection's first transaction is refused if it has no WATCH of its own.")
              .formatted(
                  reason, BigDecimal.valueOf(timeout, 9).stripTrailingZeros().toPlainString()));
    }
    fault.isServerReachable = isServerReachable;
    fault.latestAt = now;
    fault.unservedAt = now;
    counters.andNot(fault.counters);
    counters.stream().forEach(counter -> counts.add(counter, 1));
    fault.counters.or(counters);
    counts.setOrphanSerial(++serial | Integer.MIN_VALUE);
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  private void checkLater(Fault fault) {
    scheduler.schedule(
        () -> {
          boolean failingOver = scheduler.now() - fault.latestAt < FAILOVER;
          (failingOver ? fault.isServerReachable : canServe)
              .get()
              .thenAccept(served -> check(fault, served));
        },
        Math.min(TICK, timeout));
  }

  private void check(Fault fault, boolean served) {
    long now = scheduler.now();
    fault.unservedAt = served ? fault.unservedAt : now;
    if (now - fault.unservedAt < timeout) {
      checkLater(fault);
      return;
    }
    faults.remove(fault);
    fault.counters.stream().forEach(counter -> counts.add(counter, -1));
    if (faults.isEmpty()) {
      counts.setOrphanSerial(0);
      log.onInfo("The orphaned windows have timed out, and no transaction is refused for them.");
    }
  }

  /** What became of an orphan's connection before this time; null if there is no such orphan. */
  @Nullable String reasonBefore(long time) {
    return exist() && faults.get(0).at - time < 0 ? faults.get(0).reason : null;
  }

  boolean anyInMultiBefore(long time) {
    return anyBefore(time, counters -> counters.get(WindowCounts.IN_MULTI));
  }

  boolean mayHaveWatchedBefore(long time, int keyHash) {
    return anyBefore(
        time,
        counters ->
            counters.get(WindowCounts.UNLISTED)
                || (counters.get(WindowCounts.firstCounterOf(keyHash))
                    && counters.get(WindowCounts.secondCounterOf(keyHash))));
  }

  /** Whether an orphan from before this time may have watched a key besides these. */
  boolean mayHaveWatchedOthersBefore(long time, List<Key> keys) {
    BitSet known = new BitSet();
    known.set(WindowCounts.OPEN);
    known.set(WindowCounts.IN_MULTI);
    for (Key key : keys) {
      known.set(WindowCounts.firstCounterOf(key.hashCode()));
      known.set(WindowCounts.secondCounterOf(key.hashCode()));
    }
    return anyBefore(time, counters -> !counters.stream().allMatch(known::get));
  }

  private boolean anyBefore(long time, Predicate<BitSet> test) {
    for (Fault fault : faults) {
      if (fault.at - time < 0 && test.test(fault.counters)) {
        return true;
      }
    }
    return false;
  }
}
