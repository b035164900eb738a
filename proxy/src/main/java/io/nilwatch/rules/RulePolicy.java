package io.nilwatch.rules;

import io.nilwatch.command.Glob;
import io.nilwatch.command.Key;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * What the operator asked of the rules.
 *
 * @param ignoredKeys the keys on which each rule's findings are known and accepted
 * @param releaseAfter how long a watch or a {@code MULTI} may be left alone
 * @param stormAfter how many nils in a row make a retry storm
 * @param stormLimit the attempt of an enforced storm that is refused
 * @param forCheck whether every command is analysed, and a watch that ends with its connection
 *     counts as lingering
 * @param provokes whether the first guarded {@code EXEC} of each kind of loop gets nil
 */
public record RulePolicy(
    Map<Rule, Action> actions,
    Map<Rule, List<Glob>> ignoredKeys,
    Duration releaseAfter,
    int stormAfter,
    int stormLimit,
    boolean forCheck,
    boolean provokes) {
  private static final Key NO_KEY = new Key("");

  public Action action(Rule rule) {
    return actions.getOrDefault(rule, Action.DEFAULT);
  }

  /** A glob only hides findings. The rule still refuses what it would, and a refusal is shown. */
  boolean ignores(Finding finding) {
    return !finding.refused()
        && Glob.anyMatches(
            ignoredKeys.getOrDefault(finding.rule(), List.of()),
            Objects.requireNonNullElse(finding.key(), NO_KEY));
  }
}
