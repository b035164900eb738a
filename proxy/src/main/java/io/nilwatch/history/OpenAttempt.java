package io.nilwatch.history;

import io.nilwatch.command.Key;
import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.history.Attempt.Ending;
import io.nilwatch.history.Operation.Guard;
import io.nilwatch.retry.LoopFollower;
import io.nilwatch.retry.Retries;
import io.nilwatch.session.Budget;
import io.nilwatch.session.ServerInfo;
import io.nilwatch.session.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Gathers the commands of one connection's current attempt, as far as there is room for them. */
final class OpenAttempt {
  private static final int MAX_COMMANDS = 1024;
  private static final int MAX_ON_OTHER_KEYS = 16;
  private static final int MAX_QUEUED_IN_PAUSE = 8;

  /** So much is part of what any connection costs, as it is what most attempts come to. */
  private static final int SMALL_BYTES = 2048;

  private final Session session;
  private final Budget budget;
  private final Recording recording;
  private final Supplier<ServerInfo> server;
  private final LoopFollower loop;
  private List<Operation> before = List.of();
  private List<Operation> queued = List.of();
  private int onOtherKeys;
  private int toldOf;
  private int skipped;
  private int bytes;
  private int spent;
  private Retries retries = Retries.NONE;
  private boolean odd;
  private boolean followsNil;
  private boolean hasLateFailure;
  private long lastLease;
  private boolean clearedWhenLent;

  List<Key> abortedBy = List.of();
  @Nullable Operation provoked;
  boolean abandoned;
  boolean cutShort;
  boolean refused;

  OpenAttempt(
      Session session, Recording recording, Supplier<ServerInfo> server, LoopFollower loop) {
    this.session = session;
    this.budget = session.watches().budget();
    this.recording = recording;
    this.server = server;
    this.loop = loop;
  }

  List<Operation> before() {
    return before;
  }

  List<Operation> queued() {
    return queued;
  }

  boolean isOpen() {
    return !before.isEmpty() || cutShort;
  }

  /** A leaked watch stays open under any amount of other work. */
  boolean wants(Request plain) {
    for (int i = 0; i < plain.keyCount() && onOtherKeys >= MAX_ON_OTHER_KEYS; i++) {
      if (session.watches().watchOn(plain, i) != null) {
        return true;
      }
    }
    return onOtherKeys < MAX_ON_OTHER_KEYS && (plain.keyCount() > 0 || plain.hasHiddenKeys());
  }

  /** While recording pauses the proxy is busy, and long transactions would cost it the most. */
  boolean wantsQueued(long now) {
    cutShort |= queued.size() >= MAX_QUEUED_IN_PAUSE && recording.isPaused(now);
    return !cutShort;
  }

  void addBefore(Operation operation) {
    boolean plain = operation.is(Kind.PLAIN);
    if (plain && operation.guard() != Guard.ITS_KEYS && onOtherKeys++ >= MAX_ON_OTHER_KEYS) {
      onOtherKeys = MAX_ON_OTHER_KEYS;
      return;
    }
    odd |= !before.isEmpty() && before.get(0).note().isOfOtherLease(operation.note());
    odd |= plain ? !operation.written().isEmpty() : operation.failed();
    if (operation.is(Kind.MULTI)) {
      odd |= followsNil && operation.guard() == Guard.NONE;
      retries = loop.retries();
    }
    if (pay(operation)) {
      before = before.isEmpty() ? new ArrayList<>(4) : before;
      before.add(operation);
    }
  }

  void addQueued(Operation operation) {
    odd |= operation.failed() || operation.is(Kind.UNWATCH);
    if (pay(operation)) {
      queued = queued.isEmpty() ? new ArrayList<>(2) : queued;
      queued.add(operation);
    } else if (operation.failed()) {
      addLateFailure(operation);
    }
  }

  /** One failure is kept even from the part that there was no room for. */
  void addLateFailure(Operation operation) {
    if (!hasLateFailure) {
      hasLateFailure = true;
      queued = new ArrayList<>(queued);
      queued.add(operation);
    }
  }

  /** Nothing is kept behind a command that was not, so results match by their place. */
  private boolean pay(Operation operation) {
    bytes += cutShort ? 0 : operation.bytes();
    int cost = Math.max(0, bytes - SMALL_BYTES) - spent;
    cutShort |=
        before.size() + queued.size() == MAX_COMMANDS || (cost > 0 && !budget.isMostlyFree());
    if (!cutShort) {
      spent += cost;
      budget.spend(cost);
    }
    return !cutShort;
  }

  /** The queued command that has this place among the results, if it was kept. */
  @Nullable Operation queuedAt(int place) {
    // A nested WATCH or MULTI is answered at once, and has no result.
    while (place + skipped < queued.size() && !queued.get(place + skipped).wasQueued()) {
      skipped++;
    }
    int at = place + skipped;
    return at < queued.size() - (hasLateFailure ? 1 : 0) ? queued.get(at) : null;
  }

  void tell(Ending ending, long now) {
    odd |= ending == Ending.NIL && retries.nils() + 1 == recording.policy.stormAfter();
    if (ending == Ending.COMMITTED) {
      for (int i = 0; i < queued.size(); i++) {
        odd |= queued.get(i).failed();
      }
    }
    if (!refused && !before.isEmpty() && recording.wants(ending, odd, now)) {
      recording.add(
          new Attempt(
              session.profile().client(),
              server.get(),
              List.copyOf(before),
              List.copyOf(queued),
              ending,
              List.copyOf(abortedBy),
              retries,
              provoked,
              session.profile().lease(),
              clearedWhenLent,
              toldOf,
              cutShort,
              before.get(0).sentAt(),
              now));
    }
    toldOf = ending == Ending.LINGERING ? before.size() : toldOf;
  }

  /** An {@code UNWATCH} or {@code RESET} is the pool's, unless its lease has made an attempt. */
  void onCleared(long lease, long now) {
    if (isOpen()) {
      end(Ending.WITHDRAWN, now);
    }
    clearedWhenLent |= lease != lastLease || lease == 0;
  }

  void end(Ending ending, long now) {
    lastLease = before.isEmpty() ? lastLease : before.get(before.size() - 1).note().lease();
    tell(ending, now);
    followsNil = ending == Ending.NIL;
    budget.refund(spent);
    before = List.of();
    queued = List.of();
    abortedBy = List.of();
    provoked = null;
    retries = Retries.NONE;
    bytes = 0;
    spent = 0;
    onOtherKeys = 0;
    skipped = 0;
    odd = false;
    hasLateFailure = false;
    toldOf = 0;
    abandoned = false;
    cutShort = false;
    refused = false;
  }

  /** An {@code EXEC} with no {@code MULTI} leaves the watches, unless it got {@code EXECABORT}. */
  void endWithoutMulti(boolean clearsWatches, long now) {
    List<Operation> kept =
        before.stream().filter(it -> it.isRead() || (it.is(Kind.WATCH) && !it.failed())).toList();
    end(Ending.NO_MULTI, now);
    if (!clearsWatches && !session.watches().isEmpty()) {
      kept.forEach(this::addBefore);
    }
  }
}
