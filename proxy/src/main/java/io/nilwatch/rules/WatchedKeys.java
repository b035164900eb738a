package io.nilwatch.rules;

import io.nilwatch.command.Change;
import io.nilwatch.command.Command;
import io.nilwatch.command.Key;
import io.nilwatch.command.Request;
import io.nilwatch.resp.Header;
import io.nilwatch.session.Profile;
import io.nilwatch.session.Watch;
import io.nilwatch.session.WatchIndex;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The latest read and the latest write, by any connection, of each key that was watched lately. A
 * key that loses its place counts as read and not written, so a crowded table only lowers
 * certainty.
 */
final class WatchedKeys {
  private static final int SIZE = 4096;
  private static final int MAX_FOLLOWED = 1024;
  private static final int MAX_FOLLOWED_BYTES = 1024;
  private static final Set<String> DELETING = Set.of("DEL", "UNLINK", "GETDEL");

  /** A command that changed a key, and its connection's number. */
  record Write(String command, long connection) {}

  private record Followed(Watch watch, WatchIndex index, long at) {}

  private static final class Entry {
    int hash;
    long since;

    /** Of this key alone; two reads can have one time. */
    long reads;

    long readAt;
    boolean readByHget;
    @Nullable Command write;
    long writtenAt;
    long writer;
    int database;

    /** The shape of the latest transaction that wrote the key under a watch on it, or 0. */
    int guardedShape;
  }

  private final @Nullable Entry[] entries = new Entry[SIZE];

  /** Oldest first. */
  private final Map<Key, Followed> followed = new LinkedHashMap<>();

  private boolean flushed;
  private long flushedAt;

  void onWatchSent(Watch watch) {
    int hash = watch.keyHash();
    if (entryOf(hash) == null) {
      Entry old = entries[Key.slot(hash, SIZE)];
      Entry entry = old == null ? new Entry() : old;
      entry.hash = hash;
      entry.since = watch.sentAt();
      entry.reads = 0;
      entry.write = null;
      entry.guardedShape = 0;
      entries[Key.slot(hash, SIZE)] = entry;
    }
  }

  /** A plain write is seen only if its key is in the index, so an ended watch stays a while. */
  void follow(Watch watch, WatchIndex index, long now) {
    if (watch.key().latin1().length() > MAX_FOLLOWED_BYTES) {
      return;
    }
    index.hold(watch);
    Followed earlier = followed.remove(watch.key());
    if (earlier != null) {
      earlier.index.letGo(earlier.watch);
    }
    followed.put(watch.key(), new Followed(watch, index, now));
    forgetOld(now);
  }

  private void forgetOld(long now) {
    for (Iterator<Followed> all = followed.values().iterator(); all.hasNext(); ) {
      Followed oldest = all.next();
      if (followed.size() <= MAX_FOLLOWED && now - oldest.at <= RuleCheck.RECENT) {
        return;
      }
      all.remove();
      oldest.index.letGo(oldest.watch);
    }
  }

  void onRead(int keyHash, Command command, long now) {
    Entry entry = entryOf(keyHash);
    if (entry != null) {
      entry.reads++;
      entry.readAt = now;
      entry.readByHget = command.name().equals("HGET");
    }
  }

  void onWrite(Request request, Header reply, Profile writer, long now) {
    for (int i = 0; i < request.keyCount(); i++) {
      Entry entry = request.mayWriteKey(i) ? entryOf(request.keyHash(i)) : null;
      if (entry != null
          && request.changeOfKey(i, request.change(reply)) == Change.YES
          && !request.mayWriteElsewhere()) {
        // A deletion leaves nothing that could be overwritten.
        entry.write = DELETING.contains(request.command().name()) ? null : request.command();
        entry.writtenAt = now;
        entry.writer = writer.client().id();
        entry.database = writer.database();
      }
    }
    if (!followed.isEmpty()) {
      forgetOld(now);
    }
  }

  void onFlush(long now) {
    flushed = true;
    flushedAt = now;
  }

  /** The write that the watched key holds now, if it was answered after that time. */
  @Nullable Write writeSince(Watch watch, long time) {
    Entry entry = entryOf(watch.keyHash());
    if (entry == null
        || entry.write == null
        || entry.database != watch.database()
        || entry.writtenAt - time <= 0
        || (flushed && flushedAt - entry.writtenAt >= 0)) {
      return null;
    }
    return new Write(entry.write.name(), entry.writer);
  }

  /** Whether no connection has read the key since its {@code WATCH} was sent, for certain. */
  boolean isUnread(Watch watch) {
    Entry entry = entryOf(watch.keyHash());
    return entry != null
        && watch.sentAt() - entry.since >= 0
        && (entry.reads == 0 || entry.readAt - watch.sentAt() < 0);
  }

  /** Whether the key has been read since its {@code WATCH} was sent, and last by {@code HGET}. */
  boolean isReadByHget(Watch watch) {
    Entry entry = entryOf(watch.keyHash());
    return entry != null
        && entry.reads > 0
        && entry.readByHget
        && entry.readAt - watch.sentAt() >= 0;
  }

  /** How often the key has been read since it was first watched, or -1 if that is not known. */
  long readsOf(Watch watch) {
    Entry entry = entryOf(watch.keyHash());
    return entry == null || watch.sentAt() - entry.since < 0 ? -1 : entry.reads;
  }

  /** Whether the key has been read or written since it was first watched. */
  boolean isInUse(Watch watch) {
    Entry entry = entryOf(watch.keyHash());
    return entry != null && (entry.reads > 0 || entry.write != null);
  }

  void onGuardedWrite(Watch watch, int shape) {
    Entry entry = entryOf(watch.keyHash());
    if (entry != null) {
      entry.guardedShape = shape;
    }
  }

  /** Whether commands of this shape were the last to write the key under a watch on it. */
  boolean isGuardedIn(Watch watch, int shape) {
    Entry entry = entryOf(watch.keyHash());
    return entry != null && entry.guardedShape == shape;
  }

  private @Nullable Entry entryOf(int hash) {
    Entry entry = entries[Key.slot(hash, SIZE)];
    return entry != null && entry.hash == hash ? entry : null;
  }
}
