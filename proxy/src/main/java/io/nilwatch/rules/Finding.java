package io.nilwatch.rules;

import io.nilwatch.command.Key;
import io.nilwatch.event.Event;
import io.nilwatch.history.Attempt;
import io.nilwatch.history.Operation;
import io.nilwatch.note.Site;
import io.nilwatch.session.Client;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One sighting of a rule's mistake. It never holds a value.
 *
 * @param key null if the commands named none
 * @param site the line to look at, if an agent gave one
 * @param example the commands that show it
 * @param race the lost update, if one was seen
 * @param innocentReading what correct code would look the same on the wire, if any would
 * @param refused whether the proxy stopped the command or its transaction for it
 */
public record Finding(
    Rule rule,
    @Nullable Key key,
    Client client,
    @Nullable Site site,
    List<Step> example,
    @Nullable Race race,
    String fix,
    @Nullable String innocentReading,
    boolean refused)
    implements Event.OfRule {

  /** At the line of its last command that has one. */
  public Finding(
      Rule rule,
      @Nullable Key key,
      Client client,
      List<Step> example,
      String fix,
      @Nullable String innocentReading,
      boolean refused) {
    this(rule, key, client, lastSiteIn(example), example, null, fix, innocentReading, refused);
  }

  private static @Nullable Site lastSiteIn(List<Step> steps) {
    return steps.stream()
        .map(Step::site)
        .filter(Objects::nonNull)
        .reduce((one, later) -> later)
        .orElse(null);
  }

  /** At that command's line, if it has one. */
  Finding at(Operation command) {
    Site line = command.note().site();
    return new Finding(
        rule,
        key,
        client,
        line == null ? site : line,
        example,
        race,
        fix,
        innocentReading,
        refused);
  }

  Finding with(Race seen) {
    return new Finding(rule, key, client, site, example, seen, fix, innocentReading, refused);
  }

  public boolean isPossible() {
    return innocentReading != null;
  }

  /** Later traffic has shown a possible finding on this key's pattern to be wrong. */
  public record Withdrawn(Rule rule, Key key) implements Event.OfRule {}

  /** A stale read, the rival's write that made it so, and the write that overwrote that. */
  public record Race(Step read, Step rival, Step write) {}

  /** A command, the keys that it named and its line, or a remark in parentheses. */
  public record Step(String command, List<Key> keys, @Nullable Site site) {
    public static final Step MULTI = of("MULTI", null);
    public static final Step NIL = of("EXEC (nil)", null);
    static final Step EXEC = of("EXEC", null);

    public static Step of(String command, @Nullable Key key) {
      return new Step(command, key == null ? List.of() : List.of(key), null);
    }

    static Step of(Operation operation, @Nullable Key key) {
      return new Step(
          operation.command().name(),
          key == null ? List.of() : List.of(key),
          operation.note().site());
    }

    static Step of(Operation operation) {
      return new Step(operation.command().name(), operation.keys(), operation.note().site());
    }

    /** The attempt's latest of this key. */
    static Step ofWatch(Attempt attempt, Key key) {
      return attempt
          .watches()
          .filter(it -> it.names(key))
          .reduce((one, later) -> later)
          .map(it -> of(it, key))
          .orElseGet(() -> of("WATCH", key));
    }

    public static Step remark(String text) {
      return of("(" + text + ")", null);
    }
  }
}
