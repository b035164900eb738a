package io.nilwatch.tracking;

import io.nilwatch.command.Key;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.ServerInfo;
import io.nilwatch.time.TaskTimer;
import io.nilwatch.tracking.Evidence.Presence;
import io.nilwatch.tracking.TrackerAccess.Line;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/**
 * Has the server report changes to watched keys, through client tracking on a connection of the
 * proxy's own. A client's connection is never put in tracking mode, so an application's own caching
 * neither loses an invalidation nor gets one of these.
 */
@SuppressWarnings("FutureReturnValueIgnored")
public final class Tracker {
  private static final long KEEP_ALIVE = TimeUnit.MILLISECONDS.toNanos(750);

  private final Line line;
  private final long lineId;
  private final KeyReads reads;
  private final OpenEvidence openEvidence;
  private final TrackingBudget trackingBudget;
  private final TrackerAccess access;
  private final Statistic swaps;
  private final FieldExpiry fieldExpiry;

  /** The server's {@code timeout} would otherwise close the line in the middle of a long window. */
  private final TaskTimer keepAlive;

  private int tracked;

  Tracker(
      Line line, OpenEvidence openEvidence, TrackingBudget trackingBudget, TrackerAccess access) {
    this.line = line;
    this.lineId = line.id();
    this.reads = new KeyReads(line);
    this.openEvidence = openEvidence;
    this.trackingBudget = trackingBudget;
    this.access = access;
    this.swaps = new Statistic(line, access, "commandstats", Tracker::swapsIn);
    this.fieldExpiry = new FieldExpiry(line, access);
    keepAlive = new TaskTimer(access::schedule, this::pingIfNeeded);
  }

  /** Turns tracking on, and tries the commands that will be needed but name no key. */
  static Batch setUp() {
    return Batch.of("CLIENT", "TRACKING", "ON", "OPTOUT")
        .add("CLIENT", "CACHING", "NO")
        .add("TIME")
        .add("PING");
  }

  /** From {@code INFO commandstats}, which leaves out a command that has never run; or -1. */
  static long swapsIn(Reply statistics) {
    return ServerInfo.numberIn(statistics, "cmdstat_\\S+:calls") < 0
        ? -1
        : Math.max(0, ServerInfo.numberIn(statistics, "cmdstat_swapdb:calls"));
  }

  boolean isCongested() {
    return line.isCongested();
  }

  void close() {
    line.close();
  }

  /** Those of the keys that are still watched, and that there is room for. */
  public List<Evidence> admit(List<Evidence> keys) {
    trackingBudget.readTableIfDue(line);
    List<Evidence> admitted = new ArrayList<>(keys.size());
    for (Evidence key : keys) {
      if (!key.isAborted()
          && key.watch.isListed()
          && trackingBudget.admit(key.key(), lineId, key.watch.sentAt())) {
        admitted.add(key);
      }
    }
    return admitted;
  }

  /**
   * The time on the server once the keys are tracked, in microseconds; the maximum if they are not.
   */
  public CompletableFuture<Long> track(
      List<Evidence> keys, int inDatabase, Consumer<Reply> onError) {
    Batch rest = new Batch();
    for (Evidence evidence : keys) {
      evidence.tracker = this;
      evidence.listening = evidence.trackedLate;
      if (!evidence.equals(keys.get(0))) {
        KeyReads.addQuietRead(evidence.key(), rest);
      }
    }
    tracked += keys.size();
    keepAlive.start(KEEP_ALIVE);
    // Reports that arrive ahead of the first reply are about earlier changes.
    CompletableFuture<List<Reply>> first =
        reads
            .send(inDatabase, KeyReads.addQuietRead(keys.get(0).key(), new Batch()))
            .whenComplete((reply, failure) -> keys.forEach(evidence -> evidence.listening = true));
    return first.thenCombine(
        line.send(rest.add("TIME")),
        (head, tail) -> {
          for (int i = 0; i < keys.size(); i++) {
            Reply usage = i == 0 ? head.get(0) : tail.get(i - 1);
            if (usage.type() != ':' && !usage.isNil()) {
              onError.accept(usage);
              return Long.MAX_VALUE;
            }
            keys.get(i).onTracked(inDatabase, !usage.isNil());
          }
          return tail.get(keys.size() - 1).timeInMicros(Long.MAX_VALUE);
        });
  }

