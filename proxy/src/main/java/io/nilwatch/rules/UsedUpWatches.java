package io.nilwatch.rules;

import io.nilwatch.command.Key;
import io.nilwatch.command.Request;
import io.nilwatch.rules.Finding.Step;
import io.nilwatch.rules.WatchedKeys.Write;
import io.nilwatch.session.Budget;
import io.nilwatch.session.Outcome;
import io.nilwatch.session.Watch;
import io.nilwatch.session.Window;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The part of {@link LostWatch} for callers that share a connection: the watches that its latest
 * guarded {@code EXEC} cleared, and that may have been meant for a later one.
 */
final class UsedUpWatches {
  private static final String FIX =
      "Any EXEC clears all of a connection's watches. " + LostWatch.OWN_CONNECTION;

  /** Why a watch may not have been that transaction's. */
  private enum Sign {
    /** The transaction did not write the key. */
    UNWRITTEN,
    /** The same, and the connection had read it, as it would a key that guards others. */
    READ_AND_UNWRITTEN,
    /** The transaction only read the key, and nothing before it did. */
    READ_INSIDE,
    /** The key was watched twice, as it is by two callers. */
    WATCHED_TWICE,
    /** The {@code EXEC} went out before the key's read was answered, so did not depend on it. */
    READ_OVERTAKEN,
    /** The same commands have run with no watch. Too weak for a finding that is only possible. */
    ALSO_UNGUARDED
  }

  private record UsedUp(Watch watch, Sign sign) {}

  private final List<UsedUp> watches = new ArrayList<>(0);

  private final RuleCheck check;
  private final RuleContext context;
  private boolean anyWrite;
  private long usedUpAt;
  private long bytes;

  /** The shape of the transaction that cleared them. */
  private int usedUpBy;

  /** Made at the first commit, as most connections have none. */
  private @Nullable ShapeCounts commits;

  UsedUpWatches(RuleCheck check) {
    this.check = check;
    this.context = check.context;
  }

  void clear() {
    watches.clear();
    bytes = 0;
  }

  void onQueued(Request request) {

    anyWrite |= request.command().writes();
  }

  /** A write has been queued with no watch. */
  void checkUnguarded(Request write) {
    for (int i = 0; i < watches.size() && check.isRecent(usedUpAt); i++) {
      UsedUp one = watches.get(i);
      if (one.watch.isIn(context.session.profile().database())
          && RuleCheck.writes(write, one.watch.key())) {
        // Any number of callers may be behind a repeated watch.
        if (!one.watch.isRepeated()) {
          watches.remove(i);
        }
        Finding finding = finding(one.watch.key(), write.command().name());
        context.overwrites.askAfterLoss(
            check, one.watch, overwritten -> report(one, finding, overwritten));
        return;
      }
    }
  }

  private Finding finding(Key key, String command) {
    return check.finding(
        key,
        FIX,
        LostWatch.UNRELATED,
        false,
        Step.of("WATCH", key),
        Step.MULTI,
        Step.remark("another transaction"),
        Step.EXEC,
        Step.MULTI,
        Step.of(command, key));
  }

  private void report(UsedUp one, Finding finding, @Nullable Write overwritten) {
    if (overwritten != null && showsTwoCallers(one)) {
      context.shared.report(finding.provenBy(overwritten));
    } else if (overwritten != null && seemsMeantForLatest(one, overwritten)) {
      check.reportUnlessBlind(finding, overwritten);
    } else if (one.sign != Sign.ALSO_UNGUARDED) {
      context.shared.report(finding);
    }
  }

  /**
   * Whether the commands of two callers were interleaved, as those of a pool's borrowers are not.
   */
  private boolean showsTwoCallers(UsedUp one) {
    return one.sign == Sign.READ_OVERTAKEN
        || (one.watch.isRepeated() && context.queued.latestShape() == usedUpBy);
  }

  /** Whether the transaction that has just run looks like the one that the watch was sent for. */
  private boolean seemsMeantForLatest(UsedUp one, Write overwritten) {
    int shape = context.queued.latestShape();
    return switch (one.sign) {
      case ALSO_UNGUARDED -> shape != usedUpBy && commits().isMostlyGuarded(shape);
      case READ_INSIDE -> !check.isOwn(overwritten);
      case READ_AND_UNWRITTEN ->
          !check.isOwn(overwritten) && context.shared.watchedKeys.isGuardedIn(one.watch, shape);
      default -> false;
    };
  }

  void onTransactionEnded(Outcome outcome) {

    Window live = context.session.watches().live();

    if (live != null && (outcome == Outcome.COMMITTED || outcome == Outcome.CONFLICT)) {
      note(live, outcome == Outcome.COMMITTED);
    }
    if (anyWrite && outcome == Outcome.COMMITTED) {
      commits().count(context.queued.latestShape(), live != null);
    }
    anyWrite = false;
  }

  private ShapeCounts commits() {
    commits = commits == null ? new ShapeCounts() : commits;
    return commits;
  }

  private void note(Window live, boolean committed) {
    usedUpAt = context.now;
    usedUpBy = context.queued.latestShape();
    for (int i = 0; i < live.watches().size() && watches.size() < RuleCheck.MAX_KEYS; i++) {
      Watch watch = live.watches().get(i);
      if (watch.isNamed() && anyWrite) {
        context.shared.watchedKeys.onGuardedWrite(watch, usedUpBy);
      }
      Sign sign = signOf(watch, live, committed);
      if (sign == null) {
        continue;
      }
      watches.add(new UsedUp(watch, sign));
      bytes += Budget.costOf(watch.key());
      check.remember(bytes);
      if (sign != Sign.UNWRITTEN) {
        context.shared.watchedKeys.follow(watch, context.index, context.now);
      }
    }
  }

  private @Nullable Sign signOf(Watch watch, Window live, boolean committed) {
    if (!watch.isNamed() || !anyWrite) {
      if (!check.wasReadHere(watch)) {
        return watch.isNamed() ? Sign.READ_INSIDE : Sign.UNWRITTEN;
      }
      return anyWrite && isReadOvertaken(watch, live)
          ? Sign.READ_OVERTAKEN
          : Sign.READ_AND_UNWRITTEN;
    }
    if (!committed) {
      return null;
    }
    if (watch.isRepeated()) {
      return Sign.WATCHED_TWICE;
    }
    if (isReadOvertaken(watch, live)) {
      return Sign.READ_OVERTAKEN;
    }
    return commits().hasRunUnguarded(context.queued.latestShape()) && check.wasReadHere(watch)
        ? Sign.ALSO_UNGUARDED
        : null;
  }

  /** After the last {@code WATCH}, a window is used only by reads, unless it was resumed. */
  private boolean isReadOvertaken(Watch watch, Window live) {
    long watchedAt = live.watches().get(live.watches().size() - 1).acceptedAt();
    return live.lastUsedAt() - context.execSentAt > 0
        && !watch.lingered()
        && context.reads.latestBetween(watch.key(), watchedAt, context.execSentAt) != null;
  }
}
