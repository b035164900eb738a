package io.nilwatch.engine;

import static io.nilwatch.engine.ConnectionState.CLOSED;
import static io.nilwatch.engine.ConnectionState.DRAINING;
import static io.nilwatch.engine.ConnectionState.FINISHING;
import static io.nilwatch.engine.ConnectionState.INPUT_ENDED;
import static io.nilwatch.engine.ConnectionState.OUTPUT_ENDED;
import static io.nilwatch.engine.ConnectionState.SERVING;
import static io.nilwatch.engine.ConnectionState.SPARED;

import io.netty.buffer.ByteBuf;
import io.nilwatch.event.CloseCause;
import io.nilwatch.event.EventSink;
import io.nilwatch.guard.Guards;
import io.nilwatch.guard.Link;
import io.nilwatch.guard.Rewinder;
import io.nilwatch.history.Recorder;
import io.nilwatch.orphan.OpenWindow;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Inbox;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.Backlog;
import io.nilwatch.session.Client;
import io.nilwatch.session.Session;
import io.nilwatch.time.Scheduler;
import io.nilwatch.turn.TurnGate;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * All that happens between one client and its connection to the server. Bytes and time go in
 * through the {@code on} methods; bytes come out through the two {@link RelayedSocket}s, and the
 * rest as events. Each side pauses and closes the other.
 */
public final class ConnectionEngine {

  private static final long BLOCKED_AT_EOF = TimeUnit.MILLISECONDS.toNanos(100);

  /** How long a connection that is cut waits for a reply, which may be to a blocked command. */
  public static final long CUT_PATIENCE = TimeUnit.SECONDS.toNanos(1);

  private final RelayedSocket toClient;
  private final RelayedSocket toServer;
  private final Server server;
  private final Scheduler scheduler;
  private final EventSink events;
  private final Timers timers;
  private final Session session;
  private final Guards guards;
  private final Recorder recorder;
  private final OpenWindow openWindow;
  private final @Nullable TurnGate turnGate;
  private final RequestPump requests;
  private final ReplyPump replies;
  private final ReadAhead readAhead;
  private final SessionReporter reporter;
  private ConnectionState state = SERVING;

  /** Set by whoever first starts to end the connection. */
  private @Nullable CloseCause cause;

  /** Whether it was serving, and reading both sides, when last looked at. */
  private boolean atEase;

  private long serverReads;

  ConnectionEngine(Client client, EngineFactory.Route route, EngineFactory common) {
    toClient = route.toClient();
    toServer = route.toServer();
    server = route.server();
    scheduler = common.scheduler();
    events = common.events();
    timers = new Timers(scheduler, this::onFault);
    session = new Session(client, common.requests(), server.attribution()::namesWatchedKey);
    Link link = new EngineLink();
    Features features = Features.attach(session, link, route, common);
    guards = features.guards();
    recorder = features.recorder();
    openWindow = features.openWindow();
    turnGate = features.turnGate();
    reporter = new SessionReporter(session.profile(), server, events);
    session.addListener(reporter);

    requests =
        new RequestPump(new Inbox(common.allocator()), route, link, features, common.requests());
    replies = new ReplyPump(new Inbox(common.allocator()), route, link, features);
    readAhead =
        new ReadAhead(
            common.readAhead(), toClient, requests, replies, timers, scheduler, this::pump);
  }

  /** Starts to read. */
  public void start() {
    regulate();
  }

  /** Does not keep the buffer. */
  public void onClientBytes(ByteBuf bytes, long now) {
    try {
      if (state.readsClient()) {
        if (turnGate != null) {
          turnGate.onClientBytes(now);
        }
        requests.onBytes(bytes, now);
        regulate();
      }
    } catch (Throwable fault) {
      onFault(fault);
    }
  }

  /** Does not keep the buffer. */
  public void onServerBytes(ByteBuf bytes, long now) {
    if (state == CLOSED) {
      return;
    }
    try {
      serverReads++;
      if (!replies.onBytes(bytes, now)) {
        reporter.warnOfClose("the server sent something other than RESP");
        close(CloseCause.SESSION_LOST);
      } else if (requests.isHolding() && state.forwardsCommands()) {
        requests.run();
      }
      regulate();
    } catch (Throwable fault) {
      onFault(fault);
    }
  }

