package io.nilwatch.rules;

import io.nilwatch.command.Command;
import io.nilwatch.command.Key;
import io.nilwatch.command.Request;
import io.nilwatch.session.Session;
import io.nilwatch.session.Watch;
import org.jspecify.annotations.Nullable;

/**
 * A connection's last few reads since its last transaction, by the hash of the key. All plain
 * traffic comes here, so it allocates nothing.
 */
final class RecentReads {
  private static final int SIZE = 8;

  record Read(String command, long sentAt) {}

  private final int[] hashes = new int[SIZE];
  private final long[] times = new long[SIZE];
  private final Command[] commands = new Command[SIZE];
  private final int[] databases = new int[SIZE];
  private final WatchedKeys watchedKeys;
  private final DatabaseReads databaseReads;
  private final Session session;
  private int next;
  private int count;

  RecentReads(SharedRuleState shared, Session session) {
    watchedKeys = shared.watchedKeys;
    databaseReads = shared.databaseReads;
    this.session = session;
  }

  void onSent(Request request, long now) {
    if (request.keyCount() == 0) {
      if (request.hasLeadingKey()) {
        note(request, request.leadingKeyHash(), now);
      }
    } else if (!request.command().writes() || request.hasHiddenKeys()) {
      for (int i = 0; i < request.keyCount(); i++) {
        note(request, request.keyHash(i), now);
      }
    }
  }

  private void note(Request request, int hash, long now) {
    watchedKeys.onRead(hash, request.command(), now);
    if (databaseReads.isInUse()) {
      boolean inDoubt = session.backlog().changesMoreThanWatches();
      databases[next] = inDoubt ? Watch.ANY_DATABASE : session.profile().database();
      databaseReads.onRead(hash, databases[next], now);
    }
    hashes[next] = hash;
    times[next] = now;
    commands[next] = request.command();
    next = (next + 1) % SIZE;
    count = Math.min(count + 1, SIZE);
  }

  @Nullable Read latestOf(Key key) {
    for (int age = 1; age <= count; age++) {
      int at = (next - age + SIZE) % SIZE;
      if (hashes[at] == key.hashCode()) {
        return new Read(commands[at].name(), times[at]);
      }
    }
    return null;
  }

  /** Looks back past the last transaction too. */
  @Nullable Read latestBetween(Key key, long from, long to) {
    for (int age = 1; age <= SIZE; age++) {
      int at = (next - age + SIZE) % SIZE;
      if (isOf(at, key, from) && to - times[at] >= 0) {
        return new Read(commands[at].name(), times[at]);
      }
    }
    return null;
  }

  /** So does this. The database can be {@link Watch#ANY_DATABASE}. */
  boolean hasRead(Key key, int database, long start) {
    for (int at = 0; at < SIZE; at++) {
      boolean anywhere = database == Watch.ANY_DATABASE || databases[at] == Watch.ANY_DATABASE;
      if (isOf(at, key, start) && (anywhere || databases[at] == database)) {
        return true;
      }
    }
    return false;
  }

  private boolean isOf(int at, Key key, long start) {
    return hashes[at] == key.hashCode() && commands[at] != null && times[at] - start >= 0;
  }

  void clear() {
    count = 0;
  }
}
