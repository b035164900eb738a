package io.nilwatch.rules;

import io.nilwatch.command.Key;
import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.resp.Header;
import io.nilwatch.rules.Finding.Step;
import io.nilwatch.session.Budget;
import io.nilwatch.session.Outcome;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A refused {@code WATCH} does not stop the transaction behind it. */
final class FailedWatch extends RuleCheck
    implements Hook.Sent,
        Hook.Reply,
        Hook.QueuedWhenAlert,
        Hook.RanWhenAlert,
        Hook.TransactionEndedWhenAlert {
  private static final String FIX = "Wait for the reply to WATCH, and stop if it is an error.";
  private static final String OTHER_WORK =
      "The client may have handled the error, and this transaction may be other work that needs no"
          + " guard.";

  private record Failure(List<Key> keys, String code, long at) {}

  private @Nullable Failure failure;

  FailedWatch(RuleContext context) {
    super(Rule.FAILED_WATCH, context);
  }

  @Override
  boolean hearsOf(Kind kind) {
    return kind == Kind.WATCH || kind == Kind.MULTI;
  }

  @Override
  public void onSent(Request request) {
    if (request.kind() == Kind.MULTI && (failure != null || session.backlog().hasWatch())) {
      suspectExec();
    }
  }

  @Override
  public @Nullable String onReply(Request request, Header reply) {
    if (request.kind() == Kind.WATCH && !session.isInMulti()) {
      if (reply.isError()) {
        List<Key> keys = request.keys().stream().limit(MAX_KEYS).toList();
        failure = new Failure(keys, ErrorCode.of(reply.text()), context.now);
        remember(Budget.costOf(keys));
        setAlert(true);
      } else if (failure != null && startsOver(request, failure)) {
        failure = null;
      }
    } else if (request.kind() == Kind.MULTI && failure != null && !isRecent(failure.at)) {
      failure = null;
    }
    return null;
  }

  /** A {@code WATCH} that was sent before the error came back is part of the same attempt. */
  private static boolean startsOver(Request watch, Failure failure) {
    return watch.sentAt() - failure.at >= 0 || watch.keys().containsAll(failure.keys);
  }

  @Override
  public void onQueued(Request request) {
    Failure failed = failure;
    if (failed == null) {
      return;
    }
    boolean waited = context.multiSentAt - failed.at >= 0;
    if (waited
        && ErrorCode.isRedirect(failed.code)
        && request.keys().stream().noneMatch(failed.keys::contains)) {
      // A cluster client takes its attempt to another node, and this connection goes on.
      return;
    }
    failure = null;
    if (!context.refused) {
      Key key = failed.keys.isEmpty() ? null : failed.keys.get(0);
      report(
          key,
          FIX,
          waited ? OTHER_WORK : null,
          abortExec(key, FIX),
          new Step("WATCH", failed.keys),
          Step.remark("Redis answers " + failed.code),
          Step.MULTI,
          new Step(request.command().name(), request.keys()));
    }
  }

  @Override
  public void onRan(Request request, Header reply) {
    if (request.kind() == Kind.UNWATCH || request.kind() == Kind.RESET) {
      failure = null;
    }
  }

  @Override
  public void onTransactionEnded(Outcome outcome) {
    failure = null;
    setAlert(false);
  }

  @Override
  void forget() {
    failure = null;
  }
}
