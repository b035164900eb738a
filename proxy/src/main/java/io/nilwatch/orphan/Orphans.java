package io.nilwatch.orphan;

import io.nilwatch.event.OperatorLog;
import io.nilwatch.orphan.WindowTable.Count;
import io.nilwatch.session.Health;
import io.nilwatch.time.Scheduler;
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

  final OrphanIndex all;
  final OrphanIndex inMulti;
  final OrphanIndex stoppingLoneWrites;

  /** Oldest first. */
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
    all = new OrphanIndex(table);
    inMulti = new OrphanIndex(table);
    stoppingLoneWrites = new OrphanIndex(table);
  }

  WindowTable table() {
    return table;
  }

  long timeout() {
    return timeout;
  }

  public boolean exist() {
    return all.size() > 0;
  }

  /**
   * Takes over the windows that an earlier process left.
   *
   * @param counted false if its file is kept, where a successor would count them a second time
   */
  public void adopt(Leftovers left, boolean counted) {
    int[] slots =
        Arrays.stream(left.marks())
            .distinct()
            .mapToInt(table::list)
            .filter(slot -> slot != WindowTable.NO_SLOT)
            .toArray();
    String reason = "nilwatch was restarted";
    long now = scheduler.now();
    add(
        new Orphan(
            now, reason, slots, left.unmarked(), left.inMulti(), left.connections(), counted),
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
    Arrays.stream(orphan.slots).forEach(table::setOrphaned);
    all.add(orphan);
    if (orphan.inMulti > 0) {
      inMulti.add(orphan);
      stoppingLoneWrites.add(orphan);
    }
    if (orphan.unwatchedLeft > 0) {
      stoppingUnwatched.add(orphan);
    }
    count(orphan, orphan.unwatchedLeft, orphan.inMulti);
    table.set(Count.SERIAL, ++serial);
    timers
        .computeIfAbsent(
            server, name -> new OrphanTimer(health, anyServer, timeout, scheduler, this::remove))
        .add(orphan);
  }

  private void count(Orphan orphan, int cut, int cutInMulti) {
    if (orphan.counted) {
      table.add(Count.CUT, cut);
      table.add(Count.CUT_IN_MULTI, cutInMulti);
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
    Stream.of(all, inMulti, stoppingLoneWrites).forEach(index -> index.remove(orphan));
    stoppingUnwatched.remove(orphan);
    Arrays.stream(orphan.slots).forEach(table::free);
    count(orphan, -orphan.unwatchedLeft, -orphan.inMulti);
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

  void chargeLoneWrite(Orphan orphan) {
    if (--orphan.loneWritesLeft == 0) {
      stoppingLoneWrites.remove(orphan);
    }
  }

  /** Uses up one of the refusals for having no watch that orphans from before this time allow. */
  @Nullable Orphan chargeUnwatched(long time) {
    Orphan orphan = OrphanIndex.oldestBefore(stoppingUnwatched, time);
    if (orphan == null) {
      return null;
    }
    count(orphan, -1, 0);
    if (--orphan.unwatchedLeft == 0) {
      stoppingUnwatched.remove(orphan);
    }
    return orphan;
  }
}
