package io.nilwatch.lab.faults;

import java.time.Duration;

/** An application's use of one client library, on counters. Whatever fails throws. */
interface Client extends AutoCloseable {
  String HOST = "127.0.0.1";
  Duration TIMEOUT = Duration.ofSeconds(20);

  /** {@code INCR}. */
  void increment(String key);

  /** {@code MULTI}, {@code INCR}, {@code EXEC}, with no watch. */
  void incrementInTransaction(String key);

  /** Opens the client's one window with {@code WATCH}, and returns what {@code GET} reads. */
  long watch(String key);

  /** Ends that window with {@code MULTI}, {@code SET}, {@code EXEC}. */
  void commit(String key, long value);

  /** Gives a connection back to the pool with a watch on it. Without a pool, does nothing. */
  default void leak(String key) {}

  @Override
  void close();
}
