package io.nilwatch.fleet;

import java.util.concurrent.CompletableFuture;

/**
 * The fleet's sharded pub/sub channels on some Redis. Everything completes on the fleet's thread.
 */
interface Channels {
  /** What happens to them. */
  interface Listener {
    /** The member is subscribed, perhaps on another server than before. The clock has been read. */
    void onJoined();

    void onMessage(String channel, byte[] message);
  }

  boolean isJoined();

  /** Gives how many subscribers got it, or -1 if it did not go out. Reads the clock too. */
  CompletableFuture<Integer> publish(String channel, byte[] message);

  /** The same without reading the clock. */
  CompletableFuture<Integer> publishOnly(String channel, byte[] message);

  /** Never fails; the clock is then fresh unless the connection is lost. */
  CompletableFuture<?> readClock();
}
