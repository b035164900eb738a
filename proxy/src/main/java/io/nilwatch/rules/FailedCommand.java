package io.nilwatch.rules;

import io.nilwatch.command.Command;
import io.nilwatch.command.Key;
import io.nilwatch.command.Kind;
import io.nilwatch.history.Attempt.Ending;
import io.nilwatch.history.Operation;
import io.nilwatch.rules.Finding.Step;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Redis has no rollback: a command that fails at {@code EXEC} leaves the rest applied. One that is
 * refused while queueing discards them all, and {@code EXECABORT} does not say why.
 */
final class FailedCommand {
  private static final String FIX_PARTIAL =
      "Correct the command's arguments or its key's type, and check each result of EXEC. Do not"
          + " repeat the whole transaction: its other commands have applied.";
  private static final String FIX_SCRIPT =
      "Load the script before MULTI, or queue EVAL. Do not repeat the whole transaction: its other"
          + " commands have applied.";
  private static final String FIX_DISCARDED =
      "Nothing applied, and this is no conflict. Remove the cause that the error names, and retry at"
          + " once only after a nil.";
  private static final String TEMPORARY =
      "The server or the login may have been unavailable for a moment, and the client may try again.";
  private static final String EXPECTED =
      "The client may expect this error, and look for it among the results.";
  private static final String RELOADS = "The client may load the script and run it by itself.";

  private static final String EXEC_REFUSED = "EXECABORT Transaction discarded because of: ";

  /** How a write says that its work is done already, or that there is nothing to do it to. */
  private static final Pattern NOTHING_TO_DO =
      Pattern.compile(
          "^(BUSYGROUP|BUSYKEY|NOGROUP|ERR no such key|ERR index out of range"
              + "|ERR The ID specified in XADD is equal)"
              + "|(already|item) exists");

  private FailedCommand() {}

  /** A client that answers the error with {@code DISCARD} has seen it. */
  static void find(Review review) {
    if (review.attempt.ending() == Ending.FAILED) {
      findCauseOfAbort(review);
    } else if (review.attempt.ending() == Ending.COMMITTED) {
      findAmongResults(review);
    }
  }

  /**
   * A nested {@code WATCH} or {@code MULTI} has a rule of its own, and so has {@code CROSSSLOT}.
   */
  private static void findCauseOfAbort(Review review) {
    List<Operation> queued = review.attempt.queued();
    for (Operation failed : queued) {
      boolean exec = failed.is(Kind.EXEC);
      if (!failed.failed()
          || failed.is(Kind.WATCH)
          || failed.is(Kind.MULTI)
          || (exec && !failed.error().startsWith(EXEC_REFUSED))) {
        continue;
      }
      String code = ErrorCode.of(failed.error().substring(exec ? EXEC_REFUSED.length() : 0));
      if (!ErrorCode.isRedirect(code) && !code.equals("CROSSSLOT")) {
        String innocent = ErrorCode.isTemporary(code) ? TEMPORARY : null;
        Key key = (exec ? queued.get(0) : failed).firstKey();
        report(review, failed, key, code, FIX_DISCARDED, innocent, "EXECABORT: nothing applied");
        return;
      }
    }
  }

  /** A commit can hold any number of errors, and gives at most one finding of each certainty. */
  private static void findAmongResults(Review review) {
    List<Operation> queued = review.attempt.queued();
    long effects = queued.stream().filter(FailedCommand::hasEffect).count();
    boolean reported = false;
    for (Operation failed : queued) {
      boolean noScript = failed.error().startsWith("NOSCRIPT");
      if (!failed.wasQueued()
          || !failed.failed()
          || (noScript && queued.stream().noneMatch(it -> it.command().isMeantToChange()))) {
        continue;
      }
      // A read or a lone write that fails leaves nothing half done, and a script may mean to fail.
      boolean mistake =
          failed.command().writes()
              && effects > 1
              && !failed.hasHiddenKeys()
              && !NOTHING_TO_DO.matcher(failed.error()).find();
      if (mistake || !reported) {
        reported = true;
        String innocent = mistake ? null : noScript ? RELOADS : EXPECTED;
        String fix = noScript ? FIX_SCRIPT : FIX_PARTIAL;
        String code = ErrorCode.of(failed.error());
        report(review, failed, failed.firstKey(), code, fix, innocent, "EXEC applied the rest");
      }
      if (mistake) {
        return;
      }
    }
  }

  private static boolean hasEffect(Operation queued) {
    return queued.command().writes() || queued.hasHiddenKeys() || queued.is("PUBLISH", "SPUBLISH");
  }

  private static void report(
      Review review,
      Operation failed,
      @Nullable Key key,
      String code,
      String fix,
      @Nullable String innocent,
      String result) {
    Step command =
        failed.command() == Command.UNREMARKABLE
            ? Step.remark("a command far into a long transaction")
            : Step.of(failed, failed.firstKey());
    review.report(
        key,
        fix,
        innocent,
        Step.MULTI,
        command,
        Step.remark("Redis answers " + code),
        Step.remark(result));
  }
}
