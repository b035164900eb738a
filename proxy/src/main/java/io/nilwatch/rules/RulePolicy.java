package io.nilwatch.rules;

import java.time.Duration;
import java.util.Map;

/**
 * What the operator asked of the rules.
 *
 * @param releaseAfter how long a watch or a {@code MULTI} may be left alone
 * @param stormAfter how many nils in a row make a retry storm
 * @param stormLimit the attempt of an enforced storm that gets an error in place of its nil
 */
public record RulePolicy(
    Map<Rule, Action> actions, Duration releaseAfter, int stormAfter, int stormLimit) {

  public Action action(Rule rule) {
    return actions.getOrDefault(rule, Action.DEFAULT);
  }
}
