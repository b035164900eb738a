package io.nilwatch.rules;

import io.nilwatch.command.Key;
import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.resp.Header;
import io.nilwatch.rules.Finding.Step;
import io.nilwatch.session.Outcome;
import io.nilwatch.session.Window;
import org.jspecify.annotations.Nullable;

/**
 * A {@code MULTI} that nobody ends swallows the commands of the connection's next borrower.
 *
 * <p>When this is enforced the server stays inside {@code MULTI} until the client ends the block.
 * Whatever is forwarded meanwhile is only queued, so no part of it can run by accident.
 */
final class AbandonedMulti extends RuleCheck implements Hook.Reply, Hook.TransactionEndedWhenAlert {
  private static final String FIX =
      "End the block on every path: send DISCARD on an early return or an exception, before the"
          + " connection goes back to its pool.";
  private static final String SLOW_CLIENT =
      "The client may only have been slow to queue its commands, and have gone on to EXEC.";

  private long openedAt;
  private final Runnable checkTask = this::check;
  private boolean reported;
  private boolean discarded;

  AbandonedMulti(RuleContext context) {
    super(Rule.ABANDONED_MULTI, context);
  }

  @Override
  boolean hearsOf(Kind kind) {
    return kind == Kind.MULTI;
  }

  @Override
  public @Nullable String onReply(Request request, Header reply) {
    if (!session.isInMulti() && request.kind() == Kind.MULTI) {
      openedAt = context.now;
      later(checkTask, releaseAfter());
    }
    if (discarded && reply.isQueued()) {
      abortExec(request.keyCount() == 0 ? context.queued.firstKey() : request.key(0), FIX);
    }
    return null;
  }

  private void check() {
    if (!session.isInMulti() || reported) {
      return;
    }
    long remaining = openedAt + releaseAfter() - context.now;
    if (remaining > 0 || isEnding()) {
      later(checkTask, remaining > 0 ? remaining : releaseAfter());
      return;
    }
    reported = true;
    setAlert(true);
    Key queued = context.queued.firstKey();
    Key key = queued != null ? queued : firstWatchedKey();
    discarded = isEnforced();
    suspectExec();
    Step pause = Step.remark("then no EXEC or DISCARD");
    if (queued == null) {
      report(key, FIX, SLOW_CLIENT, discarded, Step.MULTI, pause);
    } else {
      report(key, FIX, SLOW_CLIENT, discarded, Step.MULTI, context.queued.first(), pause);
    }
  }

  /** The end of the block is on its way, or it may be the proxy that is holding it up. */
  private boolean isEnding() {
    return !session.backlog().isMultiSent()
        || session.backlog().changesSession()
        || context.holding
        || context.guards.isBusy()
        || !context.link.isFlowing();
  }

  private @Nullable Key firstWatchedKey() {
    Window live = session.watches().live();
    return live == null ? null : live.keys().stream().findFirst().orElse(null);
  }

  @Override
  public void onTransactionEnded(Outcome outcome) {
    reported = false;
    discarded = false;
    setAlert(false);
  }
}
