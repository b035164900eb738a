package io.nilwatch.tracking;

import io.nilwatch.command.Key;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.ServerInfo;

/** What attribution needs of a server, for trying it out with no conflict. */
public final class AttributionNeeds {
  private AttributionNeeds() {}

  /** The commands without which there is no tracker. The reads go first, so they are untracked. */
  public static Batch commands(Key key) {
    return KeyReads.addQuietRead(key, new Batch())
        .add("PTTL", key.latin1())
        .addAll(Tracker.setUp());
  }

  /** Takes the reply to {@code INFO commandstats}. */
  public static boolean countsSwaps(Reply statistics) {
    return Tracker.swapsIn(statistics) >= 0;
  }

  public static boolean fieldsCanExpire(ServerInfo server) {
    return FieldExpiry.canHappenOn(server);
  }

  /** Takes the reply to {@code INFO stats}. */
  public static boolean countsFieldExpiry(ServerInfo server, Reply statistics) {
    return FieldExpiry.countIn(statistics, server) >= 0;
  }

  /** How many tracking entries there may be before the first keys go untracked. */
  public static long roomForCalmKeys(long limit) {
    return limit * TrackingNeed.CALM.percentOfTable / 100;
  }
}
