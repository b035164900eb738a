package io.nilwatch.enforcement;

import io.nilwatch.event.EventSink;
import io.nilwatch.history.Recording;
import io.nilwatch.redaction.KeyText;
import io.nilwatch.rules.Analysis;
import io.nilwatch.rules.RulePolicy;
import io.nilwatch.time.Scheduler;
import java.util.concurrent.Executor;

/** What the rules of all connections share. */
public record SharedRules(
    RulePolicy policy,
    KeyText keyText,
    EventSink events,
    Analysis analysis,
    Recording recording,
    LostWatchEnforcer.Lost lostWatches,
    Provoker.Kinds provoked) {

  /**
   * Has recorded nothing yet.
   *
   * @param background for the rules that only report
   */
  public static SharedRules create(
      RulePolicy policy,
      KeyText keyText,
      EventSink events,
      Scheduler scheduler,
      Executor background) {
    Analysis analysis = new Analysis(policy, events, background);
    Recording.Policy recorded =
        new Recording.Policy(policy.forCheck(), policy.releaseAfter(), policy.stormAfter());
    return new SharedRules(
        policy,
        keyText,
        events,
        analysis,
        new Recording(recorded, scheduler, analysis),
        new LostWatchEnforcer.Lost(scheduler),
        new Provoker.Kinds());
  }

  /** Makes the findings that wait for later traffic, when there will be none. */
  public void settle() {
    recording.flush();
    analysis.settle();
  }

  /** Settles, so that nothing that a test has done is held against the next. */
  public void startAfresh(boolean provoke) {
    settle();
    analysis.forget();
    provoked.startAfresh(provoke);
  }
}
