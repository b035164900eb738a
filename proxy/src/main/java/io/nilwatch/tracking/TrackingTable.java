package io.nilwatch.tracking;

import io.nilwatch.resp.Reply;
import io.nilwatch.session.ServerInfo;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * How full the server's tracking table is. An entry outlives the connection that made it, so only
 * the server knows the sum over all sidecars and their restarts.
 */
public final class TrackingTable {
  private static final int DEFAULT_LIMIT = 50_000;

  /** The most that one proxy adds between two readings, and so the most that it can overshoot. */
  static final int GROWTH_PER_READING = 250;

  /** For this process alone, where the server does not tell. */
  private static final int LIMIT_UNREAD = 5_000;

  /** An entry for a new key takes up to 200 bytes, so this spends 1% of {@code maxmemory}. */
  private static final long MAXMEMORY_PER_ENTRY = 20_000;

  private static final long REREAD_WHEN_FULL = TimeUnit.SECONDS.toNanos(10);

  private final TrackerAccess access;
  private final AttributionPolicy policy;
  private long limit;

  /** At the latest reading. */
  private long entries;

  /** What this proxy has added since, less what it has seen go. */
  private long growth;

  private boolean reading;
  private long readAt;
  private boolean refusedSinceReading;
  private boolean warned;

  public TrackingTable(TrackerAccess access, AttributionPolicy policy) {
    this.access = access;
    this.policy = policy;
    limit = Objects.requireNonNullElse(policy.maxTrackingEntries(), LIMIT_UNREAD);
  }

  /** The server's count, or -1 if {@code INFO stats} does not give it. */
  public static long entriesIn(Reply stats) {
    return ServerInfo.numberIn(stats, "tracking_total_items");
  }

  /** The limit for a server that answers {@code INFO memory} so. */
  public static long limitFor(AttributionPolicy policy, Reply memory) {
    if (policy.maxTrackingEntries() != null) {
      return policy.maxTrackingEntries();
    }
    long maxmemory = ServerInfo.numberIn(memory, "maxmemory");
    return maxmemory > 0 ? Math.min(DEFAULT_LIMIT, maxmemory / MAXMEMORY_PER_ENTRY) : DEFAULT_LIMIT;
  }

  boolean hasRoomFor(int weight, TrackingNeed need) {
    boolean room = (entries + growth + weight) * 100 <= limit * need.percentOfTable;
    refusedSinceReading |= !room;
    if (!room && need == TrackingNeed.CONTENDED && !warned) {
      warned = true;
      access.warn(
          ("The tracking table of %s has reached nilwatch's limit of %d entries, so an outsider's"
                  + " write to one of several watched keys may find no key. If the entries are your"
                  + " own client-side caching's, raise --max-tracking-entries.")
              .formatted(access.server(), limit));
    }
    return room;
  }

  void add(int weight) {
    growth += weight;
  }

  boolean isDueForReading() {
    return !reading
        && (growth >= GROWTH_PER_READING
            || (refusedSinceReading && access.now() - readAt >= REREAD_WHEN_FULL));
  }

  /** Gives the server's count, or -1. */
  CompletableFuture<Long> read(TrackerAccess.Line line) {
    reading = true;
    long included = growth;
    // One reply has both sections, and only from Redis 7.0 can two be asked for by name.
    return line.ask("INFO").thenApply(info -> onRead(info, included));
  }

  private long onRead(Reply info, long included) {
    long counted = entriesIn(info);
    reading = false;
    readAt = access.now();
    refusedSinceReading = false;
    growth -= included;
    if (counted < 0) {
      entries += included;
    } else {
      entries = counted;
      limit = limitFor(policy, info);
    }
    return counted;
  }

  /** A flush or a restart has emptied it. */
  void clear() {
    entries = 0;
    growth = 0;
  }
}
