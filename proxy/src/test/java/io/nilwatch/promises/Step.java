package io.nilwatch.promises;

import java.util.List;
import java.util.stream.Stream;

/**
 * One move in a program. It is over when everything that it causes has arrived, on every
 * connection, so a program has only one correct outcome.
 */
sealed interface Step {
  int NO_CONNECTION = -1;

  default int connection() {
    return NO_CONNECTION;
  }

  /** What it sends on its connection. */
  default List<Line> lines() {
    return List.of();
  }

  /** Lines that the shrinker keeps together, because alone they would leave the outcome open. */
  record Phrase(List<Line> lines) {
    static Phrase of(Line... lines) {
      return new Phrase(List.of(lines));
    }

    static Phrase of(String... commands) {
      return new Phrase(Stream.of(commands).map(Line::parse).toList());
    }
  }

  /** A pipeline. Unless {@code cutSeed} is 0, it reaches the proxy in pieces. */
  record Send(int connection, List<Phrase> phrases, long cutSeed) implements Step {
    static Send of(int connection, String... commands) {
      return new Send(connection, Stream.of(commands).map(Phrase::of).toList(), 0);
    }

    @Override
    public List<Line> lines() {
      return phrases.stream().flatMap(phrase -> phrase.lines().stream()).toList();
    }
  }

  record Pause(int micros) implements Step {}

  /** A command that bypasses the proxy, and runs in both databases at one instant. */
  record Outside(Line command) implements Step {}

  /** A write that lands while a command is on its way. Their order must not matter to Redis. */
  record Race(int connection, Line command, int headStartMicros, Outside write) implements Step {
    @Override
    public List<Line> lines() {
      return List.of(command);
    }
  }

  /** Sets a key that lives until the next {@link Lapse}. */
  record Mortal(String key) implements Step {}

  /** Waits until the mortal key has expired. The server does not reap it unasked. */
  record Lapse() implements Step {}

  /** Bytes after which the server closes the connection. A new one takes its place. */
  record Hangup(int connection, Line lastWords) implements Step {
    @Override
    public List<Line> lines() {
      return List.of(lastWords);
    }
  }
}
