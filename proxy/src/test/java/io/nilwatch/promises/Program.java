package io.nilwatch.promises;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * What a few connections do, in one order.
 *
 * @param lagMicros how long everything from the proxy takes to reach Redis
 */
record Program(int lagMicros, List<Step> steps) {
  static final int CONNECTIONS = 5;

  static Program of(int lagMicros, Step... steps) {
    return new Program(lagMicros, List.of(steps));
  }

  static String nameOf(int connection) {
    return connection == CONNECTIONS ? "the outside writer" : "terminal " + (connection + 1);
  }

  Program with(List<Step> others) {
    return new Program(lagMicros, List.copyOf(others));
  }

  long commands() {
    return steps.stream().flatMap(step -> step.lines().stream()).count();
  }

  /** Each {@code EXEC} that ends a {@code MULTI}. */
  int transactions() {
    int count = 0;
    for (int connection = 0; connection < CONNECTIONS; connection++) {
      boolean open = false;
      for (Line line : linesOf(connection)) {
        count += open && line.isBare("EXEC") ? 1 : 0;
        open = line.isBare("MULTI") || (open && !endsTransaction(line));
      }
    }
    return count;
  }

  /**
   * Whether each key with this prefix is watched once, by a transaction that then names it. An
   * empty transaction is never healed, so it may follow any watches.
   */
  boolean obeysDeclaration(String prefix) {
    for (int connection = 0; connection < CONNECTIONS; connection++) {
      Set<String> owed = new HashSet<>();
      boolean twice = false;
      boolean open = false;
      boolean empty = true;
      for (Line line : linesOf(connection)) {
        List<String> keys = line.words().stream().filter(word -> word.startsWith(prefix)).toList();
        if (line.is("WATCH") && !open) {
          twice |= keys.stream().anyMatch(owed::contains);
          owed.addAll(keys);
        }
        if (open && line.isBare("EXEC") && !empty && (twice || !owed.isEmpty())) {
          return false;
        }
        if (open && !line.is("WATCH")) {
          keys.forEach(owed::remove);
        }
        if (open ? endsTransaction(line) : line.isBare("RESET") || line.isBare("UNWATCH")) {
          owed.clear();
          twice = false;
        }
        empty = !open || (empty && (line.words().isEmpty() || line.is("PING")));
        open = line.isBare("MULTI") || (open && !endsTransaction(line));
      }
    }
    return true;
  }

  private static boolean endsTransaction(Line line) {
    return line.isBare("EXEC") || line.isBare("DISCARD") || line.isBare("RESET");
  }

  private List<Line> linesOf(int connection) {
    return steps.stream()
        .filter(step -> step.connection() == connection)
        .flatMap(step -> step.lines().stream())
        .toList();
  }

  /** The indented lines go into redis-cli, with one terminal for each connection. */
  @Override
  public String toString() {
    List<Object> text = new ArrayList<>();
    int terminal = Step.NO_CONNECTION;
    for (Step step : steps) {
      if (step.connection() != terminal && step.connection() != Step.NO_CONNECTION) {
        text.add("In " + nameOf(step.connection()) + ":");
      }
      terminal = step.connection();
      text.addAll(step.lines());
      if (step instanceof Step.Pause pause) {
        text.add("Wait " + pause.micros() / 1000.0 + " ms.");
      } else if (step instanceof Step.Outside outside) {
        text.add("Straight to Redis, in databases 0 and 1:\n" + outside.command());
      } else if (step instanceof Step.Race race) {
        text.add(race.headStartMicros() / 1000.0 + " ms after sending that, straight to Redis:");
        text.add(race.write().command());
        terminal = Step.NO_CONNECTION;
      } else if (step instanceof Step.Mortal mortal) {
        text.add("Straight to Redis:\n" + Line.of("SET", mortal.key(), "1", "EX", "20"));
      } else if (step instanceof Step.Lapse) {
        text.add("Wait until that key has expired.");
      }
    }
    return String.join("\n", text.stream().map(Object::toString).toList());
  }
}
