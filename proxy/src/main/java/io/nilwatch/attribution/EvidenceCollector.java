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
import java.util.stream.Stream;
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
  private static final int MAX_OF_FIRST_KEY = 4;

  private final Attribution attribution;
  private final Session session;
  private final Link link;

  /** The watches of a window that has only one key so far. */
  private final List<Watch> ofFirstKey = new ArrayList<>(1);

  private int open;
  private boolean several;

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
      ofFirstKey.clear();
      several = false;
    }
    open += watches.size();
    for (int i = 0; i < watches.size(); i++) {
      Watch watch = watches.get(i);
      attribution.index.hold(watch);
      Watch first = ofFirstKey.isEmpty() ? watches.get(0) : ofFirstKey.get(0);
      several = several || !first.key().equals(watch.key());
    }
    if (watches.isEmpty()) {
      return;
    }
    if (several) {
      trackIfWanted(watches);
      ofFirstKey.clear();
    } else if (ofFirstKey.size() < MAX_OF_FIRST_KEY) {
      ofFirstKey.add(watches.get(0));
    }
  }

  private void trackIfWanted(List<Watch> sent) {
    List<Watch> all =
        ofFirstKey.isEmpty() ? sent : Stream.concat(ofFirstKey.stream(), sent.stream()).toList();
    if (all.size() <= MAX_TRACKED_AT_ONCE
        && attribution.trackingNeeds.wants(all, sent.get(0).sentAt())) {
      ofFirstKey.forEach(late -> Evidence.on(late).trackedLate = true);
      track(all.stream().map(Evidence::on).toList());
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

  void onWatchAccepted(List<Watch> added, long now) {
    List<Evidence> expiring =
        attribution.removedPatterns.isEmpty(now) ? List.of() : thatMayExpire(added);
    if (!expiring.isEmpty() && expiring.size() <= MAX_TRACKED_AT_ONCE) {
      Tracker tracker = tracker().getNow(null);
      if (tracker != null) {
        ignore(tracker.readExpiry(expiring, session.profile().database(), this::onError));
      }
    }
  }

  private List<Evidence> thatMayExpire(List<Watch> watches) {
    List<Evidence> keys = new ArrayList<>();
    for (Watch watch : watches) {
      if (attribution.removedPatterns.wantsExpiryOf(watch.key(), watch.acceptedAt())) {
        keys.add(Evidence.on(watch));
      }
    }
    return keys;
  }

  private void onError(Reply reply) {
    attribution.trackers.onError(session.profile().credentials(), reply);
  }

  /** Evidence that does not arrive is simply missing from the verdict. */
  private static void ignore(CompletableFuture<?> unusedResult) {}

  void onWatchEnded(Watch watch) {
    ofFirstKey.remove(watch);
    several &= --open > 0;
    if (!(watch.evidence instanceof Evidence evidence && evidence.isAborted())) {
      close(watch);
    }
  }

  /** That of an aborted watch goes on being collected until the caller has its verdict. */
  void close(Watch watch) {
    if (watch.evidence instanceof Evidence evidence && evidence.tracker != null) {
      evidence.tracker.onUntracked();
    }
    watch.evidence = null;
    attribution.index.letGo(watch);
  }
}
