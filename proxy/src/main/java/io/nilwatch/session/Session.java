package io.nilwatch.session;

import io.nilwatch.command.Command;
import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.note.Note;
import io.nilwatch.resp.Header;
import java.util.Arrays;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One connection's state, as the server has it. It does no I/O and reads no clock, and it changes
 * only when a reply shows that the server accepted a command. The rules:
 *
 * <ul>
 *   <li>{@code UNWATCH}, {@code RESET} and the end of a transaction clear the watches. So does any
 *       {@code EXECABORT}. {@code EXEC} or {@code DISCARD} without {@code MULTI} does not.
 *   <li>Inside {@code MULTI} everything is queued but {@code EXEC}, {@code DISCARD}, {@code RESET}
 *       and {@code QUIT}, and takes effect with its element of the reply to {@code EXEC}.
 *   <li>An error inside {@code MULTI} fails the transaction, except for Redis's two answers to a
 *       nested {@code WATCH} or {@code MULTI}.
 * </ul>
 */
public final class Session {

  private final Watches watches;
  private final Subscriptions subscriptions = new Subscriptions();
  private final ReplyMode replyMode = new ReplyMode();
  private final Profile profile;
  private final Backlog backlog;
  private final Transaction transaction;
  private boolean afterOneShot;
  private boolean unobserved;
  private long execSentAt;
  private boolean execHadArguments;
  private boolean runningQueued;
  private boolean provoked;

  /**
   * Starts as a fresh connection does.
   *
   * @param namesWatchedKey whether any connection watches one of a request's keys
   */
  public Session(Client client, RequestPool pool, Predicate<Request> namesWatchedKey) {
    watches = new Watches(pool.watchBudget());
    profile = new Profile(client, pool.watchBudget());
    backlog = new Backlog(pool, namesWatchedKey);
    transaction = new Transaction(pool);
  }

  public void addListener(SessionListener listener) {
    watches.listeners = append(watches.listeners, listener);
    if (listener instanceof CommandListener ofCommands) {
      watches.commandListeners = append(watches.commandListeners, ofCommands);
    }
  }

  private static <T> T[] append(T[] all, T last) {
    T[] longer = Arrays.copyOf(all, all.length + 1);
    longer[all.length] = last;
    return longer;
  }

  /** Returns whether the session has taken the request over. */
  boolean onSent(Request request, long now) {
    request.markSent(now);
    if (request.command().isUnfamiliar()) {
      profile.onUnknownSetting();
    }
    if (request.kind() == Kind.WATCH) {
      watches.onWatchSent(request, profile.client().id());
    }
    return backlog.add(request);
  }

  /** Takes the request over. */
  void onReply(Request request, Header reply, long now) {
    Kind kind = request.kind();
    afterOneShot &= kind.isClientSubcommand();
    boolean queued = transaction.isOpen() && reply.isQueued();
    if (kind == Kind.WATCH && (queued || reply.isError())) {
      watches.onWatchRefused();
    }
    if (queued) {
      watches.onQueued(request);
      transaction.queue(request, subscriptions.any());
      return;
    }
    if (kind == Kind.EXEC) {
      onExec(request, reply, now);
    } else if (transaction.isOpen() && reply.isError()) {
      if (!reply.startsWith("ERR WATCH inside MULTI") && !reply.startsWith("ERR MULTI calls can")) {
        transaction.fail();
      }
    } else if (request.command() != Command.UNREMARKABLE) {
      onRan(request, reply, request.sentAt(), now);
    }
    backlog.recycle(request);
  }

  private void onExec(Request exec, Header reply, long now) {
    if (!transaction.isOpen()) {
      if (reply.isError("EXECABORT")) {
        watches.clear(now);
      }
    } else if (reply.isError("ERR unknown command")) {
      transaction.fail();
    } else if (exec.argumentCount() > 1 && reply.isError("ERR")) {
      // A server that refuses the arguments in its own words may or may not have left MULTI.
      stopObserving(UnobservedReason.UNCOUNTABLE, now);
    } else {
      execSentAt = exec.sentAt();
      execHadArguments = exec.argumentCount() > 1;
      Outcome outcome =
          reply.isError() ? Outcome.FAILED : reply.isNil() ? Outcome.CONFLICT : Outcome.COMMITTED;
      endTransaction(outcome, watches.live(), execSentAt, now);
      execHadArguments = false;
    }
  }

  /** An element of a reply: if that reply is a commit, the result of the next queued command. */
  void onElement(Header element, long now) {
    RequestQueue queued = transaction.queued();
    if (!transaction.isOpen() && !queued.isEmpty()) {
      Request request = queued.removeFirst();
      if (request.command() != Command.UNREMARKABLE) {
        runningQueued = true;
        onRan(request, element, execSentAt, now);
        runningQueued = false;
      }
      queued.recycle(request);
    }
  }

