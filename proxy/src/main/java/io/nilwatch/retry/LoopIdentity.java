package io.nilwatch.retry;

import io.nilwatch.command.Key;
import io.nilwatch.note.Note;
import io.nilwatch.note.Site;
import io.nilwatch.session.Client;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a retry repeats on any connection. Later {@code WATCH}es depend on what was read, and so are
 * no part of it. Where an agent names the request, that and the line stand in for the client.
 *
 * @param keys those of the first {@code WATCH}, sorted; none if there was no memory to list them
 * @param traceId not the whole traceparent, since a client may send a child span's for each attempt
 * @param agent null unless one has named the request
 */
record LoopIdentity(
    List<Key> keys,
    int database,
    String host,
    @Nullable String name,
    @Nullable String library,
    @Nullable String traceId,
    @Nullable Named agent) {
  /**
   * What an agent adds.
   *
   * @param caller null in a trace, whose retry may run on another thread
   * @param line the innermost only, since a retry may be a recursive call
   */
  record Named(@Nullable String caller, Site.@Nullable Frame line) {}

  private static final int TRACE_ID_END = 35;
  private static final Comparator<Key> BY_NAME = Comparator.comparing(Key::latin1);

  static LoopIdentity of(
      List<Key> watched, int database, Client client, @Nullable String traceparent, Note note) {
    List<Key> keys = new ArrayList<>(watched);
    keys.sort(BY_NAME);
    String traceId = traceparent == null ? null : traceparent.substring(0, TRACE_ID_END);
    if (note.isNamed()) {
      // An agent need not give a MULTI a site each time.
      Site site = keys.isEmpty() ? null : note.site();
      Named named =
          new Named(traceId == null ? note.caller() : null, site == null ? null : site.innermost());
      return new LoopIdentity(keys, database, "", null, null, traceId, named);
    }
    return new LoopIdentity(
        keys,
        database,
        client.address().substring(0, client.address().lastIndexOf(':') + 1),
        client.name(),
        client.library(),
        traceId,
        null);
  }

  boolean isNamed() {
    return agent != null;
  }

  /** Where races are remembered: one request has to know of those that others ran into. */
  LoopIdentity ofRaces() {
    return isNamed() ? new LoopIdentity(keys, database, "", null, null, null, null) : this;
  }

  boolean hasKeysOf(LoopIdentity other) {
    return database == other.database && keys.equals(other.keys);
  }

  /** A retry on the loop's own connection need not send its traceparent again. */
  boolean mayBeInTraceOf(LoopIdentity earlier) {
    return traceId == null || traceId.equals(earlier.traceId);
  }
}
