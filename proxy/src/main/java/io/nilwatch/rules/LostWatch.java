package io.nilwatch.rules;

import io.nilwatch.command.Key;
import io.nilwatch.command.KeyPattern;
import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.resp.Header;
import io.nilwatch.rules.Finding.Step;
import io.nilwatch.rules.LostWatches.Lost;
import io.nilwatch.session.Client;
import io.nilwatch.session.Outcome;
import io.nilwatch.session.Watch;
import io.nilwatch.session.Window;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A transaction writes a key unguarded while the {@code WATCH} that was meant for it is elsewhere:
 * gone with a closed connection, used up by another caller's {@code EXEC}, or on another connection
 * of the pool.
 */
final class LostWatch extends RuleCheck
    implements Hook.SentWhenAlert,
        Hook.Ran,
        Hook.Queued,
        Hook.TransactionEnded,
        Hook.WindowEnded,
        Watch.Owner {
  private static final String AFTER_DISCONNECT =
      "A watch ends with its connection. Start the attempt again from WATCH after a reconnect, and"
          + " turn off the client's resending of commands for transactions.";
  private static final String OWN_CONNECTION =
      "Hold one connection, shared with no other caller, from WATCH to EXEC.";
  private static final String UNRELATED =
      "The transaction may have nothing to do with that WATCH, and need no guard.";

  /** An unguarded write by another connection to a key that this one watches. */
  private record Stray(Watch watch, Client writer, String command, long at) {}

  /** A write to a key that another connection watches, and this one does not. */
  private record Foreign(Watch watch, String command) {}

  private final LostWatches lostWatches;

  /** Watches that the latest guarded {@code EXEC} cleared, and may not have been meant for it. */
  private final List<Watch> usedUp = new ArrayList<>(0);

  private long usedUpAt;
  private @Nullable Stray stray;

  /** The first in the open transaction, if that runs under a watch. */
  private @Nullable Foreign foreign;

  private boolean timing;

  LostWatch(RuleContext context) {
    super(Rule.LOST_WATCH, context);
    lostWatches = context.shared.lostWatches;
    context.watchOwner = this;
    setAlert(action == Action.ENFORCE);
  }

  @Override
  public void onSent(Request request) {
    if (request.command().writes()
        && lostWatches.hasLostSince(context.now - RECENT)
        && request.keys().stream().anyMatch(key -> lostWatches.lostOn(key) != null)) {
      suspectExec();
    }
  }

  @Override
  public void onRan(Request request, Header reply) {
    if (request.kind() == Kind.WATCH) {
      usedUp.clear();
    }
  }

  @Override
  public void onQueued(Request request) {
    if (!request.command().writes() || context.insteadOfExec != null) {
      return;
    }
    boolean anyLost = lostWatches.hasLostSince(context.now - RECENT);
    boolean unguarded = session.watches().isEmpty();
    for (int i = 0; i < request.keyCount(); i++) {
      if (request.mayWriteKey(i) && anyLost) {
        checkLost(request, request.key(i));
      }
      if (request.mayWriteKey(i)) {
        checkSibling(request, i, unguarded);
      }
    }
    if (unguarded && !usedUp.isEmpty()) {
      checkUsedUp(request);
    }
  }

  private void checkLost(Request write, Key key) {
    Lost lost = lostWatches.lostOn(key);
    Window live = session.watches().live();
    boolean mayBeWatched = watchOn(key) != null || (live != null && live.isIncomplete());
    if (lost == null || !isHere(lost.watch()) || mayBeWatched) {
      return;
    }
    lostWatches.forget(lost);
    report(
        key,
        AFTER_DISCONNECT,
        UNRELATED,
        isEnforced() && context.abortExecAsLost(lost.window()),
        Step.of("WATCH", key),
        Step.remark("the connection closes; then on another"),
        Step.MULTI,
        Step.of(write.command().name(), key));
  }

  private void checkUsedUp(Request write) {
    for (Watch watch : usedUp) {
      if (isRecent(usedUpAt) && isHere(watch) && writes(write, watch.key())) {
        report(
            watch.key(),
            "Any EXEC clears all of a connection's watches. " + OWN_CONNECTION,
            UNRELATED,
            false,
            Step.of("WATCH", watch.key()),
            Step.MULTI,
            Step.remark("another transaction"),
            Step.EXEC,
            Step.MULTI,
            Step.of(write.command().name(), watch.key()));
        usedUp.clear();
        return;
      }
    }
  }

  private void checkSibling(Request write, int keyIndex, boolean unguarded) {
    Watch latest = context.index.latestOn(write, keyIndex);
    while (latest != null && (latest.owner() == null || !latest.isAccepted())) {
      latest = latest.earlierOnKey();
    }
    if (latest == null
        || equals(latest.owner())
        || !isHere(latest)
        || !isRecent(latest.acceptedAt())) {
      return;
    }
    if (unguarded) {
      tellWatcher(new Foreign(latest, write.command().name()));
    } else if (foreign == null && session.watches().watchOn(write, keyIndex) == null) {
      foreign = new Foreign(latest, write.command().name());
    }
  }

  private void tellWatcher(Foreign write) {
    Watch.Owner owner = write.watch.owner();
    if (owner != null) {
      owner.onStrayWrite(write.watch, session.profile().client(), write.command, context.now);
    }
  }

  /**
   * In a pool that lends a connection per command, a transaction runs under another caller's watch
   * on a like key, while its own watch is elsewhere.
   */
  private void checkCrossed(Foreign write) {
    List<Window> windows = session.watches().all();
    if (windows.stream().anyMatch(Window::isNamed)) {
      return;
    }
    Key pattern = KeyPattern.of(write.watch.key());
    if (windows.stream()
        .flatMap(window -> window.keys().stream())
        .limit(MAX_KEYS)
        .noneMatch(key -> KeyPattern.of(key).equals(pattern))) {
      return;
    }
    if (stray != null) {
      reportStray(stray);
    }
    tellWatcher(write);
  }

  private boolean isHere(Watch watch) {
    return watch.isIn(session.profile().database());
  }

  /** This is an ordinary conflict if the window goes on to its own end, so the verdict waits. */
  @Override
  public void onStrayWrite(Watch watch, Client writer, String command, long at) {
    if (stray == null) {
      stray = new Stray(watch, writer, command, at);
      checkStrayIn(releaseAfter());
    }
  }

  private void checkStrayIn(long delay) {
    if (!timing) {
      timing = true;
      later(this::checkStray, delay);
    }
  }

  private void checkStray() {
    timing = false;
    if (stray == null) {
      return;
    }
    long remaining = stray.at + releaseAfter() - context.now;
    if (remaining > 0 || session.backlog().isMultiSent() || session.backlog().changesSession()) {
      checkStrayIn(remaining > 0 ? remaining : releaseAfter());
    } else {
      reportStray(stray);
    }
  }

  private void reportStray(Stray write) {
    stray = null;
    Key key = write.watch.key();
    List<Step> example =
        List.of(
            Step.of("WATCH", key),
            Step.remark("that connection sends no transaction on it; on another"),
            Step.MULTI,
            Step.of(write.command, key));
    String fix = "A watch guards only its own connection. " + OWN_CONNECTION;
    context.shared.events.onFinding(
        new Finding(rule, key, write.writer, example, fix, UNRELATED, false));
  }

  @Override
  public void onTransactionEnded(Outcome outcome) {
    if (foreign != null && outcome != Outcome.DISCARDED) {
      checkCrossed(foreign);
    }
    foreign = null;
    Window live = session.watches().live();
    if (live == null || outcome == Outcome.FAILED) {
      return;
    }
    usedUpAt = context.now;
    for (Watch watch : live.watches()) {
      // Two callers on one connection watch the same key, and the first EXEC takes both watches.
      boolean spare = !watch.isNamed() || (watch.isRepeated() && outcome == Outcome.COMMITTED);
      if (spare && outcome != Outcome.DISCARDED && usedUp.size() < MAX_KEYS) {
        usedUp.add(watch);
      }
    }
  }

  @Override
  public void onWindowEnded(Window window) {
    boolean closed = session.isUnobserved();
    if (stray != null && window.watchOn(stray.watch.key()) != null) {
      if (closed) {
        reportStray(stray);
      }
      stray = null;
    }
    if (closed && isRecent(window.lastUsedAt())) {
      Window small = window.keys().size() <= MAX_KEYS ? window : null;
      window.watches().stream()
          .limit(MAX_KEYS)
          .forEach(watch -> lostWatches.lose(new Lost(watch, small, context.now)));
    }
  }
}