  /** All that was written to the client is with its socket. */
  public void onRepliesSent() {
    if (openWindow.awaitsRepliesSent() && replies.isBetweenReplies()) {
      openWindow.onRepliesSent();
    }
  }

  /** May be called in the middle of a write, when what is held is not known yet. */
  public void onWritabilityChanged() {
    timers.afterPass(this::pump);
  }

  public void onClientInputEnded() {
    openWindow.onClientLeft();
    leaveQueue();
    if (moveTo(INPUT_ENDED, CloseCause.CLIENT_CLOSED)) {
      regulate();
      endOutputIfBlocked();
    } else if (state == FINISHING) {
      endOutput();
    }
  }

  private void leaveQueue() {
    if (turnGate != null && state.readsClient()) {
      turnGate.onClientLeft();
    }
  }

  public void onClientClosed() {
    leaveQueue();
    close(CloseCause.CLIENT_CLOSED);
    readAhead.close();
    scheduler.afterPass(this::endOpenWindow);
  }

  public void onServerClosed() {
    close(cause == null ? CloseCause.SERVER_CLOSED : cause);
  }

  /** A fault in the proxy, or a lack of memory. */
  public void onFault(Throwable fault) {
    if (state == CLOSED) {
      return;
    }
    if (fault instanceof OutOfMemoryError) {
      events.onWarning(
          "Closed a connection for lack of memory: too many read too slowly, or hold too much.");
      close(CloseCause.OUT_OF_MEMORY);
    } else {
      events.onBug(fault);
      close(CloseCause.INTERNAL_ERROR);
    }
  }

  /** For a shutdown: serves the client until it starts a transaction, and then drains. */
  public void spare() {
    moveTo(SPARED, null);
    regulate();
  }

  /** Closes at the first moment at which the client could carry on with a new connection. */
  public void drain() {
    moveTo(DRAINING, null);
    regulate();
  }

  /** Takes no further command, passes on the replies that are owed, and closes. */
  public void cut(CloseCause why) {
    moveTo(FINISHING, why);
    timers.schedule(this::endOutput, CUT_PATIENCE);
    timers.afterPass(this::regulate);
  }

  /** What was read from either side still reaches the other. */
  public void close(CloseCause why) {
    if (moveTo(CLOSED, null)) {
      cause = why;
      timers.stop();
      events.emit(why);
      // Later, because a write can close a channel in the middle of a scan.
      scheduler.afterPass(this::dismantle);
    }
  }

  public boolean isClosed() {
    return state == CLOSED;
  }

  public boolean hasWindow() {
    return !session.watches().isEmpty();
  }

  public Recorder recorder() {
    return recorder;
  }

  public boolean mayBeBlocked() {
    return session.isUnobserved() || session.backlog().mayBeBlocked();
  }

  /**
   * For how long this connection has been keeping a shutdown waiting with no sign of an end: since
   * a command blocked, or its window or {@code MULTI} began to linger. Not positive otherwise.
   */
  public long stalledFor(long releaseAfter, long now) {
    if (mayBeBlocked()) {
      return now - requests.arrivedAt();
    }
    if (session.backlog().isMultiSent()) {
      return now - requests.arrivedAt() - releaseAfter;
    }
    return session.watches().all().stream()
        .mapToLong(window -> now - window.lastUsedAt() - releaseAfter)
        .min()
        .orElse(0);
  }

  public ConnectionView.Rank rank(long now) {
    return ConnectionView.Rank.of(session, now);
  }

  public ConnectionView view() {
    return ConnectionView.of(session, server.name(), scheduler.now());
  }

  private boolean moveTo(ConnectionState wanted, @Nullable CloseCause why) {
    ConnectionState next = state.toward(wanted);
    if (next == state) {
      return false;
    }
    state = next;
    cause = cause == null ? why : cause;
    atEase = false;
    return true;
  }

  private void pump() {
    if (state.forwardsCommands()) {
      requests.run();
    }
    regulate();
  }

