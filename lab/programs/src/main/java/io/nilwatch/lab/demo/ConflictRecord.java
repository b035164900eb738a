package io.nilwatch.lab.demo;

import org.jspecify.annotations.Nullable;

/** The fields of {@code /api/conflicts} that the demo shows. */
record ConflictRecord(@Nullable String key, Client client, @Nullable Writer writer) {
  record Client(@Nullable String site) {}

  record Writer(String name, String command, @Nullable String instance, @Nullable String site) {}
}
