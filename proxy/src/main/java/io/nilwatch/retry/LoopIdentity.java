package io.nilwatch.retry;

import io.nilwatch.command.Key;
import io.nilwatch.session.Client;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a retry repeats on any connection. Later {@code WATCH}es depend on what was read, and so are
 * no part of it.
 *
 * @param keys those of the first {@code WATCH}, sorted; none if there was no memory to list them
 * @param traceId not the whole traceparent, since a client may send a child span's for each attempt
 */
record LoopIdentity(
    List<Key> keys,
    int database,
    String host,
    @Nullable String name,
    @Nullable String library,
    @Nullable String traceId) {
  private static final int TRACE_ID_END = 35;
  private static final Comparator<Key> BY_NAME = Comparator.comparing(Key::latin1);

  static LoopIdentity of(
      List<Key> watched, int database, Client client, @Nullable String traceparent) {
    List<Key> keys = new ArrayList<>(watched);
    keys.sort(BY_NAME);
    return new LoopIdentity(
        keys,
        database,
        client.address().substring(0, client.address().lastIndexOf(':') + 1),
        client.name(),
        client.library(),
        traceparent == null ? null : traceparent.substring(0, TRACE_ID_END));
  }

  boolean hasKeysOf(LoopIdentity other) {
    return database == other.database && keys.equals(other.keys);
  }

  /** A retry on the loop's own connection need not send its traceparent again. */
  boolean mayBeInTraceOf(LoopIdentity earlier) {
    return traceId == null || traceId.equals(earlier.traceId);
  }
}
