package io.nilwatch.rules;

import io.nilwatch.command.Key;
import io.nilwatch.event.Event;
import io.nilwatch.history.Operation;
import io.nilwatch.session.Client;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One sighting of a rule's mistake. It never holds a value.
 *
 * @param key null if the commands named none
 * @param example the commands that show it
 * @param innocentReading what correct code would look the same on the wire, if any would
 * @param refused whether the proxy stopped the command or its transaction for it
 */
public record Finding(
    Rule rule,
    @Nullable Key key,
    Client client,
    List<Step> example,
    String fix,
    @Nullable String innocentReading,
    boolean refused)
    implements Event.OfRule {

  public boolean isPossible() {
    return innocentReading != null;
  }

  /** Later traffic has shown a possible finding on this key's pattern to be wrong. */
  public record Withdrawn(Rule rule, Key key) implements Event.OfRule {}

  /** A command and the keys that it named, or a remark in parentheses. */
  public record Step(String command, List<Key> keys) {
    public static final Step MULTI = of("MULTI", null);
    public static final Step NIL = of("EXEC (nil)", null);
    static final Step EXEC = of("EXEC", null);

    public static Step of(String command, @Nullable Key key) {
      return new Step(command, key == null ? List.of() : List.of(key));
    }

    static Step of(Operation operation, @Nullable Key key) {
      return of(operation.command().name(), key);
    }

    static Step of(Operation operation) {
      return new Step(operation.command().name(), operation.keys());
    }

    public static Step remark(String text) {
      return of("(" + text + ")", null);
    }
  }
}
