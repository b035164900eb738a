package io.nilwatch.engine;

import io.nilwatch.session.UnobservedReason;
import io.nilwatch.time.Scheduler;
import io.nilwatch.time.TaskTimer;
import java.util.concurrent.TimeUnit;

/**
 * Decides how far each side is read past back-pressure. A held command waits for earlier replies,
 * they wait for the client to read, and the client may not read until it has written everything.
 * The server would have buffered, so the proxy reads on from both sides, and the first to run dry
 * ends the wait. If the budget runs out before that, the connection has stalled.
 */
final class ReadAhead {
  private static final int MAX_HELD = 64 * 1024;
  private static final long STALL = TimeUnit.SECONDS.toNanos(1);

  private final ReadAheadBudget budget;
  private final RelayedSocket toClient;
  private final RequestPump requests;
  private final ReplyPump replies;

  private final TaskTimer stallTimer;
  private final Scheduler clock;
  private final Runnable pump;

  private long requestBytes;
  private long replyBytes;
  private boolean forwards;
  private boolean waitsForClient;

  private boolean progressed;

  ReadAhead(
      ReadAheadBudget budget,
      RelayedSocket toClient,
      RequestPump requests,
      ReplyPump replies,
      Timers timers,
      Scheduler clock,
      Runnable pump) {
    this.budget = budget;
    this.toClient = toClient;
    this.requests = requests;
    this.replies = replies;

    stallTimer = new TaskTimer(timers::schedule, this::check);
    this.clock = clock;
    this.pump = pump;
  }

  /** Comes before the questions below, after anything that could change their answers. */
  void update(ConnectionState state) {
    forwards = state.forwardsCommands();
    measure();
    if (isStuck() && stallTimer.start(STALL)) {
      progressed = false;
    }
  }

  /** What was read ahead stays on the budget until it has gone out. */
  private void measure() {
    waitsForClient =
        forwards && requests.isHolding() && replies.awaitsReply() && !toClient.isWritable();
    if (waitsForClient) {
      charge(requests.heldBytes(), toClient.bytesBeforeWritable());
    } else if (!isIdle()) {
      charge(
          Math.min(requestBytes, requests.heldBytes()),
          Math.min(replyBytes, toClient.bytesBeforeWritable()));
    }
  }

  private void charge(long forRequests, long forReplies) {
    progressed |= forReplies != replyBytes;
    budget.spend(forRequests - requestBytes + forReplies - replyBytes);
    requestBytes = forRequests;
    replyBytes = forReplies;
  }

  private void check() {
    measure();
    if (isStuck() && !progressed) {
      // Holding on would leave the client unable ever to finish writing.
      requests.stopObserving(UnobservedReason.STALLED, clock.now());
    }
    pump.run();
  }

  private boolean isStuck() {
    return waitsForClient && !mayReadClient() && !mayReadServer();
  }

  boolean mayReadClient() {
    return !(forwards && requests.holdsMoreThan(MAX_HELD))
        || (waitsForClient && budget.hasRoomBeyond(requestBytes));
  }

  boolean mayReadServer() {
    return toClient.isWritable()
        || replies.areOnlyOwnDue()
        || (waitsForClient && budget.hasRoomBeyond(replyBytes));
  }

  /** Whether nothing is on the budget. */
  boolean isIdle() {
    return requestBytes == 0 && replyBytes == 0;
  }

  /** Only once the client's socket has closed, since its replies wait for it until then. */
  void close() {
    charge(0, 0);
  }
}
