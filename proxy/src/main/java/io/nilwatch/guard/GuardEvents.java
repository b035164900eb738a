package io.nilwatch.guard;

import io.nilwatch.command.Key;
import io.nilwatch.session.Client;
import java.util.List;

/** What became of lingering windows. Called on the event loop, so nothing here may block. */
public interface GuardEvents {
  /** Once per window, when it starts to linger. */
  void onLingering(Client client, List<Key> keys);

  /** The window's watch left the client's connection. */
  void onReleased();

  /** Once per window, when a release was due and could not be done safely. */
  void onLeftInPlace(Obstacle obstacle);

  /** A parked guard went back onto the client's connection. */
  void onResumed();

  /** A window was dropped for a transaction, as the operator declared it may be. */
  void onHealed();

  /** A transaction has run without the windows that were dropped for it. */
  void onLetThrough(Healing healing);

  /** A fault left a parked guard unverifiable. */
  void onGuardLost();
}
