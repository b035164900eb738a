package io.nilwatch.fleet;

import io.nilwatch.attribution.Peers;
import io.nilwatch.event.SidecarName;
import io.nilwatch.turn.TurnMessage;
import java.util.List;
import java.util.Map;

/**
 * What one member tells others. Times are nanoseconds on the clock of the Redis between them.
 *
 * @param release the sender's version of nilwatch
 * @param round ties replies to their request
 */
record Message(SidecarName name, String release, long sentAt, long round, Body body) {
  sealed interface Body {}

  /** A member has joined. */
  record Hello() implements Body {}

  /** A member is shutting down. */
  record Goodbye() implements Body {}

  /** Who wrote these keys? */
  record AskWriters(List<Peers.Question> questions) implements Body {}

  /**
   * The reply.
   *
   * @param suspects by the index of their question
   * @param complete false if the sender has forgotten writes that may matter
   */
  record Writers(Map<Integer, Peers.Suspect> suspects, boolean complete) implements Body {}

  /**
   * What does your API say?
   *
   * @param view which part of it; empty to learn only who is there
   */
  record AskView(String view, int limit, int maxBytes) implements Body {}

  /** The reply, as JSON; empty if the sender has no such view, or it does not fit. */
  record View(String json) implements Body {}

  /** About turns, on a channel of their own. The round is the sender's number for the batch. */
  record Turns(List<TurnMessage> messages) implements Body {}

  /** Anything in another version of the protocol. */
  record Unreadable() implements Body {}
}
