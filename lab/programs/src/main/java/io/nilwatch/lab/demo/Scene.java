package io.nilwatch.lab.demo;

/** A piece of application code that runs unchanged on each route. */
interface Scene {
  String title();

  /** What the application does, in a line or two. */
  String story();

  /** Checks the same labels in the same order on every route. */
  void play(Route route, Observations seen);
}
