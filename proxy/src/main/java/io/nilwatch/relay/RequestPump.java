package io.nilwatch.relay;

import io.netty.buffer.ByteBuf;
import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.command.SimpleCommands;
import io.nilwatch.guard.Admission;
import io.nilwatch.guard.Guards;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.RequestScanner;
import io.nilwatch.rules.Rules;
import io.nilwatch.session.Blindness;
import io.nilwatch.session.Profile;
import io.nilwatch.session.Ration;
import io.nilwatch.session.ReplyMatcher;
import io.nilwatch.session.RequestPool;
import io.nilwatch.session.Session;

/**
 * Carries a client's commands to the server. A short command goes out whole, once it is admitted. A
 * long one is admitted on its first bytes and then streamed.
 */
final class RequestPump {
  private static final int LONG_COMMAND = 16 * 1024;

  /** Stands in between commands: a spare from the pool is likelier to be in the cache. */
  private static final Request NONE = new Request();

  private final Inbox inbox;
  private final RequestScanner scanner = new RequestScanner();
  private final Outlet server;
  private final Session session;
  private final ReplyMatcher matcher;
  private final Guards guards;
  private final Rules rules;
  private final Discovery discovery;
  private final RequestPool pool;
  private final Ration ration;

  private Request request = NONE;
  private RequestScanner.Step step = RequestScanner.Step.INCOMPLETE;

  /** Commands are dated by this, not by when they go out: a held one has not seen later replies. */
  private long arrivedAt;

  private boolean streaming;
  private boolean holding;
  private boolean cutOff;

  RequestPump(Inbox inbox, Outlet server, Pipework parts, Discovery discovery, RequestPool pool) {
    this.inbox = inbox;
    this.server = server;
    this.session = parts.session();
    this.matcher = parts.matcher();
    this.guards = parts.guards();
    this.rules = parts.rules();
    this.discovery = discovery;
    this.pool = pool;
    ration = new Ration(pool);
  }

  void onBytes(ByteBuf bytes, long now) {
    if (!holding) {
      arrivedAt = now;
    }
    inbox.add(bytes);
    run();
  }

  /** Moves on as far as it can. */
  void run() {
    holding = false;
    while (!cutOff && advance(arrivedAt)) {
      step = RequestScanner.Step.INCOMPLETE;
      streaming = false;
    }
    inbox.forwardTo(server);
    if (cutOff) {
      inbox.release();
    } else if (!streaming && inbox.size() == 0) {
      letGoOfRequest();
    }
    inbox.keepRest();
  }

  /** Returns whether a whole command has been dealt with. */
  private boolean advance(long now) {
    if (session.isBlind() && !guards.isNeeded()) {
      inbox.clearAll();
      return false;
    }
    if (step == RequestScanner.Step.INCOMPLETE && !scan()) {
      return false;
    }
    if (step == RequestScanner.Step.MALFORMED) {
      return onMalformed(now);
    }
    Admission admission = streaming ? Admission.FORWARD : admit(now);
    if (admission == Admission.WAIT) {
      holding = true;
      return false;
    }
    if (step == RequestScanner.Step.INCOMPLETE) {
      streaming = true;
      inbox.clearTo(inbox.scanned());
      return false;
    }
    if (!session.isBlind()) {
      rules.onSent(request, inbox.buffer(), inbox.cleared(), streaming ? -1 : length(), now);
    }
    if (admission == Admission.REPLACED) {
      if (request.kind() == Kind.EXEC) {
        matcher.onExecReplaced();
      }
      inbox.forwardTo(server);
      inbox.dropScanned();
      return true;
    }
    if (matcher.onSent(request, now)) {
      request = NONE;
    }
    inbox.clearTo(inbox.scanned());
    return true;
  }

  /** Returns whether there is enough of a command to act on. */
  private boolean scan() {
    if (!inbox.hasUnscanned()) {
      return false;
    }
    if (!streaming && inbox.scanned() == inbox.cleared()) {
      request = request.equals(NONE) ? pool.take() : request;
      request.prepare(discovery.commands(), session.isInterestedInReads());
      int end = SimpleCommands.read(inbox.buffer(), inbox.scanned(), discovery.commands(), request);
      if (end >= 0) {
        inbox.scannedTo(end);
        step = RequestScanner.Step.COMPLETE;
        return true;
      }
    }
    step = scanner.scan(inbox.buffer(), inbox.scanned(), request);
    inbox.scannedTo(scanner.position());
    ration.cover(request);
    if (step == RequestScanner.Step.COMPLETE) {
      ration.end();
      request.complete();
    }
    return step != RequestScanner.Step.INCOMPLETE
        || streaming
        || length() + scanner.outstanding() > bytesWantedWhole();
  }

  private int bytesWantedWhole() {
    return Math.max(LONG_COMMAND, Math.max(guards.bytesWantedWhole(), rules.bytesWantedWhole()));
  }

  private int length() {
    return inbox.scanned() - inbox.cleared();
  }

  private Admission admit(long now) {
    if (guards.isBusy()) {
      return Admission.WAIT;
    }
    if (!session.isBlind()) {
      if (session.backlog().isFull() || couldGoUnanswered()) {
        return Admission.WAIT;
      }
      Admission admission = rules.admit(request, now);
      if (admission != Admission.FORWARD) {
        return admission;
      }
    }
    int whole = step == RequestScanner.Step.COMPLETE ? length() : -1;
    return guards.admit(request, inbox.buffer(), inbox.cleared(), whole);
  }

  /** Redis 8 does not answer a wrong password while it has another reply still to send. */
  private boolean couldGoUnanswered() {
    return (request.kind() == Kind.AUTH || request.kind() == Kind.HELLO)
        && !session.backlog().isEmpty()
        && Profile.credentialsIn(request) != null;
  }

  /**
   * The server answers such bytes with an error and closes. Should one be more lenient, an {@code
   * EXEC} behind them would pass unseen, so where that matters nothing behind them is sent.
   */
  private boolean onMalformed(long now) {
    if (guards.isBusy() || (!session.isBlind() && !session.backlog().isEmpty())) {
      holding = true;
      return false;
    }
    stopObserving(Blindness.PROTOCOL, now);
    inbox.clearTo(inbox.scanned());
    cutOff = guards.isNeeded();
    return true;
  }

  void stopObserving(Blindness reason, long now) {
    matcher.goBlind(reason, now);
  }

  /** Puts commands on the wire ahead of the one that is being admitted. */
  void insert(Batch batch) {
    inbox.forwardTo(server);
    server.write(batch.toBytes());
  }

  /** Whether commands go out as they come. */
  boolean isPassing() {
    return !holding && !cutOff;
  }

  boolean isHolding() {
    return holding;
  }

  boolean isStreaming() {
    return streaming;
  }

  /** Whether the rest of the client's input is being thrown away. */
  boolean isCutOff() {
    return cutOff;
  }

  int bytesHeld() {
    return inbox.size();
  }

  void close() {
    cutOff = true;
    inbox.release();
    letGoOfRequest();
  }

  private void letGoOfRequest() {
    if (!request.equals(NONE)) {
      ration.end();
      pool.giveBack(request);
      request = NONE;
    }
  }
}
