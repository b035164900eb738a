package io.nilwatch.blame;

import io.nilwatch.blame.Evidence.Presence;
import io.nilwatch.blame.Observatory.Line;
import io.nilwatch.command.Key;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Has the server report changes to watched keys, through client tracking on a connection of the
 * proxy's own. A client's connection is never put in tracking mode, so an application's own caching
 * neither loses an invalidation nor gets one of these.
 */
final class Tracker {
  private static final long KEEP_ALIVE = TimeUnit.MILLISECONDS.toNanos(750);

  private final Line line;
  private final Ledger ledger;
  private final Footprint footprint;
  private final Observatory observatory;
  private int database;
  private int tracked;
  private boolean keepingAlive;
  private boolean mayReadInfo = true;
  private boolean flushed;
  private long flushedAt;

  Tracker(Line line, Ledger ledger, Footprint footprint, Observatory observatory) {
    this.line = line;
    this.ledger = ledger;
    this.footprint = footprint;
    this.observatory = observatory;
  }

  /** Turns tracking on, and tries the commands that will be needed but name no key. */
  static Batch setUp() {
    return Batch.of("CLIENT", "TRACKING", "ON", "OPTOUT")
        .add("CLIENT", "CACHING", "NO")
        .add("TIME")
        .add("PING");
  }

  boolean isCongested() {
    return line.isCongested();
  }

  void close() {
    line.close();
  }

  /**
   * The time on the server once the keys are tracked, in microseconds; the maximum if they are not.
   */
  CompletableFuture<Long> track(List<Evidence> keys, Consumer<Reply> onError) {
    Batch rest = new Batch();
    for (Evidence evidence : keys) {
      evidence.tracker = this;
      footprint.add(evidence.key());
      if (!evidence.equals(keys.get(0))) {
        rest.addAll(register(evidence.key()));
      }
    }
    tracked += keys.size();
    keepAlive();
    // Reports that arrive ahead of the first reply are about earlier changes.
    CompletableFuture<List<Reply>> first =
        line.send(register(keys.get(0).key()))
            .whenComplete((reply, failure) -> keys.forEach(evidence -> evidence.listening = true));
    return first.thenCombine(
        line.send(rest.add("TIME")),
        (head, tail) -> {
          for (int i = 0; i < keys.size(); i++) {
            Reply usage = i == 0 ? head.get(0) : tail.get(i - 1);
            keys.get(i).existed = usage.type() == ':';
            if (usage.isError()) {
              onError.accept(usage);
              return Long.MAX_VALUE;
            }
          }
          return micros(tail.get(keys.size() - 1), Long.MAX_VALUE);
        });
  }

  /** Unlike {@code EXISTS}, this read leaves hit counts and eviction order alone. */
  private static Batch register(Key key) {
    return Batch.of("MEMORY", "USAGE", key.latin1(), "SAMPLES", "1");
  }

  static long micros(Reply time, long otherwise) {
    return time.items().size() == 2
        ? TimeUnit.SECONDS.toMicros(time.item(0).number()) + time.item(1).number()
        : otherwise;
  }

  void onUntracked() {
    tracked--;
  }

  /** The server's {@code timeout} would otherwise close the line in the middle of a long window. */
  private void keepAlive() {
    if (!keepingAlive) {
      keepingAlive = true;
      observatory.schedule(this::pingIfNeeded, KEEP_ALIVE);
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  private void pingIfNeeded() {
    keepingAlive = false;
    if (tracked > 0) {
      fence();
      keepAlive();
    }
  }

  /** True once every report of a change made before this call has arrived. */
  CompletableFuture<Boolean> fence() {
    return line.send(Batch.of("PING")).thenApply(replies -> !Reply.anyError(replies));
  }

  /**
   * Reads whether each key exists and when it expires. That also makes the server reap, and so
   * report, a key that has expired. Gives the first error, or nil.
   */
  CompletableFuture<Reply> inspect(List<Evidence> keys, int inDatabase, boolean afterAbort) {
    Batch batch = new Batch();
    if (inDatabase != database) {
      batch.add("SELECT", Integer.toString(inDatabase));
      database = inDatabase;
    }
    int offset = batch.count() + 1;
    keys.forEach(key -> batch.add("CLIENT", "CACHING", "NO").add("PTTL", key.key().latin1()));
    long sentAt = observatory.now();
    return line.send(batch)
        .thenApply(
            replies -> {
              if (offset > 1 && replies.get(0).isError()) {
                // Reads that are already on their way would go to the wrong database.
                line.close();
                return replies.get(0);
              }
              for (int i = 0; i < keys.size(); i++) {
                note(keys.get(i), replies.get(offset + 2 * i), afterAbort, sentAt);
              }
              return replies.stream().filter(Reply::isError).findFirst().orElse(Reply.NIL);
            });
  }

  private static void note(Evidence evidence, Reply ttl, boolean afterAbort, long sentAt) {
    if (ttl.isError()) {
      return;
    }
    if (afterAbort) {
      evidence.presence = ttl.number() == -2 ? Presence.GONE : Presence.PRESENT;
    } else if (ttl.number() >= 0) {
      evidence.expires = true;
      evidence.expiresAt =
          sentAt + Math.min(TimeUnit.MILLISECONDS.toNanos(ttl.number() - 1), Long.MAX_VALUE / 2);
    }
  }

  /**
   * Reports do not say in which database a key changed, which matters only if several are in use.
   */
  CompletableFuture<Boolean> isOnlyDatabase(int inUse) {
    if (!mayReadInfo) {
      return CompletableFuture.completedFuture(false);
    }
    return line.send(Batch.of("INFO", "keyspace"))
        .thenApply(
            replies -> {
              Reply info = replies.get(0);
              mayReadInfo = !info.isError("NOPERM") && !info.isError("ERR");
              return !info.isError()
                  && info.text()
                      .lines()
                      .noneMatch(
                          row -> row.startsWith("db") && !row.startsWith("db" + inUse + ":"));
            });
  }

  /** A flush of any database also empties the server's tracking table. */
  boolean sawFlushSince(long time) {
    return flushed && flushedAt - time >= 0;
  }

  void onPush(Reply push) {
    if (!push.item(0).text().equals("invalidate")) {
      return;
    }
    long now = observatory.now();
    if (push.item(1).isNil()) {
      flushed = true;
      flushedAt = now;
      footprint.clear();
    }
    for (Reply name : push.item(1).items()) {
      Key key = new Key(name.text());
      footprint.remove(key);
      for (Evidence evidence : ledger.of(key)) {
        if (equals(evidence.tracker)) {
          evidence.onReport(now);
        }
      }
    }
  }
}
