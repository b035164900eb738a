package io.nilwatch.telemetry;

import com.google.gson.annotations.SerializedName;
import io.nilwatch.rules.Rule;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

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

  /** Unlike {@code Set.of}, it can be asked about the null in a malformed record. */
  private static final List<String> HINTS =
      Arrays.asList(Rule.RETRY_STORM.id(), Rule.FALSE_CONFLICT.id(), Rule.ATOMIC_ALTERNATIVE.id());

  static Severity of(String rule, boolean possible) {
    if (HINTS.contains(rule)) {
      return HINT;
    }
    return possible ? POSSIBLE : MISTAKE;
  }

  public String word() {
    return name().toLowerCase(Locale.ROOT);
  }
}
