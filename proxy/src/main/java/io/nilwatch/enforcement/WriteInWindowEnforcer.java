package io.nilwatch.enforcement;

import io.nilwatch.command.Key;
import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.guard.Admission;
import io.nilwatch.rules.Finding.Step;
import io.nilwatch.rules.Rule;
import io.nilwatch.rules.WriteInWindow;
import io.nilwatch.session.Watch;
import io.nilwatch.session.Window;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Redis would have aborted the transaction behind a refused write, so that is refused too. */
final class WriteInWindowEnforcer extends Enforcer {
  private @Nullable Key refused;

  WriteInWindowEnforcer(Enforcement enforcement) {
    super(Rule.WRITE_IN_WINDOW, enforcement);
  }

  /** For a write between {@code WATCH} and {@code MULTI}. */
  Admission admit(Request write, long now) {
    Watch watch = null;
    for (int i = 0; watch == null && i < write.keyCount(); i++) {
      watch = write.mayWriteKey(i) ? watchOn(write, i) : null;
    }
    if (!session.backlog().isEmpty()) {
      return watch != null || session.backlog().changesSession()
          ? Admission.WAIT
          : Admission.FORWARD;
    }
    // An old watch may be a leak, and no concern of the connection's present borrower.
    if (watch == null
        || watch.note().isOfOtherLease(write.note)
        || watch.lingered()
        || now - watch.acceptedAt() > releaseAfter()
        || !session.acceptsInjection()) {
      return Admission.FORWARD;
    }
    Key key = watch.key();
    refused = key;
    report(
        key,
        WriteInWindow.FIX,
        null,
        WriteInWindow.example(Step.of("WATCH", key), stepOf(write, key)));
    return enforcement.guards.refuse("REFUSED Write refused by " + explain(key, WriteInWindow.FIX));
  }

  @Override
  @Nullable Decision onSent(Request request, long now) {
    if (refused == null || request.kind() != Kind.MULTI) {
      return null;
    }
    return reply -> {
      if (refused != null && !reply.isError()) {
        stopTransaction(refused);
      }
      return null;
    };
  }

  /** A window that is declared a leftover stops only a transaction that it is not dropped for. */
  private void stopTransaction(Key key) {
    List<Window> holding =
        session.watches().all().stream().filter(window -> window.watchOn(key) != null).toList();
    String error = abortError(key, WriteInWindow.FIX);
    if (holding.size() == 1 && holding.get(0).isHealable()) {
      enforcement.guards.abortUnlessHealed(holding.get(0), error);
    } else if (enforcement.claimTransaction()) {
      enforcement.guards.refuseTransaction(error);
    }
  }

  @Override
  public void onWindowEnded(Window window, long now) {
    refused = refused != null && window.watchOn(refused) != null ? null : refused;
  }
}
