package io.nilwatch.lab.demo;

/** How the application reaches Redis: one column of the output each. */
enum Mode {
  DIRECT("direct"),
  DEFAULT("nilwatch"),
  HEAL("nilwatch --heal '" + Mode.HEALED_KEYS + "'"),
  TURNS("nilwatch --take-turns '*'");

  static final String HEALED_KEYS = "cart:*";

  private final String heading;

  Mode(String heading) {
    this.heading = heading;
  }

  String heading() {
    return heading;
  }
}
