package io.nilwatch.rules;

import io.nilwatch.command.Key;
import io.nilwatch.rules.Finding.Step;
import io.nilwatch.session.Window;
import java.util.List;

/** Reports a window that lingers. The guards notice it, and they release it. */
final class LingeringWatch extends RuleCheck implements Hook.WindowLingers {
  private static final String FIX =
      "End the watch on every path before the connection goes back to its pool: send UNWATCH on an"
          + " early return or an exception.";
  private static final String SLOW_OWNER =
      "This is harmless if the owner was only slow and went on to its transaction, which stays"
          + " guarded.";

  LingeringWatch(RuleContext context) {
    super(Rule.LINGERING_WATCH, context);
  }

  @Override
  boolean isEnforced() {
    return false;
  }

  @Override
  public void onWindowLingers(Window window) {
    List<Key> keys = List.copyOf(window.keys());
    report(
        keys.isEmpty() ? null : keys.get(0),
        FIX,
        SLOW_OWNER,
        false,
        new Step("WATCH", keys),
        Step.remark("then no MULTI, UNWATCH or use of these keys"));
  }
}
