package io.nilwatch.rules;

import java.util.Locale;

/** The hygiene rules. */
public enum Rule {
  LINGERING_WATCH,
  CROSS_SLOT;

  /** The public name, as in {@code --enforce cross-slot}. */
  public String id() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
