package io.nilwatch.rules;

import io.nilwatch.command.KeyText;
import org.jspecify.annotations.Nullable;

/** What the rules of all connections share. Every table has a fixed size. */
public final class Rulebook {
  final RulePolicy policy;
  final KeyText keyText;
  final RuleEvents events;
  final Rereads rereads = new Rereads();
  final Watchers watchers = new Watchers();
  final ByPattern<FalseConflict.History> conflicts = new ByPattern<>(FalseConflict.History::new);
  final ByPattern<AtomicAlternative.History> idioms =
      new ByPattern<>(AtomicAlternative.History::new);
  final Allowance firstTrySamples = new Allowance(10, 500);
  final Allowance retrySamples = new Allowance(100, 500);
  final Allowance idiomSamples = new Allowance(10, 500);
  private @Nullable Audience audience;

  public Rulebook(RulePolicy policy, KeyText keyText, RuleEvents events) {
    this.policy = policy;
    this.keyText = keyText;
    this.events = events;
  }

  Audience audienceOf(Check[] checks) {
    if (audience == null) {
      audience = new Audience(checks);
    }
    return audience;
  }
}
