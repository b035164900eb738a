package io.nilwatch.turn;

import java.util.List;

/**
 * What a sidecar says about its turns. All sidecars hear all of these in one order, their own too,
 * so each can keep its own copy of the queue. Keys are digests, and lengths of time nanoseconds.
 */
public sealed interface TurnMessage {
  /** More keys than this in one {@code WATCH} are not waited for. */
  int MAX_KEYS = 16;

  /**
   * A {@code WATCH} wants the turn on all of these keys at once.
   *
   * @param ticket unique within its sidecar
   * @param holdLimit how long it may keep the turn
   * @param hotFor how much longer its sidecar takes the keys to be hot
   */
  record Enter(long ticket, List<Long> keys, long longestWait, long holdLimit, long hotFor)
      implements TurnMessage {}

  /**
   * It has had its turn, or no longer wants it.
   *
   * @param changed one bit for each of its keys that its commit changed
   */
  record Leave(long ticket, Ending ending, int changed) implements TurnMessage {}

  /** Turns are not helping this key. */
  record Pause(long key, long length) implements TurnMessage {}

  /** How a ticket ended. */
  enum Ending {
    /** With a commit, or without a transaction. */
    FINISHED(0),
    /** With a nil, in spite of the turn. */
    CONFLICT(1),
    /** It kept the turn past its limit. */
    OVERRAN(2),
    /** It never had the turn. */
    WITHDRAWN(3);

    /** On the wire. */
    public final int code;

    Ending(int code) {
      this.code = code;
    }
  }
}
