package io.nilwatch.rules;

import io.nilwatch.command.Key;
import io.nilwatch.session.Client;
import java.util.List;

/**
 * One sighting of a rule's mistake.
 *
 * @param example the commands that show it, without values
 * @param refused whether the client got an error for it
 */
public record Finding(
    Rule rule, Key key, Client client, List<Step> example, String fix, boolean refused) {

  /** A command and the keys that it named. */
  public record Step(String command, List<Key> keys) {}
}
