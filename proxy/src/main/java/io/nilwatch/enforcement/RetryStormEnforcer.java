package io.nilwatch.enforcement;

import io.nilwatch.command.Key;
import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.resp.Header;
import io.nilwatch.retry.LoopFollower;
import io.nilwatch.retry.Retries;
import io.nilwatch.rules.Finding.Step;
import io.nilwatch.rules.RetryStorm;
import io.nilwatch.rules.Rule;
import io.nilwatch.rules.RulePolicy;
import io.nilwatch.session.Outcome;
import io.nilwatch.session.Window;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Delays the nils of a storm by a random, growing time, and refuses its attempt at the limit. */
final class RetryStormEnforcer extends Enforcer {
  private static final long FIRST_DELAY = TimeUnit.MILLISECONDS.toNanos(4);
  private static final int DELAY_DOUBLINGS = 5;

  private final LoopFollower loop;
  private final RulePolicy policy;

  /** Of the attempt that has last sent its {@code MULTI}. */
  private Retries retries = Retries.NONE;

  /** A storm stays one, although the delays put a pause between its attempts. */
  private int nilsInStorm;

  RetryStormEnforcer(Enforcement enforcement, LoopFollower loop) {
    super(Rule.RETRY_STORM, enforcement);
    this.loop = loop;
    policy = enforcement.shared.policy();
  }

  private boolean isStorm(Retries before) {
    return (nilsInStorm > 0 && before.nils() > 0)
        || before.makeStorm(Math.min(policy.stormAfter(), policy.stormLimit()));
  }

  @Override
  @Nullable Decision onSent(Request request, long now) {
    Retries before = loop.retries();
    if (request.kind() != Kind.MULTI
        || before.nils() + 1 < policy.stormLimit()
        || !isStorm(before)) {
      return null;
    }
    return reply -> {
      Window live = session.watches().live();
      Key key = live == null || live.keys().isEmpty() ? null : live.keys().get(0);
      if (!reply.isError() && before.equals(loop.retries())) {
        refuseTransaction(
            key, RetryStorm.FIX, null, RetryStorm.example(Step.of("WATCH", key), before.nils()));
      }
      return null;
    };
  }

  @Override
  public void onRan(Request request, Header reply, long sentAt, long now) {
    retries = request.kind() == Kind.MULTI ? loop.retries() : retries;
  }

  @Override
  public void onTransactionEnded(Outcome outcome, @Nullable Window guilty, long sentAt, long now) {
    if (outcome != Outcome.CONFLICT || !isStorm(retries)) {
      nilsInStorm = 0;
      return;
    }
    long longest = FIRST_DELAY << Math.min(nilsInStorm++, DELAY_DOUBLINGS);
    enforcement.replyDelay = ThreadLocalRandom.current().nextLong(longest / 2, longest);
  }
}
