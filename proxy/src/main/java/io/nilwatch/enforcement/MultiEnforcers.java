package io.nilwatch.enforcement;

import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.history.Operation;
import io.nilwatch.rules.BrokenMulti;
import io.nilwatch.rules.Finding.Step;
import io.nilwatch.rules.Rule;
import io.nilwatch.rules.UselessWatches;
import io.nilwatch.session.Backlog;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The enforced rules that go by the commands of one attempt alone. */
final class MultiEnforcers {
  private MultiEnforcers() {}

  static final class WatchInside extends Enforcer {
    WatchInside(Enforcement enforcement) {
      super(Rule.WATCH_INSIDE_MULTI, enforcement);
    }

    @Override
    @Nullable Decision onSent(Request watch, long now) {
      if (watch.kind() != Kind.WATCH || !session.backlog().isMultiSent()) {
        return null;
      }
      return reply -> {
        if (!session.isInMulti()) {
          return null;
        }
        String fix = UselessWatches.FIX_INSIDE_MULTI;
        refuseTransaction(firstKeyOf(watch), fix, null, List.of(Step.MULTI, stepOf(watch)));
        return "ERR WATCH inside MULTI is not allowed; " + explain(firstKeyOf(watch), fix);
      };
    }
  }

  static final class AfterFailedWatch extends Enforcer {
    AfterFailedWatch(Enforcement enforcement) {
      super(Rule.FAILED_WATCH, enforcement);
    }

    @Override
    @Nullable Decision onSent(Request request, long now) {
      Backlog backlog = session.backlog();
      boolean suspect = backlog.isMultiSent() && (backlog.hasWatch() || failure(now) != null);
      return suspect ? onceQueued(() -> judge(request)) : null;
    }

    private @Nullable Operation failure(long now) {
      return UselessWatches.standingFailure(enforcement.recorder.commandsSoFar(), now);
    }

    private void judge(Request queued) {
      Operation failed = failure(queued.sentAt());
      List<Operation> commands = enforcement.recorder.commandsSoFar();
      boolean waited = failed != null && failed.canInform(commands.get(commands.size() - 1));
      if (failed != null && UselessWatches.isMeantFor(failed, waited, queued.keys())) {
        refuseTransaction(
            failed.firstKey(),
            UselessWatches.FIX_FAILED,
            waited ? UselessWatches.OTHER_WORK : null,
            UselessWatches.example(failed, stepOf(queued)));
      }
    }
  }

  /** What is forwarded after the pause is only queued, so no part of it can run by accident. */
  static final class Abandoned extends Enforcer {
    Abandoned(Enforcement enforcement) {
      super(Rule.ABANDONED_MULTI, enforcement);
    }

    @Override
    @Nullable Decision onSent(Request request, long now) {
      if (!session.backlog().isMultiSent() || !enforcement.recorder.isMultiAbandoned()) {
        return null;
      }
      List<Step> example = List.of(Step.MULTI, Step.remark("a long pause"), stepOf(request));
      return onceQueued(
          () ->
              refuseTransaction(
                  firstKeyOf(request),
                  BrokenMulti.FIX_ABANDONED,
                  BrokenMulti.SLOW_CLIENT,
                  example));
    }
  }
}
