package io.nilwatch.rules;

import io.nilwatch.command.Key;
import io.nilwatch.rules.Finding.Step;
import io.nilwatch.session.Client;
import io.nilwatch.session.Scheduler;
import io.nilwatch.session.Window;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Transactions that got nil under a watch that they do not name, while they wait for a retry on any
 * connection. If none comes, either a leak has dropped the write or a guard has done its job.
 */
final class DroppedWrites {
  private static final String GUARD =
      "The key may be meant to guard this transaction, and the client may have chosen to give up.";

  /** One aborted transaction. */
  record Abort(
      Client client,
      Key watched,
      boolean lingered,
      boolean likeSpringsMap,
      Step firstWrite,
      QueuedWrites writes,
      CommitHistory history,
      long at) {
    private boolean isWatchedAgainBy(Window window) {
      return window.openedAt() - at >= 0 && window.watchOn(watched) != null;
    }
  }

  private final Undecided<Abort> waiting;
  private final Consumer<Finding> findings;

  DroppedWrites(Scheduler scheduler, Consumer<Finding> findings) {
    this.findings = findings;
    waiting = new Undecided<>(scheduler, this::judge);
  }

  boolean isEmpty() {
    return waiting.isEmpty();
  }

  void add(Abort abort) {
    waiting.add(abort);
  }

  /** A retry writes the same keys, wherever it runs, or some of them under a new watch. */
  void onAttempt(QueuedWrites writes, List<Window> windows) {
    waiting.removeIf(
        abort ->
            writes.hasAllOf(abort.writes)
                || (writes.hasAnyOf(abort.writes)
                    && windows.stream().anyMatch(abort::isWatchedAgainBy)));
  }

  /** A retry may also think better of it, and end its window with no transaction. */
  void onDeclined(Window window) {
    waiting.removeIf(abort -> abort.isWatchedAgainBy(window));
  }

  /** No retry can come any more. */
  void settle() {
    waiting.settle();
  }

  private void judge(Abort abort) {
    CommitHistory history = abort.history;
    boolean leak =
        history.isUsuallyUnguarded() || (abort.likeSpringsMap && !history.isAlwaysUnderWatch());
    if (leak && !Resemblance.mayGuard(abort.watched, abort.firstWrite.keys().get(0))) {
      report(abort, null);
    } else if (!abort.lingered && (abort.likeSpringsMap || !history.isAlwaysUnderWatch())) {
      // A watch that lingered was reported as possible then.
      report(abort, GUARD);
    }
  }

  private void report(Abort abort, @Nullable String innocent) {
    String source = abort.likeSpringsMap ? "; Spring's DefaultRedisMap leaks like this" : "";
    List<Step> example =
        List.of(
            Step.of("WATCH", abort.watched),
            Step.MULTI,
            abort.firstWrite,
            Step.NIL,
            Step.remark("nobody retried, so the write was dropped" + source));
    findings.accept(
        new Finding(
            Rule.LINGERING_WATCH,
            abort.watched,
            abort.client,
            example,
            LingeringWatch.FIX,
            innocent,
            false));
  }
}
