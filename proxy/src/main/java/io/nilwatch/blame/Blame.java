package io.nilwatch.blame;

import io.nilwatch.command.Request;
import io.nilwatch.guard.Link;
import io.nilwatch.session.Credentials;
import io.nilwatch.session.Session;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Explains the conflicts of all connections to one server. Lives on the event loop. */
public final class Blame {
  final Ledger ledger = new Ledger();
  final Footprint footprint = new Footprint();
  final Patterns patterns = new Patterns();
  final Trackers trackers;
  final Inquiries inquiries;
  final RetryLoops loops;
  final Observatory observatory;
  final TransactionEvents events;
  private final boolean mayAskServer;

  public Blame(Observatory observatory, TransactionEvents events, boolean mayAskServer) {
    this.observatory = observatory;
    this.events = events;
    this.mayAskServer = mayAskServer;
    trackers = new Trackers(ledger, footprint, observatory);
    inquiries = new Inquiries(observatory);
    loops = new RetryLoops(events, observatory);
  }

  public void follow(Session session, Link link) {
    session.addListener(new Insulation(new Detective(this, session, link), observatory));
  }

  public boolean namesWatchedKey(Request request) {
    return ledger.namesWatchedKey(request);
  }

  /** Whether some conflict still waits for its verdict, and so for its record. */
  public boolean isInquiring() {
    return inquiries.anyOpen();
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
