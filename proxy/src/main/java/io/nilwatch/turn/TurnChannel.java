package io.nilwatch.turn;

import java.util.List;
import java.util.UUID;

/** Carries messages to every sidecar of a fleet, the sender included, in one order. */
public interface TurnChannel {
  /** Called on the relay's thread. */
  interface Listener {
    /** A batch that this sidecar sent has come back. */
    void onEcho(long batch);

    void onHeard(UUID sender, List<TurnMessage> messages);

    /** A batch did not go out. */
    void onUnsent();
  }

  int MAX_BATCH = 1024;

  void listen(Listener listener);

  void send(long batch, List<TurnMessage> messages);

  /** The same in all sidecars, for digests of keys. */
  long digestSeed();
}
