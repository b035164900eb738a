package io.nilwatch.rules;

import io.nilwatch.command.KeyText;
import io.nilwatch.session.Scheduler;
import io.nilwatch.session.TokenBucket;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What the rules of all connections share. Every table has a fixed size. */
public final class SharedRuleState {
  final RulePolicy policy;
  final KeyText keyText;
  final RuleEvents events;
  final RuleMemory memory = new RuleMemory(Runtime.getRuntime().maxMemory() / 32);
  final WatchedKeys watchedKeys = new WatchedKeys();
  final DroppedWrites droppedWrites;
  final Undecided<Supplier<Finding>> unprovenOverwrites;
  final Undecided<WriteInWindow.Abort> selfAborts;
  final CommitHistory.Table commits = new CommitHistory.Table();
  final DatabaseReads databaseReads = new DatabaseReads();
  final LostWatches lostWatches = new LostWatches();
  final ByPattern<FalseConflict.History> conflicts = new ByPattern<>(FalseConflict.History::new);
  final ByPattern<AtomicAlternative.History> idioms =
      new ByPattern<>(AtomicAlternative.History::new);
  final TokenBucket firstTrySamples = new TokenBucket(10, 500);
  final TokenBucket retrySamples = new TokenBucket(100, 500);
  final TokenBucket idiomSamples = new TokenBucket(10, 500);
  private Subscribers.@Nullable ByHook subscribers;

  public SharedRuleState(
      RulePolicy policy, KeyText keyText, RuleEvents events, Scheduler scheduler) {
    this.policy = policy;
    this.keyText = keyText;
    this.events = events;
    droppedWrites = new DroppedWrites(scheduler, this::report);
    unprovenOverwrites = new Undecided<>(scheduler, finding -> report(finding.get()));
    selfAborts = new Undecided<>(scheduler, abort -> report(abort.finding()));
  }

  /** Makes the findings that wait for later traffic, when there will be none. */
  public void settle() {
    droppedWrites.settle();
    unprovenOverwrites.settle();
    selfAborts.settle();
  }

  void report(Finding finding) {
    if (policy.action(finding.rule()) == Action.IGNORE) {
      return;
    }
    if (policy.ignores(finding)) {
      events.onFindingIgnored(finding);
    } else {
      events.onFinding(finding);
    }
  }

  Subscribers.ByHook subscribersAmong(RuleCheck[] checks) {
    if (subscribers == null) {
      subscribers = new Subscribers.ByHook(checks);
    }
    return subscribers;
  }
}
