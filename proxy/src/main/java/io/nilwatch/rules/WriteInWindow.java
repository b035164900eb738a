package io.nilwatch.rules;

import io.nilwatch.command.Change;
import io.nilwatch.command.Key;
import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.guard.Admission;
import io.nilwatch.resp.Header;
import io.nilwatch.rules.Finding.Step;
import io.nilwatch.session.Outcome;
import io.nilwatch.session.Watch;
import io.nilwatch.session.Window;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A connection's own write aborts its transaction like anyone else's. One that replaces the key is
 * a mistake at once. Any other is atomic by itself, and does harm only if that abort is for good.
 */
final class WriteInWindow extends RuleCheck
    implements Hook.AdmitWrite,
        Hook.SentWhenAlert,
        Hook.Ran,
        Hook.TransactionEndedWhenAlert,
        Hook.WindowEnded {
  private static final String FIX =
      "Queue the write after MULTI. If it is another caller's, end the watch with UNWATCH before the"
          + " connection is used for anything else.";
  private static final String NEXT_BORROWER =
      "The watch is old, so the write may be that of a later borrower, whose code is correct.";
  private static final String NO_CHANGE =
      "The reply does not show whether this command changed the key; another client may have.";

  private static final String NEEDS_NO_GUARD =
      "This write replaces nothing, so it may need no guard, and no transaction was lost to it.";

  private record Write(String command, Key key) {}

  /** A nil that a connection has brought on itself, while it waits for a retry on any. */
  record Abort(Finding finding, Key key, long at) {}

  /** Redis would have aborted the transaction behind this write, so it must not commit. */
  private @Nullable Key refused;

  /** A script, say. It is reported only if a nil follows. */
  private @Nullable Write doubtful;

  /** The first that changed a watched key and replaced nothing. Its verdict waits for the end. */
  private @Nullable Write atomic;

  /** Whether the open windows have had a write, and so make no earlier abort good. */
  private boolean wrote;

  WriteInWindow(RuleContext context) {
    super(Rule.WRITE_IN_WINDOW, context);
  }

  @Override
  boolean hearsOf(Kind kind) {
    return kind != Kind.WATCH && kind != Kind.MULTI;
  }

  @Override
  public Admission admitWrite(Request write) {
    if (!write.command().isMeantToChange()) {
      return Admission.FORWARD;
    }
    Watch watch = watchWrittenBy(write);
    if (!session.backlog().isEmpty()) {
      return watch != null || session.backlog().changesSession()
          ? Admission.WAIT
          : Admission.FORWARD;
    }
    if (watch == null || isStale(watch) || !session.acceptsInjection()) {
      return Admission.FORWARD;
    }
    refused = watch.key();
    setAlert(true);
    report(new Write(write.command().name(), watch.key()), null, true);
    return context.guards.refuse("REFUSED Write refused by " + refusal(watch.key(), FIX));
  }

  private @Nullable Watch watchWrittenBy(Request request) {
    for (int i = 0; i < request.keyCount(); i++) {
      if (request.mayWriteKey(i) && session.watches().mayHave(request.keyHash(i))) {
        Watch watch = watchOn(request.key(i));
        if (watch != null) {
          return watch;
        }
      }
    }
    return null;
  }

  @Override
  public void onSent(Request request) {
    if (refused != null && request.kind() == Kind.MULTI) {
      suspectExec();
    }
  }

  @Override
  public void onRan(Request request, Header reply) {
    if (request.kind() == Kind.MULTI && refused != null && session.isInMulti()) {
      stopTransaction(refused);
    }
    Watch watch = request.command().writes() ? watchWrittenBy(request) : null;
    if (watch != null) {
      Write write = new Write(request.command().name(), watch.key());
      Change change = request.change(reply);
      wrote |= change == Change.YES;
      if (change == Change.MAYBE) {
        doubtful = write;
      } else if (change == Change.YES && isStale(watch)) {
        report(write, NEXT_BORROWER, false);
      } else if (Writes.replaces(request, reply)) {
        report(write, null, false);
      } else if (change == Change.YES && atomic == null) {
        atomic = write;
      }
      setAlert(true);
    }
  }

  /** A window that is declared a leftover stops only a transaction that it is not dropped for. */
  private void stopTransaction(Key key) {
    Window window = healable(key);
    if (window == null) {
      abortExec(key, FIX);
    } else {
      context.guards.abortUnlessHealed(
          window, "EXECABORT Transaction discarded by " + refusal(key, FIX));
    }
  }

  private @Nullable Window healable(Key key) {
    List<Window> holding =
        session.watches().all().stream().filter(window -> window.watchOn(key) != null).toList();
    return holding.size() == 1 && holding.get(0).isHealable() ? holding.get(0) : null;
  }

  @Override
  public void onTransactionEnded(Outcome outcome) {
    if (outcome != Outcome.CONFLICT) {
      return;
    }
    if (atomic != null) {
      Abort abort = new Abort(finding(atomic, null, false), atomic.key, context.now);
      atomic = context.shared.selfAborts.add(abort) ? null : atomic;
    } else if (doubtful != null) {
      report(doubtful, NO_CHANGE, false);
    }
  }

  @Override
  public void onWindowEnded(Window window) {
    if (!wrote && !session.isUnobserved() && !context.shared.selfAborts.isEmpty()) {
      context.shared.selfAborts.removeIf(abort -> reportIfRetried(abort, window));
    }
    if (atomic != null && window.watchOn(atomic.key) != null) {
      report(atomic, NEEDS_NO_GUARD, false);
      atomic = null;
    }
    if (refused != null && window.watchOn(refused) != null) {
      refused = null;
    }
    if (session.watches().isEmpty()) {
      doubtful = null;
      wrote = false;
    }
    setAlert(refused != null || doubtful != null || atomic != null);
  }

  private boolean reportIfRetried(Abort abort, Window window) {
    boolean retried = window.openedAt() - abort.at >= 0 && window.watchOn(abort.key) != null;
    if (retried) {
      context.shared.report(abort.finding.explainedBy(NEEDS_NO_GUARD));
    }
    return retried;
  }

  private void report(Write write, @Nullable String innocent, boolean wasRefused) {
    context.shared.report(finding(write, innocent, wasRefused));
  }

  private Finding finding(Write write, @Nullable String innocent, boolean wasRefused) {
    return finding(
        write.key,
        FIX,
        innocent,
        wasRefused,
        Step.of("WATCH", write.key),
        Step.of(write.command, write.key),
        Step.remark("on the same connection, before MULTI"));
  }
}
