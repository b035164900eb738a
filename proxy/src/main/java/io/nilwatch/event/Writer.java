package io.nilwatch.event;

import io.nilwatch.command.Fields;
import io.nilwatch.note.Site;
import io.nilwatch.session.Client;
import org.jspecify.annotations.Nullable;

/**
 * A write that went through a proxy. Times are on this process's {@link System#nanoTime} scale.
 *
 * @param command upper case, without arguments
 * @param certainty confirmed if its reply shows a change and it ran wholly inside the window
 * @param peer the sidecar that it went through, unless that is this one
 * @param traceparent from its note; or, if it went through a peer, from an {@code ECHO} before it
 * @param watched whether a transaction committed it that had watched the key
 * @param fields of all its client's writes to the key in the window
 */
public record Writer(
    Client client,
    String command,
    long sentAt,
    long answeredAt,
    Certainty certainty,
    @Nullable SidecarName peer,
    @Nullable String traceparent,
    boolean watched,
    @Nullable Site site,
    Fields fields) {

  public Writer at(@Nullable Site line) {
    return new Writer(
        client, command, sentAt, answeredAt, certainty, peer, traceparent, watched, line, fields);
  }

  public Writer of(Fields written) {
    return new Writer(
        client, command, sentAt, answeredAt, certainty, peer, traceparent, watched, site, written);
  }
}
