package io.nilwatch.rules;

import io.nilwatch.command.Key;

/** Called on the event loop and on the thread of the rules, so nothing here may block. */
public interface RuleEvents {
  void onFinding(Finding finding);

  /** In place of {@link #onFinding}, where the operator has accepted it on such keys. */
  void onFindingIgnored(Finding finding);

  /** Later traffic has shown a possible finding on this key's pattern to be wrong. */
  void onFindingWithdrawn(Rule rule, Key key);

  /** A fault in nilwatch itself. */
  void onBug(Throwable cause);
}
