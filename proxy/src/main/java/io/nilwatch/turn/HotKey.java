package io.nilwatch.turn;

import io.nilwatch.command.Key;
import java.util.LinkedHashSet;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A key of one database and server that is conflicting, or was lately, and its queue. */
final class HotKey {
  /** A key is hot from the second nil within this time. */
  private static final long BETWEEN_NILS = TimeUnit.SECONDS.toNanos(1);

  /** It stays so for this long after its last nil or wait. */
  static final long HOT_FOR = TimeUnit.SECONDS.toNanos(2);

  final long digest;
  final HoldLimit holdLimit = new HoldLimit();
  final Benefit benefit = new Benefit();
  final EarlyHandOver earlyHandOver = new EarlyHandOver();

  /** First come first. */
  final Set<Ticket> waiting = new LinkedHashSet<>();

  @Nullable Ticket holder;

  /** Known once a client of this sidecar has watched it, if the operator's globs match it. */
  @Nullable Key name;

  int database;
  private long nilAt;
  private long hotUntil;
  private long pausedUntil;
  private long keptUntil;

  HotKey(long digest, long now) {
    this.digest = digest;
    nilAt = now - BETWEEN_NILS;
    hotUntil = now;
    pausedUntil = now;
    keptUntil = now + BETWEEN_NILS;
  }

  Key knownName() {
    return Objects.requireNonNull(name);
  }

  void onNil(long now) {
    if (now - nilAt < BETWEEN_NILS) {
      keepHot(HOT_FOR, now);
    }
    nilAt = now;
  }

  void keepHot(long length, long now) {
    hotUntil = now + Math.max(length, hotFor(now));
  }

  long hotFor(long now) {
    return Math.max(0, hotUntil - now);
  }

  void pause(long length, long now) {
    pausedUntil = now + length;
    keptUntil = pausedUntil + length;
    benefit.onPaused(length);
  }

  long pausedFor(long now) {
    return Math.max(0, pausedUntil - now);
  }

  boolean takesTurns(long now) {
    return hotFor(now) > 0 && pausedFor(now) == 0;
  }

  boolean mayBeForgotten(long now) {
    return holder == null
        && waiting.isEmpty()
        && hotFor(now) == 0
        && now - nilAt > BETWEEN_NILS
        && now - keptUntil > 0;
  }
}
