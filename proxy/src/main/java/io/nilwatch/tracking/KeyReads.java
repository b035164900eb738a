package io.nilwatch.tracking;

import io.nilwatch.command.Key;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import io.nilwatch.tracking.TrackerAccess.Line;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * The tracker's reads of keys. {@code MEMORY USAGE} leaves hit counts and eviction order alone and
 * raises no {@code keymiss} event, so {@code PTTL} is asked only of a key that is there.
 */
final class KeyReads {
  /** What {@code PTTL} says of a key that does not exist. */
  static final long ABSENT = -2;

  private final Line line;
  private int database;

  KeyReads(Line line) {
    this.line = line;
  }

  /** Gives the batch's replies, or as many errors if the database cannot be selected. */
  CompletableFuture<List<Reply>> send(int inDatabase, Batch batch) {
    if (inDatabase == database) {
      return line.send(batch);
    }
    database = inDatabase;
    return line.send(Batch.of("SELECT", Integer.toString(inDatabase)).addAll(batch))
        .thenApply(
            replies -> {
              if (!replies.get(0).isError()) {
                return replies.subList(1, replies.size());
              }
              // Reads that are already on their way would go to the wrong database.
              line.close();
              return Collections.nCopies(batch.count(), replies.get(0));
            });
  }

  /** Answered with nil for a key that does not exist. One that has expired exists until reaped. */
  static Batch addQuietRead(Key key, Batch batch) {
    return batch.add("MEMORY", "USAGE", key.latin1(), "SAMPLES", "1");
  }

  /** Keeps the next read from leaving a tracking entry. */
  static Batch untracked(Batch batch) {
    return batch.add("CLIENT", "CACHING", "NO");
  }

  /**
   * Gives each key's {@code PTTL}, or nothing after an error. It reaps a key that has expired.
   *
   * @param present those known to exist, which need no quiet read first
   * @param awaitReports whether to wait for the reports that are due, which may follow the last
   *     read's reply
   */
  CompletableFuture<Map<Key, Long>> ttlsOf(
      Set<Key> keys,
      Set<Key> present,
      int inDatabase,
      boolean awaitReports,
      Consumer<Reply> onError) {
    Batch batch = new Batch();
    for (Key key : keys) {
      if (present.contains(key)) {
        untracked(batch).add("PTTL", key.latin1());
      } else {
        addQuietRead(key, untracked(batch));
      }
    }
    return send(inDatabase, awaitReports ? batch.add("PING") : batch)
        .thenCompose(
            replies -> {
              Map<Key, Long> ttls = new HashMap<>();
              Set<Key> found = new LinkedHashSet<>();
              Reply error = replies.stream().filter(Reply::isError).findFirst().orElse(null);
              if (error != null) {
                onError.accept(error);
                return CompletableFuture.completedFuture(ttls);
              }
              int at = 1;
              for (Key key : keys) {
                Reply reply = replies.get(at);
                at += 2;
                if (!present.contains(key) && reply.isNil()) {
                  ttls.put(key, ABSENT);
                } else if (!present.contains(key)) {
                  found.add(key);
                } else if (reply.type() == ':' && reply.number() >= ABSENT) {
                  ttls.put(key, reply.number());
                }
              }
              return found.isEmpty()
                  ? CompletableFuture.completedFuture(ttls)
                  : ttlsOf(found, found, inDatabase, awaitReports, onError)
                      .thenApply(
                          rest -> {
                            ttls.putAll(rest);
                            return ttls;
                          });
            });
  }
}
