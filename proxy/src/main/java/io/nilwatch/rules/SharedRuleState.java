package io.nilwatch.rules;

import io.nilwatch.command.KeyText;
import org.jspecify.annotations.Nullable;

/** What the rules of all connections share. Every table has a fixed size. */
public final class SharedRuleState {
  final RulePolicy policy;
  final KeyText keyText;
  final RuleEvents events;
  final Rereads rereads = new Rereads();
  final LostWatches lostWatches = new LostWatches();
  final ByPattern<FalseConflict.History> conflicts = new ByPattern<>(FalseConflict.History::new);
  final ByPattern<AtomicAlternative.History> idioms =
      new ByPattern<>(AtomicAlternative.History::new);
  final TokenBucket firstTrySamples = new TokenBucket(10, 500);
  final TokenBucket retrySamples = new TokenBucket(100, 500);
  final TokenBucket idiomSamples = new TokenBucket(10, 500);
  private Subscribers.@Nullable ByHook subscribers;

  public SharedRuleState(RulePolicy policy, KeyText keyText, RuleEvents events) {
    this.policy = policy;
    this.keyText = keyText;
    this.events = events;
  }

  Subscribers.ByHook subscribersAmong(RuleCheck[] checks) {
    if (subscribers == null) {
      subscribers = new Subscribers.ByHook(checks);
    }
    return subscribers;
  }
}
