package io.nilwatch.rules;

import io.nilwatch.command.Key;
import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.resp.Header;
import io.nilwatch.rules.Finding.Step;
import io.nilwatch.session.Outcome;
import io.nilwatch.session.Window;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * {@code MULTI} and {@code EXEC} do not enclose the commands that they were meant for.
 *
 * <p>It only reports. The writes have mostly run by then, and discarding a nested transaction would
 * drop the start of the second caller's while its remainder still ran.
 */
final class BrokenMulti extends RuleCheck
    implements Hook.Refused,
        Hook.WroteInWindow,
        Hook.WindowLingers,
        Hook.RanWhenAlert,
        Hook.QueuedWhenAlert,
        Hook.TransactionEndedWhenAlert,
        Hook.WindowEndedWhenAlert {
  private static final String FIX_NO_MULTI =
      "Hold one connection from MULTI to EXEC (in Spring, use a SessionCallback), and turn off the"
          + " client's resending of commands for transactions. Writes sent before this EXEC have"
          + " already run.";
  private static final String FIX_NESTED =
      "Give each transaction a connection of its own, and end it with EXEC or DISCARD on every path.";
  private static final String FIX_REFUSED =
      "Let this user run MULTI and EXEC, or stop when MULTI is refused: commands behind it run at"
          + " once.";
  private static final String FIX_EARLY =
      "Send MULTI after the reads and before the writes. After WATCH, a redis-py pipeline runs each"
          + " command at once until multi() is called.";
  private static final String FIX_DISCARD =
      "Outside MULTI, end a watch with UNWATCH: DISCARD is an error there, and leaves it in place.";
  private static final String STOPPED = "The client may have stopped at the error.";
  private static final String NO_GUARD_NEEDED =
      "The write may need no guard, and the transaction may be there only to test the watch.";
  private static final String PRECAUTION =
      "The DISCARD may be only a precaution, and the watch may still be wanted.";

  private static final Set<String> COUNTING =
      Set.of(
          "INCR",
          "INCRBY",
          "INCRBYFLOAT",
          "HINCRBY",
          "HINCRBYFLOAT",
          "ZINCRBY",
          "PFADD",
          "EXPIRE",
          "PEXPIRE",
          "EXPIREAT",
          "PEXPIREAT");

  /** A write that ran under a watch, to a key that is not watched. */
  private record Early(Step watch, String command, Key key, boolean conditional, long at) {}

  private @Nullable Early early;

  /** Read-only code also counts, logs or caches, but then has no keys to keep in step. */
  private boolean storedSeveral;

  /** Its transaction is then left to write-in-window. */
  private boolean wroteWatchedKey;

  /** The code with which the latest {@code MULTI} was refused. */
  private @Nullable String refusal;

  private long refusedMultiSentAt;

  /** Whether the next {@code EXEC} without {@code MULTI} follows from what has been reported. */
  private boolean explained;

  /** Pools send {@code DISCARD} to be safe, so one counts only if a watch outlives it. */
  private @Nullable Window notDiscarded;

  BrokenMulti(RuleContext context) {
    super(Rule.BROKEN_MULTI, context);
  }

  @Override
  public void onRefused(Request request, Header error) {
    Kind kind = request.kind();
    if (session.isInMulti()) {
      if (kind == Kind.MULTI) {
        onNested();
      }
    } else if (kind == Kind.MULTI) {
      onMultiRefused(request, ErrorCode.of(error.text()));
    } else if (kind == Kind.EXEC) {
      onExecOutside(error);
    } else if (kind == Kind.DISCARD && error.startsWith("ERR DISCARD without")) {
      notDiscarded = session.watches().live();
    }
    updateAlert();
  }

  private void onNested() {
    explained = true;
    QueuedCommands queued = context.queued;
    report(queued.firstKey(), FIX_NESTED, null, false, Step.MULTI, queued.first(), Step.MULTI);
  }

  /** A server that is refusing everything refuses the writes too. */
  private void onMultiRefused(Request multi, String code) {
    refusal = code;
    refusedMultiSentAt = multi.sentAt();
    explained = false;
    if (isAboutMulti(code)) {
      Step write = context.write.since(refusedMultiSentAt);
      explained = write != null;
      reportRefused(code, write, explained ? null : STOPPED);
    }
  }

  private static boolean isAboutMulti(String code) {
    return code.equals("NOPERM") || code.equals(ErrorCode.GENERIC);
  }

  private void reportRefused(String code, @Nullable Step write, @Nullable String innocent) {
    List<Step> example = new ArrayList<>(List.of(Step.MULTI, Step.remark("Redis answers " + code)));
    if (write != null) {
      example.addAll(List.of(write, Step.remark("not queued")));
    }
    report(keyOf(write), FIX_REFUSED, innocent, false, example.toArray(Step[]::new));
  }

  private void onExecOutside(Header error) {
    String code = refusal;
    boolean reported = explained;
    refusal = null;
    explained = false;
    if (reported) {
      return;
    }
    boolean withoutMulti = error.startsWith("ERR EXEC without");
    if (code != null && isRecent(refusedMultiSentAt)) {
      Step write = context.write.since(refusedMultiSentAt);
      if (write != null && (withoutMulti || isAboutMulti(code))) {
        reportRefused(code, write, null);
      }
    } else if (withoutMulti) {
      reportNoMulti();
    }
  }

  private void reportNoMulti() {
    Step write =
        early != null
            ? Step.of(early.command, early.key)
            : context.write.since(context.now - RECENT);
    Step remark = Step.remark("no MULTI is open on this connection");
    if (write == null) {
      report(null, FIX_NO_MULTI, null, false, Step.EXEC, remark);
    } else {
      report(keyOf(write), FIX_NO_MULTI, null, false, write, Step.EXEC, remark);
    }
    early = null;
  }

  private static @Nullable Key keyOf(@Nullable Step step) {
    return step == null || step.keys().isEmpty() ? null : step.keys().get(0);
  }

  @Override
  public void onWroteInWindow(Request write) {
    if (!write.command().isMeantToChange()) {
      return;
    }
    for (int i = 0; i < write.keyCount(); i++) {
      if (write.mayWriteKey(i) && session.watches().watchOn(write, i) != null) {
        wroteWatchedKey = true;
      } else if (write.mayWriteKey(i)) {
        noteEarly(write, i);
      }
    }
    updateAlert();
  }

  private void noteEarly(Request write, int keyIndex) {
    String command = write.command().name();
    boolean stores = !COUNTING.contains(command);
    Early first = early == null || !isRecent(early.at) ? null : early;
    if (first == null || (stores && COUNTING.contains(first.command))) {
      Step watch = watchOf(session.watches().all().get(0));
      Key key = context.keyToShow(write, keyIndex);
      early = new Early(watch, command, key, Writes.isConditional(write), write.sentAt());
      storedSeveral = false;
    } else {
      storedSeveral |= stores && !write.keyIs(keyIndex, first.key);
    }
  }

  private static Step watchOf(Window window) {
    return Step.of("WATCH", window.keys().isEmpty() ? null : window.keys().get(0));
  }

  @Override
  public void onRan(Request request, Header reply) {
    if (request.kind() == Kind.MULTI && session.isInMulti()) {
      refusal = null;
      explained = false;
      reportNotDiscarded();
    }
  }

  @Override
  public void onWindowLingers(Window window) {
    if (window.equals(notDiscarded)) {
      reportNotDiscarded();
    }
  }

  private void reportNotDiscarded() {
    if (notDiscarded != null) {
      Step watch = watchOf(notDiscarded);
      Step remark = Step.remark("no MULTI is open, so the watch stays");
      report(keyOf(watch), FIX_DISCARD, PRECAUTION, false, watch, Step.of("DISCARD", null), remark);
    }
    notDiscarded = null;
    updateAlert();
  }

  /** Correct code writes other keys before {@code MULTI} too, but has something left to queue. */
  @Override
  public void onQueued(Request request) {
    if (request.keyCount() > 0 || request.hasHiddenKeys()) {
      early = null;
      updateAlert();
    }
  }

  @Override
  public void onTransactionEnded(Outcome outcome) {
    Early write = early;
    boolean executed = outcome == Outcome.COMMITTED || outcome == Outcome.CONFLICT;
    if (write == null || wroteWatchedKey || !executed || !isRecent(write.at)) {
      return;
    }
    // A read-only attempt may take a lock or use a scratch key, and PUBLISH names no key.
    boolean scratch =
        write.conditional || context.reads.latestBetween(write.key, write.at, context.now) != null;
    report(
        write.key,
        FIX_EARLY,
        scratch || !storedSeveral || !context.queued.isEmpty() ? NO_GUARD_NEEDED : null,
        false,
        write.watch,
        Step.of(write.command, write.key),
        Step.MULTI,
        context.queued.first(),
        Step.EXEC);
  }

  @Override
  public void onWindowEnded(Window window) {
    if (window.equals(notDiscarded)) {
      notDiscarded = null;
    }
    if (session.watches().isEmpty()) {
      early = null;
      wroteWatchedKey = false;
    }
    updateAlert();
  }

  private void updateAlert() {
    setAlert(
        early != null || wroteWatchedKey || refusal != null || explained || notDiscarded != null);
  }
}
