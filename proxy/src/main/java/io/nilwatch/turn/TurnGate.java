package io.nilwatch.turn;

import io.nilwatch.attribution.ServerId;
import io.nilwatch.command.Change;
import io.nilwatch.command.Key;
import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.event.Event;
import io.nilwatch.event.Event.Count;
import io.nilwatch.event.WaitEnd;
import io.nilwatch.guard.Admission;
import io.nilwatch.guard.Gate;
import io.nilwatch.guard.Link;
import io.nilwatch.resp.Header;
import io.nilwatch.session.Backlog;
import io.nilwatch.session.CommandListener;
import io.nilwatch.session.Outcome;
import io.nilwatch.session.Session;
import io.nilwatch.session.TurnWait;
import io.nilwatch.session.Watch;
import io.nilwatch.session.Window;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Holds one connection's {@code WATCH} on a hot key until its turn. It only ever delays a command,
 * and {@code WATCH} stays the guard, so no fault here can change what commits.
 */
public final class TurnGate extends CommandListener implements Gate {
  /** Of the {@code WATCH} that is being admitted. */
  private enum Hold {
    NONE,
    /** For the turn, or first for the replies that show whether it starts an attempt. */
    HELD,
    /** It may go, and has not been asked about again. */
    OVER,
    /** It has not gone out yet, because the guards may hold it too. */
    PASSED
  }

  /** One caller's pipeline arrives within this time. */
  private static final long PIPELINE = TimeUnit.MILLISECONDS.toNanos(2);

  /** A connection only reads if so many windows in a row on hot keys had no transaction. */
  private static final int ONLY_READS = 2;

  private final Session session;
  private final Link link;
  private final Turns turns;
  private final Supplier<ServerId> server;
  private final PoolUse.Connection pooled;
  private @Nullable Turn turn;
  private int unusedWindows;
  private long transactionEndedAt;
  private Hold hold = Hold.NONE;
  private long heldFrom;

  /** The wait is limited from here, so that those of a pipeline do not add up. */
  private long heldArrivedAt;

  private WaitEnd waitEnd = WaitEnd.FREE;

  private TurnGate(Session session, Link link, Turns turns, Supplier<ServerId> server) {
    this.session = session;
    this.link = link;
    this.turns = turns;
    this.server = server;
    pooled = turns.pool.new Connection();
  }

  public static TurnGate attach(
      Session session, Link link, Turns turns, Supplier<ServerId> server) {
    TurnGate gate = new TurnGate(session, link, turns, server);
    session.addListener(gate);
    return gate;
  }

  @Override
  public Admission admit(Incoming command, long arrivedAt) {
    if (hold == Hold.NONE && turns.hotKeys.isEmpty()) {
      return Admission.FORWARD;
    }
    Kind kind = command.request().kind();
    // A pool's own PING is no use of a connection.
    if (command.request().argumentCount() > 1) {
      pooled.onCommand(kind == Kind.PLAIN && !session.backlog().isWatchSent(), arrivedAt);
    }
    if (hold == Hold.PASSED || kind != Kind.WATCH) {
      return Admission.FORWARD;
    }
    if (hold == Hold.HELD && holdsUpOthers(command)) {
      letThrough(WaitEnd.LET_THROUGH);
    }
    if (hold != Hold.OVER && ((turn != null && turn.isWaiting()) || mustWait(command, arrivedAt))) {
      return Admission.WAIT;
    }
    if (hold != Hold.NONE) {
      if (waitEnd == WaitEnd.LET_THROUGH && isGivenUp(command)) {
        turns.onHangUp(link.now() - heldArrivedAt, link.now());
      }
      pass();
    }
    return Admission.FORWARD;
  }

  /** Whether a command behind this {@code WATCH}, and before any transaction, is on other keys. */
  private boolean holdsUpOthers(Incoming watch) {
    Kind first =
        watch.firstBehind(
            next ->
                next.kind() == Kind.MULTI
                    || (next.kind() != Kind.WATCH
                        && next.keyCount() > 0
                        && !watchesFirstKeyOf(watch.request(), next)));
    return first != null && first != Kind.MULTI;
  }

