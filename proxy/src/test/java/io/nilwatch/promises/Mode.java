package io.nilwatch.promises;

import java.util.List;

/** The settings under which the promises are checked. */
enum Mode {
  DEFAULT(),
  RESET("--release-with", "reset"),
  HEAL("--heal", Mode.DECLARED + "*"),
  HEAL_AT_ONCE("--heal-at-once", Mode.DECLARED + "*"),
  TURNS("--take-turns", "*", "--turn-wait", "20ms");

  /** The prefix of the keys that the healing modes declare. */
  static final String DECLARED = "cart:";

  final List<String> flags;

  Mode(String... flags) {
    this.flags = List.of(flags);
  }

  boolean heals() {
    return this == HEAL || this == HEAL_AT_ONCE;
  }

  /** Healing changes the outcome of a program that breaks the declaration, by design. */
  boolean isTransparentTo(Program program) {
    return !heals() || program.obeysDeclaration(DECLARED);
  }
}
