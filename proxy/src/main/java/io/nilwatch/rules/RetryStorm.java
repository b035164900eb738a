package io.nilwatch.rules;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.nilwatch.attribution.RetryLoop;
import io.nilwatch.command.Key;
import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.resp.Header;
import io.nilwatch.rules.Finding.Step;
import io.nilwatch.session.Budget;
import io.nilwatch.session.Outcome;
import io.nilwatch.session.Watch;
import io.nilwatch.session.Window;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** A run of nils on one key, most of them answered by watching it again at once. */
final class RetryStorm extends RuleCheck
    implements Hook.RanWhenAlert,
        Hook.SentWhenAlert,
        Hook.GuardedMulti,
        Hook.TransactionEnded,
        Hook.WindowEndedWhenAlert {
  private static final String FIX =
      "Sleep for a random, growing time after each nil, and give up after a set number of attempts."
          + " For a key this busy, use an atomic command or a script.";
  private static final long NO_PAUSE = MILLISECONDS.toNanos(5);
  private static final long MAX_PAUSE = RetryLoop.MAX_PAUSE.toNanos();
  private static final long FIRST_DELAY = MILLISECONDS.toNanos(4);
  private static final int DELAY_DOUBLINGS = 5;

  private static final class Run {
    final Key key;
    int nils;
    int hastyRetries;
    int nilsInStorm;

    /** When the client got its latest nil. */
    long answeredAt;

    boolean retrying;

    Run(Key key) {
      this.key = key;
    }
  }

  private @Nullable Run run;

  RetryStorm(RuleContext context) {
    super(Rule.RETRY_STORM, context);
  }

  @Override
  public void onRan(Request request, Header reply) {
    if (run != null && !run.retrying && request.kind() == Kind.WATCH && watchOn(run.key) != null) {
      long pause = request.sentAt() - run.answeredAt;
      run.retrying = true;
      run.hastyRetries += pause < NO_PAUSE ? 1 : 0;
      run = pause > MAX_PAUSE ? null : run;
    }
  }

  @Override
  public void onSent(Request request) {
    if (run != null && request.kind() == Kind.MULTI && isAtLimit(run)) {
      suspectExec();
    }
  }

  @Override
  public void onGuardedMulti(Window live) {
    if (run != null && run.retrying && isAtLimit(run) && abortExec(run.key, FIX)) {
      reportStorm(run, true);
      run = null;
    }
  }

  private boolean isAtLimit(Run current) {
    int attempt = current.nils + 1;
    return attempt >= context.shared.policy.stormLimit() && isStorm(current, attempt);
  }

  private boolean isStorm(Run current, int nils) {
    RulePolicy policy = context.shared.policy;
    boolean longEnough = nils >= Math.min(policy.stormAfter(), policy.stormLimit());
    return current.nilsInStorm > 0 || (longEnough && 2 * current.hastyRetries >= nils);
  }

  @Override
  public void onTransactionEnded(Outcome outcome) {
    if (outcome != Outcome.CONFLICT) {
      return;
    }
    if (run == null || !run.retrying) {
      Key key = contendedKey();
      run = key == null ? null : new Run(key);
      remember(key == null ? 0 : Budget.costOf(key));
      setAlert(true);
    }
    if (run != null) {
      onNil(run);
    }
  }

  private void onNil(Run current) {
    current.nils++;
    current.retrying = false;
    current.answeredAt = context.now;
    if (!isStorm(current, current.nils)) {
      return;
    }
    if (current.nilsInStorm == 0) {
      reportStorm(current, false);
    }
    if (isEnforced()) {
      long longest = FIRST_DELAY << Math.min(current.nilsInStorm, DELAY_DOUBLINGS);
      context.replyDelay = ThreadLocalRandom.current().nextLong(longest / 2, longest);
      current.answeredAt += context.replyDelay;
    }
    current.nilsInStorm++;
  }

  private void reportStorm(Run storm, boolean refused) {
    Step nils = Step.remark(storm.nils + " times in a row, with no pause");
    report(storm.key, FIX, null, refused, Step.of("WATCH", storm.key), Step.MULTI, Step.NIL, nils);
  }

  /** A key that the transaction names, or else the first. */
  private @Nullable Key contendedKey() {
    Key first = null;
    for (Window window : session.watches().all()) {
      for (Watch watch : window.watches()) {
        if (watch.isNamed()) {
          return watch.key();
        }
        first = first == null ? watch.key() : first;
      }
    }
    return first;
  }

  /** An attempt that ends in anything but a nil ends the run. */
  @Override
  public void onWindowEnded(Window window) {
    if (run != null && run.retrying && session.watches().isEmpty()) {
      run = null;
    }
    setAlert(run != null);
  }

  @Override
  void forget() {
    run = null;
  }
}
