package io.nilwatch.blame;

import io.nilwatch.guard.Link;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.Session;
import io.nilwatch.session.Watch;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Collects evidence on one connection's keys while they are watched.
 *
 * <p>One key needs no tracking. From the second on, the tracker's commands go out just ahead of the
 * {@code WATCH}, and nothing waits for them. Since they travel on another connection, a {@code
 * TIME} on each tells afterwards whether they did run first.
 */
final class Stakeout {
  private static final int MAX_TRACKED_AT_ONCE = 1024;

  private final Map<Watch, Evidence> evidence = new LinkedHashMap<>(4);
  private final List<Evidence> fresh = new ArrayList<>(1);
  private final Blame blame;
  private final Session session;
  private final Link link;

  /** The one key that is watched while nothing is tracked yet. */
  private @Nullable Evidence alone;

  private boolean several;
  private boolean needsFence;

  Stakeout(Blame blame, Session session, Link link) {
    this.blame = blame;
    this.session = session;
    this.link = link;
  }

  void onWatchSent(List<Watch> watches) {
    if (!session.backlog().isWatchSent()) {
      // The end of the last window is on its way.
      alone = null;
      several = false;
    }
    List<Evidence> sent = new ArrayList<>(watches.size());
    Evidence before = alone;
    for (Watch watch : watches) {
      Evidence opened = new Evidence(watch, session.profile().client().id());
      evidence.put(watch, opened);
      blame.ledger.add(opened);
      sent.add(opened);
      alone = alone == null && !several ? opened : alone;
      several |= alone != null && !alone.key().equals(watch.key());
    }
    fresh.addAll(sent);
    if (several && !sent.isEmpty()) {
      alone = null;
      track(sent, before);
    }
  }

  private void track(List<Evidence> sent, @Nullable Evidence earlier) {
    List<Evidence> keys = new ArrayList<>(sent);
    if (earlier != null) {
      keys.add(earlier);
    }
    Tracker tracker = blame.trackerFor(session.profile().credentials());
    if (tracker == null || !isAffordable(keys)) {
      return;
    }
    if (earlier != null) {
      earlier.trackedLate = true;
      needsFence = true;
    }
    CompletableFuture<Long> trackedAt = tracker.track(keys, this::onError);
    if (session.acceptsInjectionAmongWatches() && link.isFlowing()) {
      ignore(
          trackedAt.thenAcceptBoth(
              link.inject(Batch.of("TIME")),
              (tracked, time) -> {
                boolean first = tracked < Tracker.micros(time.get(0), Long.MIN_VALUE);
                sent.forEach(key -> key.trackedThroughout = first);
              }));
    }
  }

  private boolean isAffordable(List<Evidence> keys) {
    Footprint footprint = blame.footprint;
    if (keys.size() > MAX_TRACKED_AT_ONCE || !keys.stream().allMatch(blame.ledger::contains)) {
      return false;
    }
    if (footprint.hasRoom(keys.size(), Footprint.FOR_ANY_KEY)) {
      return true;
    }
    int added = (int) keys.stream().filter(key -> !footprint.contains(key.key())).count();
    return added == 0
        || (footprint.hasRoom(added, Footprint.FOR_CONTENDED_KEYS)
            && keys.stream().anyMatch(key -> blame.patterns.wasContended(key.key())));
  }

  void onWatchAccepted() {
    List<Evidence> mortal = new ArrayList<>(0);
    for (Evidence key : fresh) {
      if (key.watch.isAccepted() && blame.patterns.wasRemoved(key.key())) {
        mortal.add(key);
      }
    }
    fresh.removeIf(key -> key.watch.isAccepted());
    Tracker tracker =
        needsFence || !mortal.isEmpty() ? blame.trackerFor(session.profile().credentials()) : null;
    if (tracker != null && !mortal.isEmpty() && mortal.size() <= MAX_TRACKED_AT_ONCE) {
      ignore(
          tracker.inspect(mortal, session.profile().database(), false).thenAccept(this::onError));
    }
    if (tracker != null && needsFence) {
      List<Evidence> watched =
          evidence.values().stream().filter(key -> !key.fenced && key.watch.isAccepted()).toList();
      ignore(tracker.fence().thenAccept(in -> watched.forEach(key -> key.fenced = in)));
    }
  }

  void onError(Reply reply) {
    blame.trackers.onError(session.profile().credentials(), reply);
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
  List<Evidence> take(Collection<Watch> watches) {
    List<Evidence> taken = new ArrayList<>();
    for (Watch watch : watches) {
      Evidence found = take(watch);
      if (found != null) {
        taken.add(found);
      }
    }
    return taken;
  }

  private @Nullable Evidence take(Watch watch) {
    Evidence taken = evidence.remove(watch);
    if (taken != null && !watch.isAccepted()) {
      fresh.removeIf(key -> key.watch.equals(watch));
    }
    if (taken != null && taken.equals(alone)) {
      alone = null;
    }
    if (evidence.isEmpty()) {
      several = false;
      needsFence = false;
      fresh.clear();
    }
    return taken;
  }

  void close(Evidence ended) {
    blame.ledger.remove(ended);
    if (ended.tracker != null) {
      ended.tracker.onUntracked();
    }
  }
}
