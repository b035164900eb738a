package io.nilwatch.rules;

import io.nilwatch.command.KeyText;

/** What the rules of all connections share. Every table has a fixed size. */
public final class Rulebook {
  final RulePolicy policy;
  final KeyText keyText;
  final RuleEvents events;
  final Rereads rereads = new Rereads();
  final Watchers watchers = new Watchers();

  public Rulebook(RulePolicy policy, KeyText keyText, RuleEvents events) {
    this.policy = policy;
    this.keyText = keyText;
    this.events = events;
  }
}
