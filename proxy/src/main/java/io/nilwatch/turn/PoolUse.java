package io.nilwatch.turn;

import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * Whether waiters may have filled the clients' pool. Those who wait for a connection send nothing,
 * so the only sign is that every connection in use is queued, and that some also do other work.
 */
final class PoolUse {
  private static final long IN_USE_FOR = TimeUnit.SECONDS.toNanos(2);

  private final Set<Connection> inUse = new LinkedHashSet<>();

  /** One client's connection. It is told of commands only while some key is hot. */
  final class Connection {
    private boolean listed;
    private boolean queued;
    private long usedAt;
    private boolean didOtherWork;
    private long otherWorkAt;

    void onCommand(boolean otherWork, long now) {
      listed = listed || inUse.add(this);
      usedAt = now;
      if (otherWork) {
        didOtherWork = true;
        otherWorkAt = now;
      }
    }

    /** From asking for a turn until the end of that turn. */
    void setQueued(boolean nowQueued) {
      queued = nowQueued;
    }

    void close() {
      inUse.remove(this);
    }
  }

  boolean mayBeFull(long now) {
    boolean otherWork = false;
    for (Iterator<Connection> all = inUse.iterator(); all.hasNext(); ) {
      Connection connection = all.next();
      if (connection.queued) {
        otherWork |= connection.didOtherWork && now - connection.otherWorkAt < IN_USE_FOR;
      } else if (now - connection.usedAt < IN_USE_FOR) {
        return false;
      } else {
        connection.listed = false;
        all.remove();
      }
    }
    return otherWork;
  }
}
