package io.nilwatch.promises;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;

/** Turns a seed into a program, by interleaving actors with pauses and outside writes. */
final class Generator {
  private Generator() {}

  static Program generate(Mode mode, long seed) {
    // Neighbouring seeds give Random nearly the same first draws.
    Random random = new Random(new SplittableRandom(seed * 16 + mode.ordinal()).nextLong());
    Vocabulary words = new Vocabulary(random);
    int lagMicros = words.pick(List.of(0, 0, 500, 2_000));
    List<Actor> actors = new ArrayList<>();
    for (int connection = 0; connection < Program.CONNECTIONS; connection++) {
      actors.add(new Actor(connection, random, mode.heals(), lagMicros));
    }
    List<Step> steps = new ArrayList<>();
    while (!actors.isEmpty()) {
      steps.addAll(words.pick(actors).next());
      actors.removeIf(Actor::isDone);
      if (words.oneIn(7)) {
        steps.add(new Step.Pause(words.pauseMicros()));
      }
      if (words.oneIn(12)) {
        steps.add(new Step.Outside(words.write(words.key())));
      }
    }
    return new Program(lagMicros, steps);
  }
}
