package io.nilwatch.telemetry;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The sightings of one rule on one key pattern: an entry of {@code /api/findings}. The client and
 * the example are those of the latest sighting.
 *
 * @param certainty {@code possible} where correct code can look the same, otherwise {@code
 *     observed}
 * @param refused how many of the sightings were answered with an error
 */
public record FindingRecord(
    String rule,
    String keyPattern,
    long count,
    long refused,
    String certainty,
    @Nullable String innocentReading,
    List<String> example,
    String fix,
    ClientRecord client,
    String firstSeen,
    String lastSeen) {

  String logLine() {
    return "%s (%s) pattern=%s count=%s client=%s example=%s fix: %s%s"
        .formatted(
            rule,
            certainty,
            Text.quoted(keyPattern),
            count,
            client.logText(),
            Text.quoted(String.join("; ", example)),
            fix,
            innocentReading == null ? "" : " " + innocentReading);
  }
}