  public void onUntracked() {
    tracked--;
  }

  private void pingIfNeeded() {
    if (tracked > 0) {
      line.send(Batch.of("PING"));
      keepAlive.start(KEEP_ALIVE);
    }
  }

  /** Reads when each key expires. */
  public CompletableFuture<?> readExpiry(
      List<Evidence> keys, int inDatabase, Consumer<Reply> onError) {
    long sentAt = access.now();
    return readTtls(
        keys,
        inDatabase,
        false,
        onError,
        (evidence, ttl) -> {
          evidence.expires = ttl >= 0;
          evidence.expiresAt =
              sentAt + Math.min(TimeUnit.MILLISECONDS.toNanos(ttl - 1), Long.MAX_VALUE / 2);
        });
  }

  /**
   * Reads whether each key exists after an abort. That also makes the server reap, and so report, a
   * key that has expired.
   */
  public CompletableFuture<?> inspect(
      List<Evidence> keys, int inDatabase, Consumer<Reply> onError) {
    long sentAt = access.now();
    keys.forEach(key -> key.onReadSent(sentAt));
    return readTtls(
        keys,
        inDatabase,
        keys.stream().anyMatch(key -> equals(key.tracker)),
        onError,
        (evidence, ttl) -> {
          evidence.onRead(ttl == KeyReads.ABSENT ? Presence.GONE : Presence.PRESENT, access.now());
          evidence.reportsAreIn = equals(evidence.tracker);
          evidence.listening = false;
        });
  }

  private CompletableFuture<?> readTtls(
      List<Evidence> keys,
      int inDatabase,
      boolean awaitReports,
      Consumer<Reply> onError,
      BiConsumer<Evidence, Long> onTtl) {
    Set<Key> names = new LinkedHashSet<>();
    Set<Key> present = new HashSet<>();
    for (Evidence key : keys) {
      names.add(key.key());
      if (key.isLikelyPresent()) {
        present.add(key.key());
      }
    }
    return reads
        .ttlsOf(names, present, inDatabase, awaitReports, onError)
        .thenAccept(
            ttls -> {
              for (Evidence key : keys) {
                Long ttl = ttls.get(key.key());
                if (ttl != null) {
                  onTtl.accept(key, ttl);
                }
              }
            });
  }

  /** {@code SWAPDB} changes keys without a report, so silence clears a key only if none has run. */
  public CompletableFuture<Boolean> noSwapSince(long time) {
    return swaps.noneSince(time);
  }

  /** For a key that still exists, and that no write through the proxy has named. */
  public CompletableFuture<Boolean> fitsOnlyOutsider(Evidence key) {
    long watchedAt = key.watch.sentAt();
    // A write that this proxy sent to the master looks the same on a replica.
    if (line.isOnReplica() || openEvidence.hasHiddenWriteSince(watchedAt)) {
      return CompletableFuture.completedFuture(false);
    }
    return fieldExpiry.isRuledOut(watchedAt, () -> typeOf(key));
  }

  private CompletableFuture<Reply> typeOf(Evidence key) {
    Batch batch = KeyReads.untracked(new Batch()).add("TYPE", key.key().latin1());
    return line.ask("TYPE", () -> reads.send(key.watch.database(), batch));
  }

  private static boolean namesKeys(Reply names) {
    return !names.items().isEmpty() && names.items().stream().allMatch(name -> name.type() == '$');
  }

  void onPush(Reply push) {
    if (!push.item(0).text().equals("invalidate")) {
      return;
    }
    long now = access.now();
    if (push.items().size() != 2 || !(push.item(1).isNil() || namesKeys(push.item(1)))) {
      openEvidence.forEach(evidence -> evidence.unreportable = true);
      return;
    }
    if (push.item(1).isNil()) {
      openEvidence.forEach(Evidence::onFlush);
      trackingBudget.clear();
    }
    for (Reply name : push.item(1).items()) {
      Key key = new Key(name.text());
      trackingBudget.remove(key);
      openEvidence.forEachOn(
          key,
          evidence -> {
            if (equals(evidence.tracker)) {
              evidence.onReport(now);
            }
          });
    }
  }
}