  /** Some clients time out and keep their connection, on which they clean up or start again. */
  private static boolean isGivenUp(Incoming watch) {
    return watch.firstBehind(
            next ->
                next.kind() == Kind.UNWATCH
                    || (next.kind() == Kind.WATCH
                        && next.keyCount() > 0
                        && watchesFirstKeyOf(watch.request(), next)))
        != null;
  }

  private static boolean watchesFirstKeyOf(Request watch, Request other) {
    long digest = other.keyDigest(0, 0);
    for (int i = 0; i < watch.keyCount(); i++) {
      if (watch.keyDigest(i, 0) == digest) {
        return true;
      }
    }
    return false;
  }

  private boolean mustWait(Incoming command, long arrivedAt) {
    Backlog backlog = session.backlog();
    boolean plain =
        command.isWhole()
            && !session.isUnobserved()
            && !backlog.isMultiSent()
            && !backlog.mayBeBlocked()
            && !turns.isOverdue(arrivedAt, link.now());
    List<HotKey> keys = plain && turns.areOn() ? hotKeysOf(command.request()) : List.of();
    // One that only reads gets no nil and causes none, so it needs no turn.
    if (keys.isEmpty() || unusedWindows >= ONLY_READS || holdsUpOthers(command)) {
      return false;
    }
    if (!backlog.changesMoreThanWatches()) {
      // A window that grows never waits with a hot key in it: that key would be changed meanwhile,
      // and two such windows could wait for each other.
      if ((turn != null && turn.isHolding())
          || watchesHotKey()
          || !session.acceptsInjectionAmongWatches()) {
        return false;
      }
      giveUpTurn();
      turn = turns.enter(keys, session.profile().client(), this::endHold);
      if (turn == null) {
        turns.events.emit(Count.TURN_SKIPPED);
        return false;
      }
      pooled.setQueued(true);
    }
    if (hold == Hold.NONE) {
      hold = Hold.HELD;
      heldFrom = link.now();
      heldArrivedAt = arrivedAt;
      waitEnd = WaitEnd.FREE;
      session.watches().onWaitBegan();
      turns.onHeld(this);
    }
    return true;
  }

  private List<HotKey> hotKeysOf(Request watch) {
    List<HotKey> keys = List.of();
    long seed = seed();
    for (int i = 0; i < watch.keyCount() && keys.size() < TurnMessage.MAX_KEYS; i++) {
      HotKey key = turns.hotKeys.find(watch.keyDigest(i, seed));
      if (key != null
          && key.takesTurns(link.now())
          && !keys.contains(key)
          && name(key, watch.key(i))) {
        keys = keys.isEmpty() ? new ArrayList<>() : keys;
        keys.add(key);
      }
    }
    return keys;
  }

  /** False for a key that another sidecar's globs match, and this one's do not. */
  private boolean name(HotKey key, Key name) {
    if (key.name == null && turns.matches(name)) {
      key.name = name;
      key.database = session.profile().database();
    }
    return key.name != null;
  }

  private boolean watchesHotKey() {
    if (session.watches().live() == null && !session.backlog().hasWatch()) {
      return false;
    }
    long seed = seed();
    return session
        .watches()
        .onConnection()
        .limit(TurnMessage.MAX_KEYS)
        .map(watch -> turns.hotKeys.find(watch.key().digest(seed)))
        .anyMatch(key -> key != null && key.name != null && key.takesTurns(link.now()));
  }

  private long seed() {
    return turns.seedOf(server.get(), session.profile().database());
  }

  long heldArrivedAt() {
    return heldArrivedAt;
  }

  /** The caller of a held {@code WATCH} is waiting, so what comes later is another caller's. */
  public void onClientBytes(long now) {
    if (hold == Hold.HELD && now - heldFrom > PIPELINE) {
      letThrough(WaitEnd.LET_THROUGH);
    }
  }

  /** The client has closed its end. */
  public void onClientLeft() {
    if (hold == Hold.HELD) {
      long now = link.now();
      turns.onHangUp(now - heldArrivedAt, now);
      letThrough(WaitEnd.LET_THROUGH);
    }
  }

