package io.nilwatch.promises;

import java.util.List;

/** The settings under which the promises are checked. */
enum Mode {
  DEFAULT(),
  RESET("--release-with", "reset"),
  HEAL("--heal", Mode.DECLARED + "*"),
  HEAL_AT_ONCE("--heal-at-once", Mode.DECLARED + "*"),
  /**
   * A watch on declared keys looks left behind to every later command, and so is as if declared.
   */
  AGENT(),
  TURNS("--take-turns", "*", "--turn-wait", "20ms"),
  /** Cross-slot and abandoned-multi would refuse most programs, and lost-watch's nil names none. */
  ENFORCED(
      "--enforce=retry-without-watch",
      "--enforce=watch-inside-multi",
      "--enforce=failed-watch",
      "--enforce=retry-storm"),
  /** Apart, because it ends so many programs early. */
  WRITES_ENFORCED("--enforce=write-in-window");

  /** The prefix of the keys that the healing modes declare. */
  static final String DECLARED = "cart:";

  final List<String> flags;

  Mode(String... flags) {
    this.flags = List.of(flags);
  }

  boolean enforces() {
    return this == ENFORCED || this == WRITES_ENFORCED;
  }

  boolean heals() {
    return this == HEAL || this == HEAL_AT_ONCE || this == AGENT;
  }

  /** Healing changes the outcome of a program that breaks the declaration, by design. */
  boolean isTransparentTo(Program program) {
    return !heals() || program.obeysDeclaration(DECLARED);
  }
}
