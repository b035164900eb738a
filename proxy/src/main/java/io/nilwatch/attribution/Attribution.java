package io.nilwatch.attribution;

import io.nilwatch.command.Request;
import io.nilwatch.event.EventSink;
import io.nilwatch.guard.Link;
import io.nilwatch.retry.LoopFollower;
import io.nilwatch.retry.RetryLoops;
import io.nilwatch.session.Credentials;
import io.nilwatch.session.RecentCommands;
import io.nilwatch.session.Session;
import io.nilwatch.session.WatchIndex;
import io.nilwatch.tracking.AttributionPolicy;
import io.nilwatch.tracking.OpenEvidence;
import io.nilwatch.tracking.RemovedPatterns;
import io.nilwatch.tracking.Tracker;
import io.nilwatch.tracking.Trackers;
import io.nilwatch.tracking.TrackingBudget;
import io.nilwatch.tracking.TrackingNeeds;
import io.nilwatch.tracking.TrackingTable;
import io.nilwatch.tracking.TransactionNotes;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Explains the conflicts of all connections to one server. Lives on the event loop. */
public final class Attribution {
  final WatchIndex index = new WatchIndex();
  final OpenEvidence openEvidence = new OpenEvidence(index);
  final TrackingNeeds trackingNeeds = new TrackingNeeds();
  final RemovedPatterns removedPatterns = new RemovedPatterns();
  final Trackers trackers;
  final PendingVerdicts verdicts;
  final PeerVerdicts peerVerdicts;
  final RetryLoops loops;

  final EventSink events;
  private final boolean mayAskServer;

  public Attribution(ServerAccess access, EventSink events, AttributionPolicy policy) {
    this.events = events;
    this.mayAskServer = policy.mayAskServer();
    TrackingBudget budget = new TrackingBudget(trackingNeeds, new TrackingTable(access, policy));
    trackers = new Trackers(openEvidence, budget, access);
    verdicts = new PendingVerdicts(access);
    peerVerdicts = new PeerVerdicts(access);
    loops = new RetryLoops(events, access::server, access);
  }

  /**
   * What links a connection's attempts to their retry loops, once it is given to {@link #follow}.
   */
  public LoopFollower loopFollowerFor(Session session) {
    return new LoopFollower(loops, session);
  }

  public void follow(
      Session session,
      Link link,
      EchoedTraceparent echoed,
      TransactionNotes notes,
      LoopFollower loop,
      RecentCommands commands) {
    session.addListener(
        new AttributionListener(this, session, link, echoed, notes, loop, commands));
  }

  public boolean namesWatchedKey(Request request) {
    return index.namesWatchedKey(request);
  }

  /** Whether some conflict still waits for its verdict, and so for its record. */
  public boolean hasPendingVerdicts() {
    return verdicts.anyOpen() || peerVerdicts.anyOpen();
  }

  /** Gets ready for the conflicts of clients that use these credentials. */
  @SuppressWarnings("FutureReturnValueIgnored")
  public void expect(Credentials credentials) {
    trackerFor(credentials);
  }

  CompletableFuture<@Nullable Tracker> trackerFor(Credentials credentials) {
    return mayAskServer ? trackers.get(credentials) : CompletableFuture.completedFuture(null);
  }
}
