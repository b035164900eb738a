package io.nilwatch.server;

import io.nilwatch.engine.EngineEvents;
import io.nilwatch.fleet.FleetEvents;
import io.nilwatch.rules.RuleEvents;
import io.nilwatch.turn.TurnEvents;
import io.nilwatch.upstream.UpstreamEvents;

/** All that the proxy tells the outside. Called on the event loop, so nothing here may block. */
public interface ProxyEvents
    extends EngineEvents, UpstreamEvents, RuleEvents, FleetEvents, TurnEvents {
  void onConnectionOpened();
}
