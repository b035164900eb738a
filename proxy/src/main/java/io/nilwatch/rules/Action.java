package io.nilwatch.rules;

/** What the operator asked of a rule. */
public enum Action {
  /** Nothing was asked: the rule does what its documentation gives as the default. */
  DEFAULT,
  IGNORE,
  REPORT,
  ENFORCE
}
