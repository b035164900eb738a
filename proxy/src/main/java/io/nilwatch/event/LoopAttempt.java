package io.nilwatch.event;

import io.nilwatch.command.Key;
import io.nilwatch.session.Client;
import io.nilwatch.session.TurnWait;
import java.util.List;

/**
 * One try of a retry loop, from its first {@code WATCH} to whatever ended its window. Times are on
 * the {@link System#nanoTime} scale.
 *
 * @param number 1 for the first try that is known to be of this loop
 * @param server the node's {@code host:port}, or its socket's path
 * @param database the connection's database at {@code EXEC}
 */
public record LoopAttempt(
    RetryLoop loop,
    int number,
    Client client,
    String server,
    int database,
    List<Key> watched,
    long watchedAt,
    long endedAt,
    TurnWait turnWait) {
  /** When the client sent an attempt's first {@code WATCH}, which may have been held. */
  public static long startOf(long watchedAt, TurnWait wait) {
    return wait.length() > 0 && wait.from() - watchedAt < 0 ? wait.from() : watchedAt;
  }

  /** How long its window was open, without any wait for a turn. */
  public long length() {
    return endedAt - watchedAt - turnWait.within(watchedAt, endedAt);
  }
}
