package io.nilwatch.rules;

import com.google.gson.annotations.SerializedName;
import java.util.Locale;
import java.util.Set;

/** How much a finding weighs, heaviest first. */
public enum Severity {
  /** The commands prove it, or the proxy saw the update that it cost. */
  @SerializedName("mistake")
  MISTAKE,
  /** Correct code can look the same on the wire. */
  @SerializedName("possible")
  POSSIBLE,
  /** The code is correct, and does more work than it has to. Much of that depends on contention. */
  @SerializedName("hint")
  HINT;

  private static final Set<String> HINTS =
      Set.of(Rule.RETRY_STORM.id(), Rule.FALSE_CONFLICT.id(), Rule.ATOMIC_ALTERNATIVE.id());

  public static Severity of(String rule, boolean possible) {
    if (HINTS.contains(rule)) {
      return HINT;
    }
    return possible ? POSSIBLE : MISTAKE;
  }

  public String word() {
    return name().toLowerCase(Locale.ROOT);
  }
}
