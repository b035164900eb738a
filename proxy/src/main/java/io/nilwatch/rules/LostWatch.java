package io.nilwatch.rules;

import io.nilwatch.command.Key;
import io.nilwatch.command.KeyPattern;
import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.resp.Header;
import io.nilwatch.rules.Finding.Step;
import io.nilwatch.rules.LostWatches.Lost;
import io.nilwatch.rules.WatchedKeys.Write;
import io.nilwatch.session.Client;
import io.nilwatch.session.Outcome;
import io.nilwatch.session.Watch;
import io.nilwatch.session.Window;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A transaction writes a key unguarded while the {@code WATCH} that was meant for it is elsewhere:
 * gone with a closed connection, used up by another caller's {@code EXEC}, or on another connection
 * of the pool.
 *
 * <p>Unrelated callers look the same, so a finding is certain only if the write is seen to replace
 * one that the watch would have caught, and there is a sign that the two belong together.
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
  static final String OWN_CONNECTION =
      "Hold one connection, shared with no other caller, from WATCH to EXEC.";
  static final String UNRELATED =
      "The transaction may have nothing to do with that WATCH, and need no guard.";

  /** An unguarded write by another connection to a key that this one watches. */
  private record Stray(
      Watch watch,
      Client writer,
      String command,
      long at,
      @Nullable Write overwritten,
      @Nullable CommitHistory history) {}

  /** A write to a key that another connection watches, and this one does not. */
  private record Foreign(Watch watch, String command) {}

  private final LostWatches lostWatches;

  private final long connectedAt;
  private final UsedUpWatches usedUp;
  private @Nullable Stray stray;

  /** One that replaced a write. It counts only if the watcher proves not to be merely slow. */
  private @Nullable Stray overwriting;

  /** The first in the open transaction, if that runs under a watch. */
  private @Nullable Foreign foreign;

  /** A client that reconnects inside a window sends the rest before any other transaction. */
  private boolean hadTransaction;

  LostWatch(RuleContext context) {
    super(Rule.LOST_WATCH, context);
    lostWatches = context.shared.lostWatches;
    connectedAt = context.link.now();
    usedUp = new UsedUpWatches(this);
    context.watchOwner = this;
    setAlert(action == Action.ENFORCE);
  }

  @Override
  boolean hearsOf(Kind kind) {
    return kind == Kind.WATCH;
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
    usedUp.onQueued(request);
    if (!request.command().writes() || context.refused) {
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
    if (unguarded) {
      usedUp.checkUnguarded(request);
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
    Finding finding =
        finding(
            key,
            AFTER_DISCONNECT,
            UNRELATED,
            isEnforced() && context.abortExecAsLost(lost.window()),
            Step.of("WATCH", key),
            Step.remark("the connection closes; then on another"),
            Step.MULTI,
            Step.of(write.command().name(), key));
    boolean reconnected =
        lost.read() && !hadTransaction && connectedAt - lost.watch().acceptedAt() > 0;
    context.overwrites.askAfterLoss(
        this,
        lost.watch(),
        overwritten -> reportUnlessBlind(finding, reconnected ? ofAnother(overwritten) : null));
  }

  private void checkSibling(Request write, int keyIndex, boolean unguarded) {
    if (!unguarded && (foreign != null || session.watches().watchOn(write, keyIndex) != null)) {
      return;
    }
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
      tellWatcher(new Foreign(latest, write.command().name()), false);
    } else if (context.mayHold(latest.key())) {
      foreign = new Foreign(latest, write.command().name());
    }
  }

  /**
   * @param crossed whether the write ran under another caller's watch
   */
  private void tellWatcher(Foreign write, boolean crossed) {
    if (write.watch.owner() instanceof LostWatch watcher) {
      Client writer = session.profile().client();
      long at = context.now;
      watcher.onStrayWrite(write.watch, writer, write.command, at);
      context.overwrites.ask(
          this,
          write.watch,
          overwritten -> {
            CommitHistory history = crossed ? null : context.overwrites.history;
            if (overwritten != null
                && (crossed || !isOwn(overwritten))
                && write.watch.owner() != null) {
              watcher.onOverwrite(
                  new Stray(write.watch, writer, write.command, at, overwritten, history), crossed);
            }
          });
    }
  }

  /** A watch that was not read here may be a mere leak, beside writers that need no guard. */
  private void onOverwrite(Stray write, boolean crossed) {
    Watch watch = write.watch;
    if (crossed || context.reads.latestBetween(watch.key(), watch.sentAt(), write.at) != null) {
      overwriting = write;
    }
  }

  /**
   * In a pool that lends a connection per command, a transaction runs under another caller's watch
   * on a like key, while its own watch is elsewhere. A caller that holds its connection reads there
   * too.
   */
  private void checkCrossed(Foreign write) {
    List<Window> windows = session.watches().all();
    if (windows.stream().anyMatch(Window::isNamed)) {
      return;
    }
    Key pattern = KeyPattern.of(write.watch.key());
    if (windows.stream()
        .flatMap(window -> window.watches().stream())
        .limit(MAX_KEYS)
        .noneMatch(watch -> KeyPattern.of(watch.key()).equals(pattern) && !wasReadHere(watch))) {
      return;
    }
    reportStray();
    tellWatcher(write, true);
  }

  private boolean isHere(Watch watch) {
    return watch.isIn(session.profile().database());
  }

  /** This is an ordinary conflict if the window goes on to its own end, so the verdict waits. */
  @Override
  public void onStrayWrite(Watch watch, Client writer, String command, long at) {
    if (stray == null) {
      stray = new Stray(watch, writer, command, at, null, null);
      later(this::checkStray, releaseAfter());
    }
  }

  private void checkStray() {
    if (stray == null) {
      return;
    }
    long remaining = stray.at + releaseAfter() - context.now;
    if (remaining > 0 || session.backlog().isMultiSent() || session.backlog().changesSession()) {
      later(this::checkStray, remaining > 0 ? remaining : releaseAfter());
    } else {
      report(stray);
      stray = null;
    }
  }

  /** The window will have no transaction of its own. */
  private void reportStray() {
    Stray worst = overwriting != null ? overwriting : stray;
    stray = null;
    overwriting = null;
    if (worst != null) {
      report(worst);
    }
  }

  private void report(Stray write) {
    Key key = write.watch.key();
    List<Step> example =
        List.of(
            Step.of("WATCH", key),
            Step.remark("that connection sends no transaction on it; on another"),
            Step.MULTI,
            Step.of(write.command, key));
    String fix = "A watch guards only its own connection. " + OWN_CONNECTION;
    Finding finding = new Finding(rule, key, write.writer, example, fix, UNRELATED, false);
    Finding proven = finding.provenBy(write.overwritten);
    CommitHistory history = write.history;
    if (history == null) {
      context.shared.report(proven);
    } else {
      // On a busy key, a writer that needs no guard is slow to be seen with no watch about.
      context.shared.unprovenOverwrites.add(
          () -> history.runsWithNoWatchInSight() ? finding : proven);
    }
  }

  @Override
  public void onTransactionEnded(Outcome outcome) {
    if (foreign != null && outcome != Outcome.DISCARDED) {
      checkCrossed(foreign);
    }
    foreign = null;
    hadTransaction = true;
    usedUp.onTransactionEnded(outcome);
  }

  @Override
  public void onWindowEnded(Window window) {
    boolean closed = session.isUnobserved();
    if (closed) {
      reportStray();
    }
    stray = isIn(window, stray) ? null : stray;
    overwriting = isIn(window, overwriting) ? null : overwriting;
    if (closed && isRecent(window.lastUsedAt())) {
      Window small = window.keys().size() <= MAX_KEYS ? window : null;
      window.watches().stream().limit(MAX_KEYS).forEach(watch -> lose(watch, small));
    }
  }

  private static boolean isIn(Window window, @Nullable Stray write) {
    return write != null && window.watchOn(write.watch.key()) != null;
  }

  private void lose(Watch watch, @Nullable Window window) {
    boolean read = wasReadHere(watch);
    lostWatches.lose(new Lost(watch, window, read, context.now));
    if (read) {
      context.shared.watchedKeys.follow(watch, context.index, context.now);
    }
  }

  @Override
  void forget() {
    usedUp.clear();
  }
}