  /** The request that the next element answers, if a commit is being read. */
  @Nullable Request nextQueued() {
    return transaction.isOpen() || transaction.queued().isEmpty()
        ? null
        : transaction.queued().first();
  }

  private void onRan(Request request, Header reply, long sentAt, long now) {
    watches.onRan(request, now);
    if (!reply.isError()) {
      onAccepted(request, reply, now);
    } else if (Profile.mayHaveChangedUser(request, reply)) {
      stopObserving(UnobservedReason.UNCOUNTABLE, now);
      return;
    }
    for (CommandListener listener : watches.commandListeners) {
      listener.onRan(request, reply, sentAt, now);
    }
  }

  private void onAccepted(Request request, Header reply, long now) {
    switch (request.kind()) {
      case PLAIN -> {}
      case WATCH -> watches.onWatchAccepted(request, profile, now);
      case UNWATCH -> watches.clear(now);
      case MULTI -> transaction.begin(request.note);
      case DISCARD -> endTransaction(Outcome.DISCARDED, null, request.sentAt(), now);
      case RESET -> reset(request, now);
      case ASKING, CLIENT_CACHING -> afterOneShot = true;
      case CLIENT_REPLY -> replyMode.turnOn();
      case AUTH, HELLO -> {
        profile.apply(request, reply);
        for (SessionListener listener : watches.listeners) {
          listener.onGreeted(request);
        }
      }
      default -> profile.apply(request, reply);
    }
  }

  private void reset(Request request, long now) {
    if (transaction.isOpen()) {
      endTransaction(Outcome.DISCARDED, null, request.sentAt(), now);
    }
    watches.clear(now);
    profile.reset();
    subscriptions.clear();
    replyMode.turnOn();
  }

  /**
   * Ends the transaction and its windows. The proxy calls this itself when it has discarded a
   * transaction in place of forwarding its {@code EXEC}.
   */
  public void endTransaction(Outcome outcome, @Nullable Window guilty, long sentAt, long now) {
    transaction.end(outcome);
    for (SessionListener listener : watches.listeners) {
      listener.onTransactionEnded(
          outcome, outcome == Outcome.CONFLICT ? guilty : null, sentAt, now);
    }
    provoked = false;
    watches.clear(now);
  }

  /** Stops following the connection for good. The {@link ReplyMatcher} empties the backlog. */
  void stopObserving(UnobservedReason reason, long now) {
    if (!unobserved) {
      unobserved = true;
      for (SessionListener listener : watches.listeners) {
        listener.onUnobserved(reason);
      }
      forgetAll(now);
    }
  }

  public void close(long now) {
    unobserved = true;
    forgetAll(now);
    backlog.clear();
    profile.close();
    for (SessionListener listener : watches.listeners) {
      listener.onClosed();
    }
  }

  private void forgetAll(long now) {
    watches.abandon(now);
    transaction.end(Outcome.DISCARDED);
  }

  /** Whether a command put on the wire now would run alone, as itself, and be answered once. */
  public boolean acceptsInjection() {
    return !backlog.changesSession() && acceptsInjectionAmongWatches();
  }

  /** The same for a command to which it does not matter which keys are watched. */
  public boolean acceptsInjectionAmongWatches() {
    return !unobserved
        && !backlog.changesMoreThanWatches()
        && !transaction.isOpen()
        && !subscriptions.any()
        && replyMode.isNormal()
        && !afterOneShot;
  }

  boolean isCalm() {
    return !unobserved
        && !afterOneShot
        && !transaction.isOpen()
        && watches.isEmpty()
        && replyMode.isNormal();
  }

  /** Whether the keys of commands that only read can matter. */
  public boolean isInterestedInReads() {
    return watches.live() != null || transaction.isOpen() || backlog.changesSession();
  }

  /** While a transaction ends: whether its {@code EXEC} may have had conditions of its own. */
  public boolean hadConditions() {
    return execHadArguments;
  }

  /** That of the latest {@code MULTI} that the server has accepted. */
  public Note noteOfMulti() {
    return transaction.note();
  }

  /** While listeners are told that a command ran: whether an {@code EXEC} ran it. */
  public boolean isRunningQueued() {
    return runningQueued;
  }

  /** The open transaction is to get nil, whether or not a key has changed. */
  public void provoke() {
    provoked = true;
  }

  /** True until that transaction has ended. */
  public boolean isProvoked() {
    return provoked;
  }

  public boolean isInMulti() {
    return transaction.isOpen();
  }

  /** Whether a command was refused inside the current {@code MULTI}. */
  public boolean hasFailedTransaction() {
    return transaction.hasFailed();
  }

  public boolean isUnobserved() {
    return unobserved;
  }

  public Watches watches() {
    return watches;
  }

  public Profile profile() {
    return profile;
  }

  public Backlog backlog() {
    return backlog;
  }

  Subscriptions subscriptions() {
    return subscriptions;
  }

  ReplyMode replyMode() {
    return replyMode;
  }

  boolean hasUncountableTransaction() {
    return transaction.isUncountable();
  }
}
