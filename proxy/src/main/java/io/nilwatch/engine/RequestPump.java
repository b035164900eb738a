package io.nilwatch.engine;

import io.netty.buffer.ByteBuf;
import io.nilwatch.attribution.WriteRecorder;
import io.nilwatch.command.CommandTable;
import io.nilwatch.command.KeptFields;
import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.command.SimpleCommands;
import io.nilwatch.enforcement.Enforcement;
import io.nilwatch.guard.Admission;
import io.nilwatch.guard.Gate;
import io.nilwatch.guard.Guards;
import io.nilwatch.guard.Link;
import io.nilwatch.history.Recorder;
import io.nilwatch.orphan.OpenWindow;
import io.nilwatch.orphan.OrphanGate;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.ByteSink;
import io.nilwatch.resp.Inbox;
import io.nilwatch.resp.RequestScanner;
import io.nilwatch.session.ReplyMatcher;
import io.nilwatch.session.RequestMemoryLease;
import io.nilwatch.session.RequestPool;
import io.nilwatch.session.Session;
import io.nilwatch.session.UnobservedReason;
import io.nilwatch.turn.TurnGate;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Carries a client's commands to the server. A short command goes out whole, once it is admitted. A
 * long one is admitted on its first bytes and then streamed.
 */
final class RequestPump implements Gate.Incoming {
  private static final int LONG_COMMAND = 16 * 1024;

  /** Stands in between commands: a spare from the pool is likelier to be in the cache. */
  private static final Request NONE = new Request();

  private enum Flow {
    PASSING,
    /** A gate holds the current command. */
    HOLDING,
    /** The rest of the input is thrown away, and the server is to be told that it has ended. */
    CUT_OFF,
    /** The rest of the input is thrown away. */
    STOPPED
  }

  private final Inbox inbox;
  private final RequestScanner scanner = new RequestScanner();
  private final NoteFilter notes;
  private final ByteSink toServer;
  private final Server server;
  private final Gates gates;
  private final Session session;
  private final ReplyMatcher matcher;
  private final Guards guards;
  private final Recorder recorder;
  private final @Nullable Enforcement enforcement;
  private final OpenWindow openWindow;
  private final OrphanGate orphanGate;
  private final @Nullable WriteRecorder fleetWrites;
  private final @Nullable TurnGate turnGate;
  private final RequestPool pool;
  private final RequestMemoryLease lease;
  private Request request = NONE;
  private RequestScanner.Stop stop = RequestScanner.Stop.INCOMPLETE;
  private Flow flow = Flow.PASSING;

  /** What was decided about the long command that is still arriving, if there is one. */
  private @Nullable Admission streamed;

  /** Commands are dated by this, not by when they go out: a held one has not seen later replies. */
  private long arrivedAt;

  private boolean askedToClose;

  RequestPump(
      Inbox inbox, EngineFactory.Route route, Link link, Features features, RequestPool pool) {
    this.inbox = inbox;
    this.toServer = route.toServer();
    this.server = route.server();
    this.gates = features.gates();
    this.session = features.session();
    this.matcher = features.matcher();
    this.guards = features.guards();
    this.recorder = features.recorder();
    this.enforcement = features.enforcement();
    this.openWindow = features.openWindow();
    this.orphanGate = features.orphanGate();
    this.fleetWrites = features.fleetWrites();
    this.turnGate = features.turnGate();
    this.pool = pool;
    notes = new NoteFilter(inbox, toServer, session, link, orphanGate::onIntroduced);
    lease = new RequestMemoryLease(pool);
  }

  void onBytes(ByteBuf bytes, long now) {
    if (flow != Flow.HOLDING) {
      arrivedAt = now;
    }
    inbox.add(bytes);
    run();
  }

  /** Moves on as far as it can. */
  void run() {
    flow = flow == Flow.HOLDING ? Flow.PASSING : flow;
    while (flow == Flow.PASSING && advance()) {
      stop = RequestScanner.Stop.INCOMPLETE;
      streamed = null;
    }
    inbox.forwardTo(toServer);
    if (flow == Flow.CUT_OFF || flow == Flow.STOPPED) {
      inbox.release();
    } else if (isBetweenCommands()) {
      letGoOfRequest();
    }
    inbox.keepRest();
  }

  /** Returns whether a whole command has been dealt with. */
  private boolean advance() {
    if (!matcher.hasFrames() && !guards.isNeeded() && !notes.expectsNotes()) {
      inbox.clearAll();
      return false;
    }
    if (stop == RequestScanner.Stop.INCOMPLETE && !scan()) {
      return false;
    }
    if (stop == RequestScanner.Stop.MALFORMED) {
      return onMalformed(arrivedAt);
    }
    request.note = notes.note();
    Admission admission = streamed != null ? streamed : gates.admit(this, arrivedAt);
    if (admission == Admission.WAIT) {
      flow = flow == Flow.PASSING ? Flow.HOLDING : flow;
      return false;
    }
    if (stop == RequestScanner.Stop.COMPLETE) {
      onSent(admission, arrivedAt);
    } else {
      streamed = admission;
    }
    if (admission == Admission.REPLACED) {
      inbox.forwardTo(toServer);
      inbox.dropScanned();
    } else {
      inbox.clearTo(inbox.scanned());
    }
    return stop == RequestScanner.Stop.COMPLETE;
  }

