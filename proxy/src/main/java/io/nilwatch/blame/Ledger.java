package io.nilwatch.blame;

import io.nilwatch.blame.Evidence.Write;
import io.nilwatch.command.Change;
import io.nilwatch.command.Key;
import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.resp.Header;
import io.nilwatch.session.Profile;
import io.nilwatch.session.Watch;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Every key that is watched through this proxy, so that a passing write can be noted against it.
 */
final class Ledger {
  private static final int MAX_WATCHES = 64 * 1024;
  private static final int FILTER_SIZE = 16 * 1024;

  private final Map<Key, Set<Evidence>> byKey = new HashMap<>();

  /** Watches per hash bucket: an unwatched key is nearly always dismissed without allocating. */
  private final int[] filter = new int[FILTER_SIZE];

  private int size;

  /** Past the limit a key goes unlisted, and its conflicts have no local writer. */
  void add(Evidence evidence) {
    if (size < MAX_WATCHES) {
      byKey.computeIfAbsent(evidence.key(), key -> new LinkedHashSet<>(2)).add(evidence);
      filter[bucket(evidence.key().hashCode())]++;
      size++;
    }
  }

  boolean contains(Evidence evidence) {
    return of(evidence.key()).contains(evidence);
  }

  void remove(Evidence evidence) {
    Set<Evidence> watchers = byKey.get(evidence.key());
    if (watchers != null && watchers.remove(evidence)) {
      filter[bucket(evidence.key().hashCode())]--;
      size--;
      if (watchers.isEmpty()) {
        byKey.remove(evidence.key());
      }
    }
  }

  private static int bucket(int hash) {
    return (hash ^ (hash >>> 14)) & (FILTER_SIZE - 1);
  }

  Set<Evidence> of(Key key) {
    return byKey.getOrDefault(key, Set.of());
  }

  void forEach(Consumer<Evidence> action) {
    byKey.values().forEach(watchers -> watchers.forEach(action));
  }

  boolean namesWatchedKey(Request request) {
    for (int i = 0; size > 0 && i < request.keyCount(); i++) {
      if (filter[bucket(request.keyHash(i))] > 0 && byKey.containsKey(request.key(i))) {
        return true;
      }
    }
    return false;
  }

  void onRan(Request request, Header reply, Profile writer, long sentAt, long now) {
    if (size == 0) {
      return;
    }
    Kind kind = request.kind();
    if (kind == Kind.FLUSHDB || kind == Kind.FLUSHALL || kind == Kind.SWAPDB) {
      if (!reply.isError()) {
        int database = kind == Kind.FLUSHDB ? writer.database() : Watch.ANY_DATABASE;
        String name = request.command().name();
        Write write =
            new Write(
                writer.client(), name, database, Change.MAYBE, kind != Kind.SWAPDB, sentAt, now);
        forEach(evidence -> evidence.onWrite(write));
        forEach(evidence -> evidence.swapped |= kind == Kind.SWAPDB);
      }
    } else if (request.command().writes() && namesWatchedKey(request)) {
      noteWrite(request, request.change(reply), writer, sentAt, now);
    }
  }

  private void noteWrite(Request request, Change change, Profile writer, long sentAt, long now) {
    if (change == Change.NO) {
      return;
    }
    String name = request.command().name();
    // These two may write in a database that an argument names.
    boolean elsewhere = name.equals("MOVE") || (name.equals("COPY") && request.argumentCount() > 4);
    int database = elsewhere ? Watch.ANY_DATABASE : writer.database();
    for (int i = 0; i < request.keyCount(); i++) {
      if (request.mayWriteKey(i)) {
        Change ofKey = mayLeaveAlone(request, i) ? Change.MAYBE : change;
        Write write = new Write(writer.client(), name, database, ofKey, false, sentAt, now);
        of(request.key(i)).forEach(evidence -> evidence.onWrite(write));
      }
    }
  }

  /** These succeed without a change onto their own key, or onto a set that has the member. */
  private static boolean mayLeaveAlone(Request request, int key) {
    String name = request.command().name();
    boolean smove = name.equals("SMOVE");
    return (smove || name.equals("RENAME"))
        && request.keyCount() == 2
        && ((smove && key == 1) || request.key(0).equals(request.key(1)));
  }
}