  /** An {@code EXEC} is about to go out. */
  public void onExecSent() {
    Backlog backlog = session.backlog();
    if (turn != null && backlog.isMultiSent() && !backlog.mayBeBlocked()) {
      turn.onExecSent();
    }
  }

  /** The held {@code WATCH} goes ahead without its turn. */
  void letThrough(WaitEnd why) {
    if (turn != null && turn.isWaiting()) {
      giveUpTurn();
    }
    endHold(why);
  }

  private void endHold(WaitEnd why) {
    hold = Hold.OVER;
    waitEnd = why;
    pooled.setQueued(turn != null && turn.isHolding());
    turns.onHoldOver(this);
    link.wake();
  }

  private void pass() {
    long now = link.now();
    hold = Hold.PASSED;
    turns.onHoldOver(this);

    session
        .watches()
        .onWaitEnded(waitEnd == WaitEnd.FREE ? TurnWait.NONE : new TurnWait(heldFrom, now), now);
    turns.events.emit(new Event.TurnWaited(now - heldFrom, waitEnd));
  }

  @Override
  public void onWatchSent(List<Watch> watches) {
    hold = Hold.NONE;
  }

  @Override
  public void onTransactionEnded(Outcome outcome, @Nullable Window guilty, long sentAt, long now) {
    boolean held = turn != null && turn.isHolding();
    if (turn != null && held && (outcome == Outcome.COMMITTED || outcome == Outcome.CONFLICT)) {
      turn.onExecAnswered(outcome == Outcome.CONFLICT, now);
    }
    transactionEndedAt = now;
    unusedWindows = 0;
    if (guilty != null && turns.areOn()) {
      onNil(guilty, held, now);
    }
  }

  /** Only keys that the transaction names: those who merely watch a key can all commit at once. */
  private void onNil(Window window, boolean held, long now) {
    long length = session.watches().timeBetween(window.openedAt(), now);
    List<Watch> watches = window.watches();
    for (Watch watch : watches.subList(0, Math.min(watches.size(), TurnMessage.MAX_KEYS))) {
      boolean wanted = watch.isNamed() && turns.matches(watch.key());
      HotKey key = wanted ? turns.hotKeys.findOrAdd(watch.key().digest(seed()), now) : null;
      if (key != null && name(key, watch.key())) {
        key.onNil(now);
        if (!held) {
          key.holdLimit.onWindow(Math.min(length, turns.longestWait), now);
        }
      }
    }
  }

  @Override
  public void onWindowEnded(Window window, long now) {
    if (now != transactionEndedAt && unusedWindows < ONLY_READS && isContended(window)) {
      unusedWindows++;
    }
    endAttemptIfUnwatched();
  }

  private boolean isContended(Window window) {
    return !turns.hotKeys.isEmpty()
        && window.watches().stream()
            .limit(TurnMessage.MAX_KEYS)
            .anyMatch(watch -> turns.hotKeys.find(watch.key().digest(seed())) != null);
  }

  @Override
  public void onRan(Request request, Header reply, long sentAt, long now) {
    if (turn == null) {
      return;
    }
    if (request.kind() == Kind.WATCH) {
      // It may have been refused.
      endAttemptIfUnwatched();
    } else if (turn.isEnding()
        && request.command().writes()
        && request.change(reply) != Change.NO) {
      for (int i = 0; i < request.keyCount(); i++) {
        if (request.mayWriteKey(i)) {
          turn.onChanged(request.keyDigest(i, seed()));
        }
      }
    }
  }

  private void endAttemptIfUnwatched() {
    if (turn != null && !turn.isWaiting() && session.watches().isEmpty()) {
      pooled.setQueued(false);
      if (turn.isHolding()) {
        turn.onAttemptOver();
      }
    }
  }

  private void giveUpTurn() {
    if (turn != null) {
      turn.giveUp();
      turn = null;
    }
  }

  public void close() {
    pooled.close();
    giveUpTurn();
    turns.onHoldOver(this);
  }
}
