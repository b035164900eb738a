package io.nilwatch.orphan;

import io.nilwatch.command.Key;
import io.nilwatch.orphan.WindowTable.Count;
import io.nilwatch.session.Health;
import io.nilwatch.session.OperatorLog;
import io.nilwatch.session.Scheduler;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The windows that something other than their client has ended. They stay in the {@link
 * WindowTable} until their time is up, so a second crash forgets none of them. A refusal does not
 * end one early, because the transaction that was refused may have been somebody else's.
 */
public final class Orphans {
  private static final long BETWEEN_WARNINGS = TimeUnit.SECONDS.toNanos(1);
  private static final String EVERY_SERVER = "";

  // Each set has the oldest first.
  private final Set<Orphan> all = new LinkedHashSet<>();
  private final Map<Long, Set<Orphan>> byMark = new HashMap<>();
  private final Set<Orphan> unmarked = new LinkedHashSet<>();
  private final Set<Orphan> inMulti = new LinkedHashSet<>();
  private final Set<Orphan> stoppingUnwatched = new LinkedHashSet<>();

  private final Map<String, OrphanTimer> timers = new HashMap<>();
  private final WindowTable table;
  private final long timeout;
  private final Scheduler scheduler;
  private final Supplier<CompletableFuture<Health>> anyServer;
  private final OperatorLog log;
  private long serial;
  private long warnedAt;

  /**
   * Starts with none.
   *
   * @param timeout how long an orphan lasts once clients can be served; zero for not at all
   */
  public Orphans(
      WindowTable table,
      Duration timeout,
      Scheduler scheduler,
      Supplier<CompletableFuture<Health>> anyServer,
      OperatorLog log) {
    this.table = table;
    this.timeout = timeout.toNanos();
    this.scheduler = scheduler;
    this.anyServer = anyServer;
    this.log = log;
  }

  WindowTable table() {
    return table;
  }

  long timeout() {
    return timeout;
  }

  public boolean exist() {
    return !all.isEmpty();
  }

  /** Takes over the windows that an earlier process left. */
  public void adopt(Leftovers left) {
    int[] slots =
        Arrays.stream(left.marks())
            .mapToInt(table::list)
            .filter(slot -> slot != WindowTable.NO_SLOT)
            .toArray();
    String reason = "nilwatch was restarted";
    long now = scheduler.now();
    add(
        new Orphan(now, reason, slots, left.unmarked(), left.inMulti(), left.connections()),
        EVERY_SERVER,
        anyServer);
  }

  /** Takes over its slots. */
  void add(Orphan orphan, String server, Supplier<CompletableFuture<Health>> health) {
    boolean stopsNothing =
        orphan.slots.length == 0 && orphan.unmarked == null && orphan.unwatchedLeft == 0;
    if (timeout == 0 || stopsNothing || all.size() == WindowTable.SIZE) {
      Arrays.stream(orphan.slots).forEach(table::free);
      return;
    }
    warnOf(orphan);
    all.add(orphan);
    for (int slot : orphan.slots) {
      table.setOrphaned(slot);
      byMark.computeIfAbsent(table.markIn(slot), mark -> new LinkedHashSet<>(2)).add(orphan);
    }
    addIf(orphan.unmarked != null, unmarked, orphan);
    addIf(orphan.inMulti > 0, inMulti, orphan);
    addIf(orphan.unwatchedLeft > 0, stoppingUnwatched, orphan);
    table.add(Count.CUT, orphan.unwatchedLeft);
    table.add(Count.CUT_IN_MULTI, orphan.inMulti);
    table.set(Count.SERIAL, ++serial);
    timers
        .computeIfAbsent(
            server, name -> new OrphanTimer(health, anyServer, timeout, scheduler, this::remove))
        .add(orphan);
  }

  private static void addIf(boolean belongs, Set<Orphan> set, Orphan orphan) {
    if (belongs) {
      set.add(orphan);
    }
  }

  private void warnOf(Orphan orphan) {
    if (exist() && orphan.cutAt - warnedAt < BETWEEN_WARNINGS) {
      return;
    }
    warnedAt = orphan.cutAt;
    log.onWarning(
        ("A connection was lost inside a window (%s). Until Redis has served for %s s, a new"
                + " connection's first transaction is refused if it writes that window's keys"
                + " without watching them.%s")
            .formatted(
                orphan.reason,
                BigDecimal.valueOf(timeout, 9).stripTrailingZeros().toPlainString(),
                orphan.unwatchedLeft == 0
                    ? ""
                    : " So is one that has no WATCH at all, once for each connection lost."));
  }

  private void remove(Orphan orphan) {
    Stream.of(all, unmarked, inMulti, stoppingUnwatched).forEach(set -> set.remove(orphan));
    for (int slot : orphan.slots) {
      byMark.computeIfPresent(
          table.markIn(slot), (mark, set) -> set.remove(orphan) && set.isEmpty() ? null : set);
      table.free(slot);
    }
    table.add(Count.CUT, -orphan.unwatchedLeft);
    table.add(Count.CUT_IN_MULTI, -orphan.inMulti);
    timers.values().removeIf(OrphanTimer::isEmpty);
    if (!exist()) {
      table.set(Count.SERIAL, 0);
      log.onInfo("The orphaned windows have timed out, and no transaction is refused for them.");
    }
  }

  /** A client's write has been queued, which shows more than a {@code PING} that is refused. */
  void onServed(String server) {
    Stream.of(server, EVERY_SERVER)
        .map(timers::get)
        .filter(Objects::nonNull)
        .forEach(OrphanTimer::onServing);
  }

  boolean anyBefore(long time) {
    return anyBefore(all, time);
  }

  boolean anyInMultiBefore(long time) {
    return anyBefore(inMulti, time);
  }

  private static boolean anyBefore(Set<Orphan> set, long time) {
    return !set.isEmpty() && set.iterator().next().isOlderThan(time);
  }

  /** Those from before this time that watched the key. */
  Stream<Orphan> watching(Key key, int database, long time) {
    long mark = KeyMark.of(key, database);
    return Stream.concat(
            Stream.of(mark, KeyMark.inAnyDatabase(mark))
                .flatMap(either -> byMark.getOrDefault(either, Set.of()).stream()),
            unmarked.stream().filter(old -> old.unmarked != null && old.unmarked.test(key)))
        .filter(orphan -> orphan.isOlderThan(time));
  }

  /** Uses up one of the refusals for having no watch that orphans from before this time allow. */
  @Nullable Orphan chargeUnwatched(long time) {
    if (!anyBefore(stoppingUnwatched, time)) {
      return null;
    }
    Orphan orphan = stoppingUnwatched.iterator().next();
    table.add(Count.CUT, -1);
    if (--orphan.unwatchedLeft == 0) {
      stoppingUnwatched.remove(orphan);
    }
    return orphan;
  }
}
