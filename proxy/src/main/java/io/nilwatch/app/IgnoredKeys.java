package io.nilwatch.app;

import io.nilwatch.command.Glob;
import io.nilwatch.rules.Rule;

/** A value of {@code --ignore} in the form {@code RULE:GLOB}. */
record IgnoredKeys(Rule rule, Glob keys) {
  /** If not, the value names a whole rule. */
  static boolean isForm(Value value) {
    return value.text().contains(":");
  }

  static IgnoredKeys of(Value value) {
    String[] parts = value.text().split(":", 2);
    Rule rule = Parse.rule(value.with(parts[0]));
    String glob = parts[1].stripLeading();
    if (glob.isEmpty()) {
      throw value.isNot("RULE or RULE:GLOB, as in lost-watch:cart:*");
    }
    return new IgnoredKeys(rule, Parse.glob(value.with(glob)));
  }
}
