package io.nilwatch.agent;

import org.jspecify.annotations.Nullable;

/**
 * What was known of a command on the thread that sent it.
 *
 * @param thread the thread's id, or 0 if that says nothing of the caller
 * @param lease 0 if no pool lends the connection
 * @param sender the connection as the application holds it
 */
public record Note(
    Verb verb,
    @Nullable String site,
    @Nullable String trace,
    long thread,
    long lease,
    @Nullable Sender sender) {
  /** For a command that needs no note. */
  public static final Note NONE = new Note(Verb.KEYLESS, null, null, 0, 0, null);

  public boolean isEmpty() {
    return site == null && trace == null && thread == 0 && lease == 0;
  }
}
