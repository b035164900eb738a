package io.nilwatch.history;

import io.netty.buffer.ByteBuf;
import io.nilwatch.command.Key;
import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.guard.Link;
import io.nilwatch.history.Attempt.Ending;
import io.nilwatch.history.Operation.Guard;
import io.nilwatch.resp.Header;
import io.nilwatch.retry.LoopFollower;
import io.nilwatch.session.Outcome;
import io.nilwatch.session.RecentCommands;
import io.nilwatch.session.ServerInfo;
import io.nilwatch.session.Session;
import io.nilwatch.session.SessionListener;
import io.nilwatch.session.UnobservedReason;
import io.nilwatch.session.Watch;
import io.nilwatch.session.Window;
import io.nilwatch.time.TaskTimer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns one connection's commands into {@link Operation}s and {@link Attempt}s. */
public final class Recorder extends SessionListener {
  /** How long a command that cannot be matched with its reply may still be on its way. */
  private static final long IN_FLIGHT = TimeUnit.SECONDS.toNanos(1);

  private final Session session;
  private final Recording recording;
  private final Link link;
  private final OpenAttempt attempt;

  /** One timer serves transaction after transaction. */
  private final TaskTimer multiTimer;

  private long position;
  private long multiPosition;
  private long multiAt;

  /** As a queued {@code SELECT} leaves it. */
  private int queuedDatabase;

  /** The command whose reply is arriving, if it is recorded in full. */
  private @Nullable Operation arriving;

  private @Nullable ReadValue arrivingValue;

  /** While a commit's results arrive: how many have, and when its {@code EXEC} went out. */
  private int results = -1;

  private long execSentAt;

  public Recorder(
      Session session,
      Link link,
      Recording recording,
      Supplier<ServerInfo> server,
      LoopFollower loop) {
    this.session = session;
    this.recording = recording;
    this.link = link;
    multiTimer = new TaskTimer(link::schedule, this::checkMulti);
    attempt = new OpenAttempt(session, recording, server, loop);
  }

  /**
   * A whole command is going out, and the backlog does not have it yet.
   *
   * @param length how many bytes it has at {@code offset}, or -1 if it was streamed
   */
  public void onSent(Request request, ByteBuf bytes, int offset, int length, long now) {
    Kind kind = request.kind();
    if (recording.isPaused(now)) {
      return;
    }
    if (kind == Kind.WATCH || (request.command().writes() && session.backlog().isMultiSent())) {
      recording.follow(request);
    }
    if (kind == Kind.FLUSHDB || kind == Kind.FLUSHALL || kind == Kind.SWAPDB) {
      recording.addGap(now);
    } else if (recording.follows(request) && recording.spend(length + request.sizeInBytes(), now)) {
      request.markSent(now);
      request.details = new Details(request, bytes, offset, length);
    }
  }

  /** The command will not be matched with its reply. */
  public void onUnmatched(Request request, long now) {
    if (request.details != null) {
      recording.addGap(now + IN_FLIGHT);
    }
  }

  /** The attempt is refused, so it does no harm, and whatever refused it has said why. */
  public void onRefused() {
    attempt.refused = true;
  }

  /** Those of the current attempt, up to its {@code MULTI}. Not to be changed. */
  public List<Operation> commandsSoFar() {
    return attempt.before();
  }

  public Stream<Operation> watchesAndQueued() {
    return Stream.concat(
        attempt.before().stream().filter(it -> it.is(Kind.WATCH)), attempt.queued().stream());
  }

  public RecentCommands recentCommands() {
    return new Excerpts(attempt);
  }

  public boolean isMultiAbandoned() {
    return attempt.abandoned;
  }

  /** Before the session sees the reply. */
  public void onReply(Request request, Header reply, long now) {
    Kind kind = request.kind();
    boolean control = kind == Kind.WATCH || kind == Kind.MULTI || kind == Kind.EXEC;
    boolean clears = kind == Kind.UNWATCH || kind == Kind.RESET;
    if (!control && !clears && request.details == null && !attempt.isOpen()) {
      return;
    }
    if (session.isInMulti()) {
      onReplyInMulti(request, reply, now);
    } else if (clears) {
      if (!reply.isError()) {
        attempt.onCleared(request.note.lease(), now);
      }
    } else if (control
        || kind == Kind.DISCARD
        || request.details != null
        || attempt.wants(request)) {
      onRan(request, reply, control, now);
    }
  }

  private void onReplyInMulti(Request request, Header reply, long now) {
    if (!reply.isError() && !(reply.isQueued() && attempt.wantsQueued(now))) {
      return;
    }
    Operation operation = operationFor(request, queuedDatabase);
    if (reply.isError()) {
      operation.onAnswered(request, reply, request.sentAt(), now);
    } else {
      operation.onQueued(multiPosition);
      queuedDatabase = request.kind() == Kind.SELECT ? (int) request.number(1) : queuedDatabase;
    }
    attempt.addQueued(operation);
  }

  private void onRan(Request request, Header reply, boolean control, long now) {
    Operation operation = operationFor(request, session.profile().database());
    operation.onAnswered(request, reply, request.sentAt(), now);
    if (control || attempt.isOpen()) {
      operation.window =
          session.watches().originAfter(request.kind() == Kind.WATCH && !reply.isError());
      attempt.addBefore(operation);
    }
    if (request.details != null) {
      arriving = operation;
      arrivingValue = attempt.isOpen() && operation.isRead() ? operation.startReply(reply) : null;
    }
    if (request.kind() == Kind.EXEC) {
      attempt.endWithoutMulti(reply.isError("EXECABORT"), now);
    } else if (request.kind() == Kind.MULTI && !reply.isError()) {
      queuedDatabase = session.profile().database();
      multiPosition = position;
      multiAt = now;
      multiTimer.start(recording.policy.releaseAfter().toNanos());
    }
  }

