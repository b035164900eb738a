package io.nilwatch.lab.score;

/** How a window is built, and where the change falls. */
enum Shape {
  ONE_KEY("one key"),
  ONE_WATCH("three keys in one WATCH"),
  FIRST_KEY_EARLY("first key, before the later WATCH"),
  FIRST_KEY_LATE("first key, after the later WATCH"),
  LATER_KEY("a key of the later WATCH");

  final String label;

  Shape(String label) {
    this.label = label;
  }
}
