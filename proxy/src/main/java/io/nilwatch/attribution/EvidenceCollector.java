package io.nilwatch.attribution;

import io.nilwatch.guard.Link;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.Session;
import io.nilwatch.session.Watch;
import io.nilwatch.tracking.Evidence;
import io.nilwatch.tracking.Tracker;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Collects evidence on one connection's keys while they are watched.
 *
 * <p>One key needs no tracking. From the second on, the tracker's commands go out just ahead of the
 * {@code WATCH}, and nothing waits for them. Since they travel on another connection, a {@code
 * TIME} on each tells afterwards whether they did run first.
 */
final class EvidenceCollector {
  private static final int MAX_TRACKED_AT_ONCE = 1024;
  private static final int KEYS_WORTH_KEEPING = 64;

  private List<Evidence> fresh = new ArrayList<>(1);
  private final Attribution attribution;
  private final Session session;
  private final Link link;

  /** The watches of a window that has only one key so far. */
  private List<Evidence> untracked = new ArrayList<>(1);

  private int open;
  private boolean several;
  private boolean grown;

  /** The tracker may have other rights than the client. */
  private boolean timeRefused;

  EvidenceCollector(Attribution attribution, Session session, Link link) {
    this.attribution = attribution;
    this.session = session;
    this.link = link;
  }

  void onWatchSent(List<Watch> watches) {
    if (!session.backlog().isWatchSent()) {
      // The end of the last window is on its way.
      untracked.clear();
      several = false;
    }
    int earlier = untracked.size();
    for (int i = 0; i < watches.size(); i++) {
      Watch watch = watches.get(i);
      Evidence opened = new Evidence(watch, session.profile().client().id());
      watch.evidence = opened;
      open++;
      attribution.index.hold(watch);
      fresh.add(opened);
      untracked.add(opened);
      several |= !untracked.get(0).key().equals(watch.key());
    }
    grown |= open > KEYS_WORTH_KEEPING;
    if (several && !untracked.isEmpty()) {
      for (int i = 0; i < earlier; i++) {
        untracked.get(i).trackedLate = true;
      }
      long now = untracked.get(untracked.size() - 1).watch.sentAt();
      if (untracked.size() <= MAX_TRACKED_AT_ONCE
          && attribution.trackingNeeds.wants(untracked, now)) {
        track(List.copyOf(untracked));
      }
      untracked.clear();
    }
  }

  private CompletableFuture<@Nullable Tracker> tracker() {
    return attribution.trackerFor(session.profile().credentials());
  }

  private void track(List<Evidence> keys) {
    int database = session.profile().database();
    CompletableFuture<@Nullable Tracker> tracker = tracker();
    // One that is still being opened comes too late for proof, but sees most of the window.
    boolean inTime = tracker.isDone();
    ignore(
        tracker.thenAccept(
            ready -> {
              List<Evidence> admitted = ready == null ? List.of() : ready.admit(keys);
              if (ready == null || admitted.isEmpty()) {
                return;
              }
              CompletableFuture<Long> trackedAt = ready.track(admitted, database, this::onError);
              if (inTime
                  && !timeRefused
                  && session.acceptsInjectionAmongWatches()
                  && link.isFlowing()) {
                compareClocks(admitted, trackedAt);
              }
            }));
  }

  private void compareClocks(List<Evidence> keys, CompletableFuture<Long> trackedAt) {
    ignore(
        trackedAt.thenAcceptBoth(
            link.inject(Batch.of("TIME")),
            (tracked, time) -> {
              timeRefused = time.get(0).isError("NOPERM");
              boolean first = tracked < time.get(0).timeInMicros(Long.MIN_VALUE);
              keys.forEach(key -> key.trackedThroughout = first && !key.trackedLate);
            }));
  }

  void onWatchAccepted(long now) {
    List<Evidence> expiring =
        attribution.removedPatterns.isEmpty(now) ? List.of() : acceptedThatMayExpire();
    // Replies come in order, so the accepted ones are first.
    int accepted = 0;
    while (accepted < fresh.size() && fresh.get(accepted).watch.isAccepted()) {
      accepted++;
    }
    if (accepted == fresh.size()) {
      fresh.clear();
    } else {
      fresh.subList(0, accepted).clear();
    }
    if (!expiring.isEmpty() && expiring.size() <= MAX_TRACKED_AT_ONCE) {
      Tracker tracker = tracker().getNow(null);
      if (tracker != null) {
        ignore(tracker.readExpiry(expiring, session.profile().database(), this::onError));
      }
    }
  }

  private List<Evidence> acceptedThatMayExpire() {
    return fresh.stream()
        .filter(
            key ->
                key.watch.isAccepted()
                    && attribution.removedPatterns.wantsExpiryOf(key.key(), key.watch.acceptedAt()))
        .toList();
  }

  private void onError(Reply reply) {
    attribution.trackers.onError(session.profile().credentials(), reply);
  }

  /** Evidence that does not arrive is simply missing from the verdict. */
  private static void ignore(CompletableFuture<?> unusedResult) {}

  void onWatchEnded(Watch watch) {
    Evidence ended = take(watch);
    if (ended != null) {
      close(ended);
    }
  }

  /** The caller must {@link #close} each. */
  List<Evidence> take(List<Watch> watches) {
    List<Evidence> taken = new ArrayList<>(watches.size());
    for (int i = 0; i < watches.size(); i++) {
      Evidence found = take(watches.get(i));
      if (found != null) {
        taken.add(found);
      }
    }
    return taken;
  }

  private @Nullable Evidence take(Watch watch) {
    if (!(watch.evidence instanceof Evidence found) || found.taken) {
      return null;
    }
    found.taken = true;
    if (!watch.isAccepted()) {
      fresh.remove(found);
    }
    untracked.remove(found);
    if (--open == 0) {
      several = false;
      fresh.clear();
      shrink();
    }
    return found;
  }

  /** An idle connection must not keep tables the size of its largest window. */
  private void shrink() {
    if (grown) {
      grown = false;
      fresh = new ArrayList<>(1);
      untracked = new ArrayList<>(1);
    }
  }

  void close(Evidence ended) {
    ended.watch.evidence = null;
    attribution.index.letGo(ended.watch);
    if (ended.tracker != null) {
      ended.tracker.onUntracked();
    }
  }
}
