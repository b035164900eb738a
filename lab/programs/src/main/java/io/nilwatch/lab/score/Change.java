package io.nilwatch.lab.score;

import io.nilwatch.lab.score.ConflictRecord.Writer;
import org.jspecify.annotations.Nullable;

/** Something that really happened to a watched key inside its window. */
record Change(String key, String cause, @Nullable String writer, @Nullable String command) {
  boolean isDescribedBy(ConflictRecord record) {
    Writer named = record.writer();
    return key.equals(record.key())
        && cause.equals(record.cause())
        && (named == null
            ? writer == null
            : named.name().equals(writer) && named.command().equals(command));
  }
}
