package io.nilwatch.lab.demo;

import org.jspecify.annotations.Nullable;

/** The fields of {@code /api/conflicts} that the demo shows. */
record ConflictRecord(
    @Nullable String key, @Nullable Writer writer, boolean lingered, @Nullable Advice advice) {
  record Writer(String name, String command, @Nullable String instance) {}

  record Advice(String keyPattern) {}
}
