package io.nilwatch.rules;

/** Called on the event loop, so nothing here may block. */
@FunctionalInterface
public interface RuleEvents {
  void onFinding(Finding finding);
}