  private void checkMulti() {
    if (!session.isInMulti()) {
      return;
    }
    long patience = recording.policy.releaseAfter().toNanos();
    long left = multiAt + patience - link.now();
    // Its end may be on its way, or it may be the proxy that is holding it up.
    if (left > 0 || session.backlog().changesSession() || !link.isFlowing()) {
      multiTimer.start(left > 0 ? left : patience);
    } else {
      attempt.abandoned = true;
      attempt.tell(Ending.STILL_IN_MULTI, link.now());
    }
  }

  /** Takes each key that is watched from its watch, which saves making it again. */
  private Operation operationFor(Request request, int database) {
    Guard guard = session.watches().isEmpty() ? Guard.NONE : Guard.OTHER_KEYS;
    List<Watch> sent = request.kind() == Kind.WATCH ? session.watches().nextAnswered() : List.of();
    int count = Operation.keyCountOf(request);
    List<Key> keys = count <= 1 ? List.of() : new ArrayList<>(count);
    for (int i = 0; i < count; i++) {
      Watch watch = request.keyCount() == 0 ? null : session.watches().watchOn(request, i);
      if (watch != null
          && watch.isIn(database)
          && !watch.note().isOfOtherLease(request.note)
          && request.mayWriteKey(i) == request.command().writes()) {
        guard = Guard.ITS_KEYS;
      }
      watch = i < sent.size() ? sent.get(i) : watch;
      Key key = watch == null ? request.key(i) : watch.key();
      if (count == 1) {
        keys = List.of(key);
      } else {
        keys.add(key);
      }
    }
    return new Operation(session.profile().client(), database, request, keys, guard, position++);
  }

  /** What follows a reply's header, piece by piece. */
  public void onReplyBytes(ByteBuf bytes, int from, int to) {
    if (arrivingValue != null) {
      arrivingValue.add(bytes, from, to - from);
    }
  }

  /**
   * An element of the reply that is arriving.
   *
   * @param queued the command whose result it is, in the reply to an {@code EXEC}
   */
  public void onElement(@Nullable Request queued, Header element, long now) {
    if (arriving != null && element.isNil()) {
      arriving.onElementMissed();
    }
    if (results < 0 || queued == null) {
      return;
    }
    Operation operation = attempt.queuedAt(results++);
    if (operation == null && element.isError()) {
      operation = operationFor(queued, queuedDatabase);
      operation.onQueued(multiPosition);
      attempt.addLateFailure(operation);
    }
    if (operation != null) {
      operation.onAnswered(queued, element, execSentAt, now);
      if (operation.details() != null) {
        recording.add(operation);
      }
    }
  }

  public void onReplyEnd(long now) {
    if (arriving != null) {
      recording.add(arriving);
      if (arrivingValue != null) {
        recording.spend(arrivingValue.bytesDigested(), now);
      }
      arriving = null;
      arrivingValue = null;
    }
    if (results >= 0) {
      end(Ending.COMMITTED, now);
    }
  }

  @Override
  public void onTransactionEnded(Outcome outcome, @Nullable Window guilty, long sentAt, long now) {
    if (guilty != null && guilty.state() != Window.State.LOST && !session.hadConditions()) {
      attempt.abortedBy = guilty.keys();
    }
    switch (outcome) {
      case COMMITTED -> {
        results = 0;
        execSentAt = sentAt;
      }
      case CONFLICT -> {
        if (session.isProvoked()) {
          recordRival(sentAt);
        }
        end(Ending.NIL, now);
      }
      case FAILED -> end(Ending.FAILED, now);
      case DISCARDED -> end(Ending.WITHDRAWN, now);
    }
  }

  /** The {@code EXEC} has waited for every reply, so the rival comes just after the last. */
  private void recordRival(long execSentAt) {
    List<Key> keys =
        session.watches().all().stream().flatMap(it -> it.keys().stream()).distinct().toList();
    Operation rival = new Operation(keys, session.profile().database(), execSentAt + 1);
    attempt.provoked = rival;
    recording.add(rival);
  }

  @Override
  public void onWindowLingers(Window window) {
    attempt.tell(Ending.LINGERING, link.now());
  }

  /** Whether an attempt is open that its owner may yet go on with. */
  public boolean isInProgress() {
    List<Operation> before = attempt.before();
    long lease = before.isEmpty() ? 0 : before.get(before.size() - 1).note().lease();
    return !before.isEmpty() && (lease == 0 || lease == session.profile().lease());
  }

  /** A test is over. What it has left open is its own, and is not to be told of again. */
  public void settle() {
    if (!attempt.before().isEmpty() && results < 0) {
      boolean mayGoOn = isInProgress() || session.isInMulti();
      end(session.isInMulti() ? Ending.STILL_IN_MULTI : Ending.LINGERING, link.now());
      attempt.cutShort = mayGoOn;
    }
  }

  @Override
  public void onUnobserved(UnobservedReason reason) {
    attempt.cutShort = true;
    onClosed();
  }

  @Override
  public void onClosed() {
    attempt.cutShort |= results >= 0 || arriving != null;
    arriving = null;
    arrivingValue = null;
    end(results >= 0 ? Ending.COMMITTED : Ending.CLOSED, link.now());
  }

  private void end(Ending ending, long now) {
    results = -1;
    attempt.end(ending, now);
  }
}
