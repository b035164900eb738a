package io.nilwatch.lab.leaks;

/** What earlier borrowers had left on the connection when a transaction began. */
enum Inheritance {
  NOTHING,
  LIVE_LEAK,
  RELEASED_LEAK
}
