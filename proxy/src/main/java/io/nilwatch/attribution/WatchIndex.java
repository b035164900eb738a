package io.nilwatch.attribution;

import io.nilwatch.attribution.Evidence.Write;
import io.nilwatch.command.Change;
import io.nilwatch.command.Key;
import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.resp.Header;
import io.nilwatch.session.Profile;
import io.nilwatch.session.Watch;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Every key that is watched through this proxy, so that a passing write can be noted against it.
 */
final class WatchIndex {
  private static final int MAX_WATCHES = 64 * 1024;
  private static final int BUCKETS = 16 * 1024;

  /** Chains by the key's hash, so that listing a watch or dismissing a key allocates nothing. */
  private final @Nullable Evidence[] buckets = new Evidence[BUCKETS];

  private int size;
  private boolean anyHiddenWrite;
  private long hiddenWriteAt;

  /** Past the limit a key goes unlisted, and its conflicts have no local writer. */
  void add(Evidence evidence) {
    if (size < MAX_WATCHES) {
      int bucket = bucket(evidence.key().hashCode());
      Evidence next = buckets[bucket];
      if (next != null) {
        next.previous = evidence;
      }
      evidence.next = next;
      evidence.listed = true;
      buckets[bucket] = evidence;
      size++;
    }
  }

  void remove(Evidence evidence) {
    if (!evidence.listed) {
      return;
    }
    Evidence previous = evidence.previous;
    Evidence next = evidence.next;
    if (previous == null) {
      buckets[bucket(evidence.key().hashCode())] = next;
    } else {
      previous.next = next;
    }
    if (next != null) {
      next.previous = previous;
    }
    evidence.previous = null;
    evidence.next = null;
    evidence.listed = false;
    size--;
  }

  private static int bucket(int hash) {
    return Key.slot(hash, BUCKETS);
  }

  void forEachOn(Key key, Consumer<Evidence> action) {
    for (Evidence at = buckets[bucket(key.hashCode())]; at != null; at = at.next) {
      if (at.key().equals(key)) {
        action.accept(at);
      }
    }
  }

  void forEach(Consumer<Evidence> action) {
    for (int i = 0; size > 0 && i < BUCKETS; i++) {
      for (Evidence at = buckets[i]; at != null; at = at.next) {
        action.accept(at);
      }
    }
  }

  /** A write whose keys are hidden counts as naming them all. */
  boolean namesWatchedKey(Request request) {
    if (size > 0 && request.hasHiddenWrites()) {
      return true;
    }
    for (int i = 0; size > 0 && i < request.keyCount(); i++) {
      if (from(buckets[bucket(request.keyHash(i))], request, i) != null) {
        return true;
      }
    }
    return false;
  }

  /** The first in a chain that is about this key of the request. */
  private static @Nullable Evidence from(@Nullable Evidence start, Request request, int key) {
    Evidence at = start;
    while (at != null && !request.keyIs(key, at.key())) {
      at = at.next;
    }
    return at;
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
        forEach(evidence -> evidence.unreportable |= kind == Kind.SWAPDB);
      }
      return;
    }
    if (request.hasHiddenWrites() && !reply.isError()) {
      anyHiddenWrite = true;
      hiddenWriteAt = now;
    }
    if (request.command().writes() && namesWatchedKey(request)) {
      noteWrite(request, request.change(reply), writer, sentAt, now);
    }
  }

  /** Whether a command through this proxy may since have written keys that it did not show. */
  boolean hasHiddenWriteSince(long time) {
    return anyHiddenWrite && hiddenWriteAt - time >= 0;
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
      Evidence at =
          request.mayWriteKey(i) ? from(buckets[bucket(request.keyHash(i))], request, i) : null;
      if (at != null) {
        Change ofKey = mayLeaveAlone(request, i) ? Change.MAYBE : change;
        Write write = new Write(writer.client(), name, database, ofKey, false, sentAt, now);
        for (; at != null; at = from(at.next, request, i)) {
          at.onWrite(write);
        }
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
