package io.nilwatch.upstream;

import io.nilwatch.event.OperatorLog;
import io.nilwatch.guard.Urgency;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.ServerInfo;
import io.nilwatch.time.Scheduler;
import java.util.concurrent.TimeUnit;

/**
 * How many of a server's connections may be side connections. Other proxies and direct clients come
 * in bursts that no reading foretells, so lingering watches get only what is free in the lower half
 * of {@code maxclients}. All shares are of every connection that the server has, so they hold for
 * any number of proxies.
 */
public final class Headroom {
  private static final int RELEASE_UP_TO_PERCENT = 45;
  private static final int GIVE_WAY_PAST_PERCENT = 50;
  private static final int NEARLY_FULL_PERCENT = 90;

  /** More than a burst is expected to take between two readings. */
  private static final int AMPLE = 1000;

  private static final long READING_TRUSTED = TimeUnit.SECONDS.toNanos(10);
  private static final long AFTER_REFUSAL = TimeUnit.SECONDS.toNanos(5);
  private static final long AFTER_GIVING_WAY = TimeUnit.SECONDS.toNanos(30);
  private static final long CEILING_KEPT = TimeUnit.HOURS.toNanos(1);

  private final Scheduler clock;
  private final OperatorLog log;
  private long used;

  /** 0 if the server does not tell. */
  private long max;

  private long readAt;
  private long refusedAt;
  private long gaveWayAt;

  /** Where the server does not tell: half of the side connections at which it was last full. */
  private int ceiling = Integer.MAX_VALUE;

  private boolean warned;

  public Headroom(Scheduler clock, OperatorLog log) {
    this.clock = clock;
    this.log = log;
    readAt = clock.now() - CEILING_KEPT;
    refusedAt = readAt;
    gaveWayAt = readAt;
  }

  static boolean isRefusal(Reply reply) {
    return reply.isError("ERR max number");
  }

  /** Takes the reply to {@code INFO clients}, and returns whether it gave the limit. */
  public boolean onReading(Reply info) {
    if (info.isError()) {
      return false;
    }
    used = countIn(info, "connected_clients") + countIn(info, "cluster_connections");
    max = countIn(info, "maxclients");
    readAt = clock.now();
    return max > 0;
  }

  private static long countIn(Reply info, String field) {
    return Math.max(0, ServerInfo.numberIn(info, field));
  }

  /** The server has turned a connection away while the proxy had so many side connections. */
  void onRefusal(int sides) {
    if (max == 0 && sides > 0 && !isJustRefused()) {
      ceiling = Math.max(1, sides / 2);
    }
    refusedAt = clock.now();
    onGivingWay();
  }

  void onGivingWay() {
    gaveWayAt = clock.now();
    warn();
  }

  boolean isJustRefused() {
    return clock.now() - refusedAt < AFTER_REFUSAL;
  }

  /** A watch that was put back must not be released again at once. */
  boolean allowsLoan(Urgency urgency) {
    return urgency == Urgency.CLIENT_WAITS
        ? !isJustRefused()
        : clock.now() - gaveWayAt >= AFTER_GIVING_WAY;
  }

  /** Whether one more is worth a try, going by what is known. */
  boolean allowsOpening(Urgency urgency, int sides) {
    long now = clock.now();
    return allowsLoan(urgency)
        && (sides < ceiling || now - refusedAt >= CEILING_KEPT)
        && (now - readAt >= READING_TRUSTED || fits(used + 1, urgency));
  }

  /** For the connection that has just taken a reading. */
  boolean allowsKeeping(Urgency urgency) {
    return allowsLoan(urgency) && fits(used, urgency);
  }

  /** A transaction that is being healed holds its connection only for a moment. */
  public boolean fits(long connections, Urgency urgency) {
    int share = urgency == Urgency.CLIENT_WAITS ? NEARLY_FULL_PERCENT : RELEASE_UP_TO_PERCENT;
    boolean fits = !isPast(connections, share);
    if (!fits) {
      warn();
    }
    return fits;
  }

  private boolean isPast(long connections, int percent) {
    return max > 0 && connections * 100 > max * percent;
  }

  /** How many side connections should close. */
  long excess() {
    if (isJustRefused()) {
      return Long.MAX_VALUE;
    }
    return isPast(used, GIVE_WAY_PAST_PERCENT) ? used - max * RELEASE_UP_TO_PERCENT / 100 : 0;
  }

  public long used() {
    return used;
  }

  public long max() {
    return max;
  }

  boolean isNearlyFull() {
    return isJustRefused() || isPast(used, NEARLY_FULL_PERCENT);
  }

  boolean isAmple() {
    return max - used >= AMPLE && !isJustRefused();
  }

  private void warn() {
    if (!warned) {
      warned = true;
      log.onWarning(
          "Redis has about half or more of its maxclients in use. Side connections give way to clients, so"
              + " lingering watches stay in place meanwhile. Raise maxclients to release them.");
    }
  }
}
