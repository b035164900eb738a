package io.nilwatch.turn;

import io.nilwatch.event.Event;
import io.nilwatch.event.WaitEnd;
import io.nilwatch.session.Client;
import io.nilwatch.turn.TurnMessage.Ending;
import java.util.List;
import java.util.function.Consumer;

/** The turn that one attempt of a client of this sidecar has asked for, until it is given up. */
final class Turn {
  private enum State {
    WAITING,
    HOLDING,
    /** The attempt is over, and the rest of the reply to its {@code EXEC} shows what it changed. */
    ENDING,
    OVER
  }

  final List<HotKey> keys;
  final Client client;
  private final TurnMessage.Enter terms;
  private final Turns turns;
  private final Consumer<WaitEnd> onWaitOver;
  private State state = State.WAITING;
  private Ending ending = Ending.FINISHED;
  private long grantedAt;
  private long stalled;
  private int changed;

  /** Whether the turn has passed on ahead of the reply to its {@code EXEC}. */
  private boolean passedOn;

  Turn(
      List<HotKey> keys,
      Client client,
      TurnMessage.Enter terms,
      Turns turns,
      Consumer<WaitEnd> onWaitOver) {
    this.keys = keys;
    this.client = client;
    this.terms = terms;
    this.turns = turns;
    this.onWaitOver = onWaitOver;
  }

  boolean isWaiting() {
    return state == State.WAITING;
  }

  boolean isHolding() {
    return state == State.HOLDING;
  }

  boolean isEnding() {
    return state == State.ENDING;
  }

  void onGranted(boolean atOnce, long now) {
    if (isWaiting()) {
      state = State.HOLDING;
      grantedAt = now;
      onWaitOver.accept(atOnce ? WaitEnd.FREE : WaitEnd.TURN);
    }
  }

  void letThrough() {
    if (isWaiting()) {
      giveUp();
      onWaitOver.accept(WaitEnd.LET_THROUGH);
    }
  }

  /** Time that the proxy itself has lost, as when it starts or collects garbage, is not charged. */
  void checkLimit(long tickDueAt, long now) {
    if (!isHolding()) {
      return;
    }
    stalled += Math.max(0, Math.min(now - tickDueAt, now - grantedAt));
    if (now - grantedAt
        > Math.min(terms.holdLimit() + stalled, HoldLimit.most(turns.longestWait))) {
      keys.stream()
          .filter(key -> !key.waiting.isEmpty())
          .findFirst()
          .ifPresent(key -> turns.events.emit(new Event.TurnLost(key.knownName(), client)));
      ending = Ending.OVERRAN;
      giveUp();
    }
  }

  void onExecSent() {
    boolean wanted = false;
    boolean allowed = isHolding() && !passedOn;
    for (HotKey key : keys) {
      wanted |= !key.waiting.isEmpty();
      allowed &= key.earlyHandOver.isAllowed();
    }
    if (wanted && allowed) {
      passedOn = true;
      turns.leave(new TurnMessage.Leave(terms.ticket(), Ending.FINISHED, allKeys()));
    }
  }

  private int allKeys() {
    return (1 << keys.size()) - 1;
  }

  void onExecAnswered(boolean conflict, long now) {
    keys.forEach(key -> key.holdLimit.onWindow(now - grantedAt, now));
    ending = conflict ? Ending.CONFLICT : Ending.FINISHED;
  }

  void onAttemptOver() {
    state = State.ENDING;
    turns.afterPass(this::giveUp);
  }

  void onChanged(long digest) {
    int index = terms.keys().indexOf(digest);
    changed |= index < 0 ? 0 : 1 << index;
  }

  void giveUp() {
    if (state == State.OVER) {
      return;
    }
    Ending how = isWaiting() ? Ending.WITHDRAWN : ending;
    state = State.OVER;
    if (!passedOn) {
      turns.leave(new TurnMessage.Leave(terms.ticket(), how, changed));
    } else if (changed != allKeys()) {
      keys.forEach(key -> key.earlyHandOver.onFailed());
    }
  }
}
