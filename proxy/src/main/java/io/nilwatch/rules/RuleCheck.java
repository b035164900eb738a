package io.nilwatch.rules;

import io.nilwatch.command.Key;
import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.rules.Finding.Step;
import io.nilwatch.session.Budget;
import io.nilwatch.session.Client;
import io.nilwatch.session.Session;
import io.nilwatch.session.Watch;
import io.nilwatch.session.Window;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Looks for one rule's mistake on one connection. A check sees only what concerns a watch or a
 * transaction. It decides on replies; requests only tell it which commands have to wait for them.
 * It hears of events through each {@link Hook} that it implements.
 */
abstract class RuleCheck {
  /** Commands further apart than this are not taken to be one piece of work. */
  static final long RECENT = TimeUnit.SECONDS.toNanos(5);

  /** How many of a window's keys a check remembers. */
  static final int MAX_KEYS = 16;

  /** Other rules judge by what these see, so they run even when their findings are ignored. */
  private static final Set<Rule> GATHER_EVIDENCE =
      Set.of(Rule.LINGERING_WATCH, Rule.LOST_WATCH, Rule.RETRY_WITHOUT_WATCH);

  private static final String BLIND_WRITER =
      "The same commands also run with no WATCH before them, so they may be another caller's, and"
          + " need no guard.";

  final Rule rule;
  final Action action;
  final RuleContext context;
  final Session session;

  /** Stands for its place in the connection's list of checks. */
  final int bit;

  // These two belong to the RuleMemory.
  int remembered;
  boolean rememberedLately;

  private boolean timing;

  RuleCheck(Rule rule, RuleContext context) {
    this.rule = rule;
    this.action = context.shared.policy.action(rule);
    this.context = context;
    this.session = context.session;
    bit = 1 << Objects.checkIndex(context.checksMade++, Integer.SIZE);
    context.running |= action == Action.IGNORE && !GATHER_EVIDENCE.contains(rule) ? 0 : bit;
  }

  boolean isEnforced() {
    return action == Action.ENFORCE && !context.server.get().isTooOld();
  }

  /**
   * The commands that {@link Hook.Sent}, {@link Hook.Reply} and {@link Hook.Ran} hear of while the
   * check is not alert. Asked once for all connections.
   */
  boolean hearsOf(Kind kind) {
    return true;
  }

  final boolean isRecent(long time) {
    return context.now - time <= RECENT;
  }

  final long releaseAfter() {
    return context.shared.policy.releaseAfter().toNanos();
  }

  /** An old watch may be a leak, and no concern of the connection's present borrower. */
  final boolean isStale(Watch watch) {
    return watch.lingered() || context.now - watch.acceptedAt() > releaseAfter();
  }

  /** Makes the next {@code EXEC} wait for every reply before it, if the rule is enforced. */
  final void suspectExec() {
    context.suspectsExec |= isEnforced();
  }

  /** Returns whether the rule is enforced, and the open transaction will not run. */
  final boolean abortExec(@Nullable Key key, String fix) {
    return isEnforced()
        && context.abortExec("EXECABORT Transaction discarded by " + refusal(key, fix));
  }

  /** The text of an error, less its code. */
  final String refusal(@Nullable Key key, String fix) {
    String where = key == null ? "" : " on '" + context.shared.keyText.show(key) + "'";
    return "nilwatch rule %s%s: %s %s".formatted(rule.id(), where, rule.problem(), fix);
  }

  final void report(
      @Nullable Key key, String fix, @Nullable String innocent, boolean refused, Step... example) {
    context.shared.report(finding(key, fix, innocent, refused, example));
  }

  final Finding finding(
      @Nullable Key key, String fix, @Nullable String innocent, boolean refused, Step... example) {
    Client client = session.profile().client();
    return new Finding(rule, key, client, List.of(example), fix, innocent, refused);
  }

  /**
   * Reports the write that has just run, as only possible if such commands never ask for a guard.
   *
   * @param overwritten makes the finding certain otherwise
   */
  final void reportUnlessBlind(Finding finding, WatchedKeys.@Nullable Write overwritten) {
    CommitHistory history = context.overwrites.history;
    Finding proven = finding.provenBy(overwritten);
    if (history == null) {
      context.shared.report(proven);
      return;
    }
    Finding blind = finding.explainedBy(BLIND_WRITER);
    Supplier<Finding> verdict = () -> history.runsWithNoWatchLost() ? blind : proven;
    // Where the overwrite is the only proof, the writer gets time to show its habit.
    boolean waits = finding.isPossible() && !finding.refused() && !verdict.get().isPossible();
    if (!waits || !context.shared.unprovenOverwrites.add(verdict)) {
      context.shared.report(verdict.get());
    }
  }

  /** Whether this connection has read the key since the {@code WATCH}, among its last few reads. */
  final boolean wasReadHere(Watch watch) {
    return context.reads.latestBetween(watch.key(), watch.sentAt(), context.now) != null;
  }

  final boolean isOwn(WatchedKeys.Write write) {
    return write.connection() == session.profile().client().id();
  }

  final WatchedKeys.@Nullable Write ofAnother(WatchedKeys.@Nullable Write write) {
    return write == null || isOwn(write) ? null : write;
  }

  /**
   * Does nothing while an earlier task waits, so one timer serves many events. The task does not
   * run once the connection has closed or is no longer followed.
   */
  final void later(Runnable task, long delayNanos) {
    if (!timing) {
      timing = true;
      context.link.schedule(() -> runTask(task), delayNanos);
    }
  }

  private void runTask(Runnable task) {
    timing = false;
    try {
      if (isRunning() && !session.isUnobserved()) {
        context.now = context.link.now();
        task.run();
      }
    } catch (RuntimeException bug) {
      onBug(bug);
    }
  }

  /** A connection outlives a rule that reports, but not one that is relied on to refuse. */
  final void onBug(RuntimeException bug) {
    if (isEnforced()) {
      throw bug;
    }
    context.running &= ~bit;
    context.shared.events.onBug(bug);
  }

  final boolean isRunning() {
    return (context.running & bit) != 0;
  }

  /**
   * Declares how much this check now holds of work that has ended. It must then {@link #forget}.
   */
  final void remember(long bytes) {
    rememberedLately = true;
    if (bytes > remembered) {
      context.shared.memory.raise(this, (int) bytes);
    }
  }

  /** Drops all that {@link #remember} was told of. Called between this check's events. */
  void forget() {}

  /** Whether the {@code WhenAlert} hooks are called. */
  final void setAlert(boolean alert) {
    context.alert = alert ? context.alert | bit : context.alert & ~bit;
  }

  static long costOf(List<Watch> watches) {
    long cost = 0;
    for (int i = 0; i < watches.size(); i++) {
      cost += Budget.costOf(watches.get(i).key());
    }
    return cost;
  }

  /** The index of a key with this hash that the command may write, or -1. */
  static int written(Request request, int keyHash) {
    for (int i = 0; i < request.keyCount(); i++) {
      if (request.mayWriteKey(i) && request.keyHash(i) == keyHash) {
        return i;
      }
    }
    return -1;
  }

  static boolean writes(Request request, Key key) {
    int index = written(request, key.hashCode());
    return index >= 0 && request.keyIs(index, key);
  }

  /** The connection's watch on a key in its current database, wherever that watch is parked. */
  final @Nullable Watch watchOn(Key key) {
    for (Window window : session.watches().all()) {
      Watch watch = window.watchOn(key);
      if (watch != null && watch.isIn(session.profile().database())) {
        return watch;
      }
    }
    return null;
  }
}
