package io.nilwatch.engine;

import io.nilwatch.guard.GuardEvents;
import io.nilwatch.orphan.OrphanEvents;
import io.nilwatch.session.OperatorLog;
import io.nilwatch.session.UnobservedReason;

/** All that connections tell the outside. Called on the event loop, so nothing here may block. */
public interface EngineEvents extends GuardEvents, OrphanEvents, OperatorLog {
  void onConnectionClosed(CloseCause cause);

  void onConnectionUnobserved(UnobservedReason reason);
}
