package io.nilwatch.fleet;

import io.nilwatch.event.SidecarName;
import io.nilwatch.transport.Network;

/**
 * How this sidecar takes part in a fleet.
 *
 * @param release its version of nilwatch
 * @param network leads to the Redis that carries the messages
 * @param viaUpstream whether that is the application's own, where its clients' logins work
 */
public record FleetSettings(
    FleetSecret secret, SidecarName name, String release, Network network, boolean viaUpstream) {}
