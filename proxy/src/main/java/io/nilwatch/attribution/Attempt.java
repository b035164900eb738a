package io.nilwatch.attribution;

import io.nilwatch.command.Key;
import io.nilwatch.session.Client;
import io.nilwatch.session.TurnWait;
import java.util.List;

/**
 * One try of a retry loop, from its first {@code WATCH} to the reply to its {@code EXEC}. Times are
 * on the {@link System#nanoTime} scale.
 *
 * @param number 1 for the first try
 * @param server the node's {@code host:port}, or its socket's path
 * @param database the connection's database at {@code EXEC}
 */
public record Attempt(
    RetryLoop loop,
    int number,
    Client client,
    String server,
    int database,
    List<Key> watched,
    long watchedAt,
    long endedAt,
    TurnWait turnWait) {
  /** One that did not wait for a turn. */
  public Attempt(
      RetryLoop loop,
      int number,
      Client client,
      String server,
      int database,
      List<Key> watched,
      long watchedAt,
      long endedAt) {
    this(loop, number, client, server, database, watched, watchedAt, endedAt, TurnWait.NONE);
  }

  /** How long its window was open, without any wait for a turn. */
  public long length() {
    return endedAt - watchedAt - turnWait.within(watchedAt, endedAt);
  }
}
