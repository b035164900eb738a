package io.nilwatch.clients;

/** A program that counts in {@link Target#KEY} with one client library. */
interface Application extends AutoCloseable {
  /** The library's version, by its own account. */
  String version() throws Exception;

  /**
   * Has each worker add one so many times, and returns the number of aborted attempts.
   *
   * @param meanwhile runs once, when every worker is between the read and the write of its first
   *     attempt
   */
  int count(int workers, int increments, Runnable meanwhile) throws Exception;
}
