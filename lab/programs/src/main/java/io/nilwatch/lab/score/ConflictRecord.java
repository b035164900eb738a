package io.nilwatch.lab.score;

import org.jspecify.annotations.Nullable;

/** The fields of {@code /api/conflicts} that are graded. */
record ConflictRecord(
    @Nullable String key,
    String certainty,
    String cause,
    @Nullable Writer writer,
    String traceId,
    String instance,
    @Nullable String peersHeard) {
  record Writer(String name, String command, String certainty, @Nullable String instance) {}
}
