package io.nilwatch.rules;

import io.nilwatch.command.Key;
import io.nilwatch.command.Request;
import io.nilwatch.rules.DroppedWrites.Abort;
import io.nilwatch.rules.Finding.Step;
import io.nilwatch.session.Outcome;
import io.nilwatch.session.Watch;
import io.nilwatch.session.Window;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reports a watch that may have leaked: its window lingers, which the guards notice, or it aborts a
 * transaction that does not name it, or under a check it is still open when its connection closes.
 */
final class LingeringWatch extends RuleCheck
    implements Hook.WindowLingers, Hook.Queued, Hook.TransactionEnded, Hook.WindowEnded {
  static final String FIX =
      "End the watch on every path before the connection goes back to its pool: send UNWATCH on an"
          + " early return or an exception.";
  private static final String SLOW_OWNER =
      "This is harmless if the owner was only slow and went on to its transaction, which stays"
          + " guarded.";
  private static final String NOT_REUSED =
      "This is harmless if the connection may never be used for another transaction.";

  /** A retry may write more than the attempt before it, and the rest may come in another order. */
  private static final int KEYS_OF_A_RETRY = 8;

  private static final Set<String> SETTING_FIELDS = Set.of("HSET", "HMSET");

  private final DroppedWrites dropped;
  private final QueuedWrites writes = new QueuedWrites();

  private @Nullable Key firstWritten;
  private String firstCommand = "";

  /** Whether the windows that are ending have had their {@code EXEC}. */
  private boolean executed;

  LingeringWatch(RuleContext context) {
    super(Rule.LINGERING_WATCH, context);
    dropped = context.shared.droppedWrites;
  }

  @Override
  boolean isEnforced() {
    return false;
  }

  @Override
  public void onWindowLingers(Window window) {
    reportOpen(window, SLOW_OWNER, "then no MULTI, UNWATCH or use of these keys");
  }

  private void reportOpen(Window window, String innocent, String remark) {
    List<Key> keys = List.copyOf(window.keys());
    Key first = keys.isEmpty() ? null : keys.get(0);
    report(first, FIX, innocent, false, new Step("WATCH", keys), Step.remark(remark));
  }

  @Override
  public void onQueued(Request request) {

    for (int i = 0; i < request.keyCount(); i++) {
      if (!request.mayWriteKey(i)) {
        context.shared.watchedKeys.onRead(request.keyHash(i), request.command(), context.now);
        continue;
      }
      writes.add(request.keyHash(i));
      if (firstWritten == null) {
        firstWritten = context.keyToShow(request, i);
        firstCommand = request.command().name();
      }
    }
  }

  @Override
  public void onTransactionEnded(Outcome outcome) {

    boolean ran = outcome == Outcome.COMMITTED || outcome == Outcome.CONFLICT;
    executed = ran && !session.watches().isEmpty();
    if (ran && firstWritten != null) {
      if (!dropped.isEmpty()) {
        dropped.onAttempt(writes, session.watches().all());
      }
      if (outcome == Outcome.COMMITTED) {
        onCommit(firstWritten);
      } else if (!session.hadConditions()) {
        onNil(firstWritten);
      }
    }
    firstWritten = null;
    writes.clear();
  }

  private void onCommit(Key written) {
    Window live = session.watches().live();
    if (live == null || !live.isNamed()) {
      CommitHistory history = context.shared.commits.of(context.queued.latestShape(), written);
      if (live == null) {
        history.countUnguarded(context.overwrites);
        context.overwrites.history = history;
      } else {
        history.countUnderWatch();
      }
    }
  }

  private void onNil(Key written) {
    List<Watch> watches = unnamedSuspects();
    if (watches.isEmpty()) {
      return;
    }
    Key changed = watches.get(0).key();

    for (Watch watch : watches) {
      WatchedKeys.Write write = context.shared.watchedKeys.writeSince(watch, watch.acceptedAt());
      if (write != null && isOwn(write)) {
        return; // That is for write-in-window to tell.
      }
      changed = write == null ? changed : watch.key();
    }
    dropped.add(
        new Abort(
            session.profile().client(),
            changed,
            watches.get(0).lingered(),
            isLikeSpringsMap(watches),
            Step.of(firstCommand, written),
            writes.first(KEYS_OF_A_RETRY),
            context.shared.commits.of(context.queued.latestShape(), written),
            context.now));
  }

  /** None if the nil may be due to a fault, or to a window that the transaction names. */
  private List<Watch> unnamedSuspects() {
    Window live = session.watches().live();
    if (live != null && live.isNamed() && session.watches().away().isEmpty()) {
      return List.of();
    }
    List<Window> all = session.watches().all();
    Window guilty =
        all.stream()
            .filter(window -> window.state() == Window.State.DOOMED)
            .findFirst()
            .orElse(live);
    if (guilty == null
        || guilty.isNamed()
        || all.stream().anyMatch(window -> window.state() == Window.State.LOST)) {
      return List.of();
    }
    return guilty.watches().stream().limit(MAX_KEYS).toList();
  }

  /** {@code DefaultRedisMap} watches a hash, and reads at most a field, on another connection. */
  private boolean isLikeSpringsMap(List<Watch> watches) {
    WatchedKeys keys = context.shared.watchedKeys;
    boolean hash = false;
    for (Watch watch : watches) {
      boolean field = keys.isReadByHget(watch) && !wasReadHere(watch);
      if (!field && !keys.isUnread(watch)) {
        return false;
      }
      WatchedKeys.Write write = keys.writeSince(watch, watch.acceptedAt());
      hash |= field || (write != null && SETTING_FIELDS.contains(write.command()));
    }
    return hash;
  }

  @Override
  public void onWindowEnded(Window window) {
    if (session.isUnobserved()) {
      if (context.shared.policy.reportsOpenAtClose() && !window.isLingering()) {
        reportOpen(window, NOT_REUSED, "still open when the connection closed");
      }
    } else if (!executed && !dropped.isEmpty()) {
      dropped.onDeclined(window);
    }
    executed &= !session.watches().isEmpty();
  }
}