  private void onSent(Admission admission, long now) {
    notes.onCommandEnded();
    Kind kind = request.kind();
    askedToClose |= kind == Kind.QUIT;
    if (kind == Kind.EXEC && request.argumentCount() > 1) {
      matcher.onExecWithArguments();
    }
    recorder.onSent(request, inbox.buffer(), inbox.cleared(), length(), now);
    if (enforcement != null) {
      enforcement.onSent(request, now);
    }
    if (kind == Kind.WATCH && session.isUnobserved()) {
      openWindow.onUnobservedWatch(request);
    }
    orphanGate.onSent(request);
    if (kind == Kind.EXEC && turnGate != null && admission == Admission.FORWARD) {
      turnGate.onExecSent();
    }
    if (request.command().hasHashFields() && isWhole() && mayMeetWatch()) {
      KeptFields.keep(request, inbox.buffer(), inbox.cleared());
    }
    if (admission == Admission.REPLACED) {
      if (kind == Kind.EXEC) {
        matcher.onExecReplaced();
      }
    } else if (matcher.onSent(request, now)) {
      request = NONE;
    } else {
      recorder.onUnmatched(request, now);
      if (fleetWrites != null) {
        fleetWrites.onSentUnfollowed(request, now);
      }
    }
  }

  private boolean mayMeetWatch() {
    return request.command().writes()
        ? fleetWrites != null
            || session.backlog().isMultiSent()
            || server.attribution().namesWatchedKey(request)
        : session.backlog().isWatchSent();
  }

  /** Returns whether there is enough of a command to act on. */
  private boolean scan() {
    if (!inbox.hasUnscanned()) {
      // A long command that was held is asked about again, or it would not count as held.
      return inbox.scanned() > inbox.cleared() && isLong();
    }
    if (streamed == null && inbox.scanned() == inbox.cleared()) {
      if (!notes.passToCommand()) {
        return false;
      }
      CommandTable commands = server.commands();
      request = request.equals(NONE) ? pool.take() : request;
      request.prepare(commands, session.isInterestedInReads());
      int end = SimpleCommands.read(inbox.buffer(), inbox.scanned(), commands, request);
      if (end >= 0) {
        inbox.scannedTo(end);
        stop = RequestScanner.Stop.COMPLETE;
        return true;
      }
    }
    stop = scanner.scan(inbox.buffer(), inbox.scanned(), request);
    inbox.scannedTo(scanner.position());
    lease.cover(request);
    if (stop == RequestScanner.Stop.COMPLETE) {
      lease.end();
      request.complete();
    }
    return stop != RequestScanner.Stop.INCOMPLETE || streamed != null || isLong();
  }

  private boolean isLong() {
    return inbox.scanned() - inbox.cleared() + scanner.outstanding()
        > Math.max(LONG_COMMAND, gates.bytesWantedWhole());
  }

  /**
   * The server answers such bytes with an error and closes. Should one be more lenient, an {@code
   * EXEC} behind them would pass unseen, so where that matters nothing behind them is sent.
   */
  private boolean onMalformed(long now) {
    if (guards.isBusy() || (!session.isUnobserved() && !session.backlog().isEmpty())) {
      flow = Flow.HOLDING;
      return false;
    }
    askedToClose = true;
    notes.stop();
    stopObserving(UnobservedReason.PROTOCOL, now);
    inbox.clearTo(inbox.scanned());
    flow = guards.isNeeded() ? Flow.CUT_OFF : flow;
    return true;
  }

  @Override
  public Request request() {
    return request;
  }

  @Override
  public boolean isWhole() {
    return stop == RequestScanner.Stop.COMPLETE && streamed == null;
  }

  @Override
  public ByteBuf buffer() {
    return inbox.buffer();
  }

  @Override
  public int offset() {
    return inbox.cleared();
  }

  @Override
  public int length() {
    return isWhole() ? inbox.scanned() - inbox.cleared() : -1;
  }

  @Override
  public @Nullable Kind firstBehind(Predicate<Request> test) {
    RequestScanner ahead = new RequestScanner();
    Request next = new Request();
    next.prepare(server.commands(), true);
    int at = inbox.scanned();
    while (isWhole() && ahead.scan(inbox.buffer(), at, next) == RequestScanner.Stop.COMPLETE) {
      next.complete();
      if (test.test(next)) {
        return next.kind();
      }
      at = ahead.position();
    }
    return null;
  }

  void stopObserving(UnobservedReason reason, long now) {
    matcher.stopObserving(reason, now);
  }

  /** Puts commands on the wire ahead of the one that is being admitted. */
  void insert(Batch batch) {
    inbox.forwardTo(toServer);
    toServer.write(batch.toBytes());
  }

  /** May be called while a command is being admitted. */
  void discardRest() {
    flow = Flow.STOPPED;
  }

  /** Whether commands go out as they come. */
  boolean isPassing() {
    return flow == Flow.PASSING;
  }

  boolean isHolding() {
    return flow == Flow.HOLDING;
  }

  /** When the client last sent anything. */
  long arrivedAt() {
    return arrivedAt;
  }

  int heldBytes() {
    return inbox.size();
  }

  /** Besides what a gate wants to see whole. */
  boolean holdsMoreThan(int bytes) {
    return isHolding() && inbox.size() > Math.max(bytes, gates.bytesWantedWhole());
  }

  /** Whether the server has part of a command. */
  boolean isStreaming() {
    return streamed == Admission.FORWARD;
  }

  boolean isBetweenCommands() {
    return streamed == null && inbox.size() == 0;
  }

  boolean isCutOff() {
    return flow == Flow.CUT_OFF;
  }

  /**
   * Whether the client has sent what the server answers by closing: {@code QUIT}, or no command.
   */
  boolean hasAskedToClose() {
    return askedToClose;
  }

  void close() {
    discardRest();
    inbox.release();
    letGoOfRequest();
  }

  private void letGoOfRequest() {
    if (!request.equals(NONE)) {
      lease.end();
      pool.giveBack(request);
      request = NONE;
    }
  }
}