  /** Moves the state on and decides which side may be read, after anything that could matter. */
  private void regulate() {
    if (atEase && toClient.keepsUp() && toServer.keepsUp() && requests.isPassing()) {
      return;
    }
    Backlog backlog = session.backlog();
    if (state == SPARED && (backlog.isWatchSent() || backlog.isMultiSent())) {
      moveTo(DRAINING, null);
    }
    if (state == DRAINING && hasSentWholeTransactions()) {
      moveTo(FINISHING, CloseCause.SHUTDOWN);
    }
    if (state == FINISHING && cause != null && isAllAnswered()) {
      close(cause);
    }
    if (state == CLOSED) {
      return;
    }
    readAhead.update(state);
    boolean readClient = toServer.isWritable() && readAhead.mayReadClient();
    boolean readServer = readAhead.mayReadServer();
    toClient.setReading(readClient);
    toServer.setReading(readServer);
    atEase = state == SERVING && readClient && readServer && readAhead.isIdle();
    if (requests.isCutOff() || (state == INPUT_ENDED && !requests.isHolding())) {
      endOutput();
    }
  }

  /** Whether the client will be between transactions once it has the replies that it is owed. */
  private boolean hasSentWholeTransactions() {
    Backlog backlog = session.backlog();
    boolean inOne =
        backlog.isEmpty()
            ? hasWindow() || session.isInMulti()
            : backlog.isWatchSent() || backlog.isMultiSent();
    return !inOne && !session.isUnobserved() && requests.isBetweenCommands();
  }

  private boolean isAllAnswered() {
    return !session.isUnobserved() && session.backlog().isEmpty() && replies.isBetweenReplies();
  }

  /**
   * The server must learn of the client's end as it would directly, or a pop could go to nobody.
   */
  private void endOutput() {
    if (moveTo(OUTPUT_ENDED, null)) {
      toServer.endOutput();
    }
  }

  /** The server never runs what is behind a blocked command of a client that has left. */
  private void endOutputIfBlocked() {
    if (state == INPUT_ENDED) {
      long reads = serverReads;
      timers.schedule(
          () -> {
            if (serverReads == reads && session.backlog().mayBeBlocked()) {
              endOutput();
            }
            endOutputIfBlocked();
          },
          BLOCKED_AT_EOF);
    }
  }

  private void dismantle() {
    // A window that has ended is orphaned only if the client is not told so, which shows later.
    boolean orphaned = openWindow.isOpen() || !replies.isBetweenReplies();
    session.close(scheduler.now());
    if (orphaned) {
      endOpenWindow();
    }
    if (turnGate != null) {
      turnGate.close();
    }
    requests.close();
    replies.close();
    toClient.close();
    toServer.close();
  }

  private void endOpenWindow() {
    if (cause == CloseCause.CLIENT_CLOSED || requests.hasAskedToClose()) {
      openWindow.forget();
    } else {
      openWindow.orphan(cause != CloseCause.SERVER_CLOSED, server.name(), server::health);
    }
  }

  /** The connection, as guards, rules and attribution may use it. */
  private final class EngineLink implements Link {
    @Override
    public CompletableFuture<List<Reply>> inject(Batch batch) {
      if (!state.writesToServer() || session.isUnobserved()) {
        return CompletableFuture.failedFuture(new CancellationException());
      }
      requests.insert(batch);
      CompletableFuture<List<Reply>> future = replies.expect(batch.count());
      wake();
      return future;
    }

    @Override
    public void forwardAbortingExec(String error) {
      replies.rewordNextAbort(error);
      requests.insert(Rewinder.abortingExec());
    }

    @Override
    public void answer(String reply) {
      replies.answer(reply);
    }

    @Override
    public boolean isFlowing() {
      return state.readsClient() && !requests.isStreaming() && toClient.isWritable();
    }

    @Override
    public boolean acceptsInjection() {
      return session.acceptsInjection() && isFlowing() && !guards.isBusy();
    }

    @Override
    public boolean discardsOnExecArgument() {
      return server.discardsOnExecArgument();
    }

    @Override
    public void wake() {
      timers.afterPass(ConnectionEngine.this::pump);
    }

    @Override
    public void reportAbort(String why) {
      reporter.warnOfAbort(why);
    }

    @Override
    public void closeAsLost(String why) {
      reporter.warnOfClose(why);
      requests.discardRest();
      cut(CloseCause.SESSION_LOST);
    }

    @Override
    public void fail(Throwable bug) {
      if (state.writesToServer()) {
        onFault(bug);
      }
    }

    @Override
    public long now() {
      return scheduler.now();
    }

    @Override
    public void schedule(Runnable task, long delayNanos) {
      timers.schedule(task, delayNanos);
    }
  }
}
