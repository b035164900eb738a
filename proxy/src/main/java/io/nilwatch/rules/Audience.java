package io.nilwatch.rules;

import java.lang.reflect.Method;

/**
 * Which of a connection's checks each hook goes to, as one bit for each place in their list. Every
 * connection has the same list, so an event need not touch a check to learn that it is not wanted.
 */
@SuppressWarnings("EnumOrdinal")
final class Audience {
  private final int[] always = new int[Hook.values().length];
  private final int[] whenAlert = new int[Hook.values().length];

  Audience(RuleCheck[] checks) {
    for (RuleCheck check : checks) {
      for (Class<?> type = check.getClass(); type != RuleCheck.class; type = type.getSuperclass()) {
        for (Method method : type.getDeclaredMethods()) {
          int[] hearers = method.isAnnotationPresent(WhenAlert.class) ? whenAlert : always;
          Hook.of(method).ifPresent(hook -> hearers[hook.ordinal()] |= check.bit);
        }
      }
    }
  }

  int of(Hook hook, int alertChecks) {
    return always[hook.ordinal()] | (whenAlert[hook.ordinal()] & alertChecks);
  }
}
