package io.nilwatch.lab.bench.load;

import io.nilwatch.kit.RawClient;

/** A kind of load. */
public interface Traffic {
  /**
   * Opens its connections and gives the generator its actors.
   *
   * @param redis a direct connection, for seeding keys and checking them
   */
  void setUp(Generator generator, RawClient redis);
}
