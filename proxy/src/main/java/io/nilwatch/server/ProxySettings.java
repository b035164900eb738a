package io.nilwatch.server;

import io.nilwatch.fleet.FleetSettings;
import io.nilwatch.guard.GuardPolicy;
import io.nilwatch.rules.RulePolicy;
import io.nilwatch.transport.Network;
import io.nilwatch.turn.TurnPolicy;
import io.nilwatch.upstream.Node;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What the proxy needs to know.
 *
 * @param maxConnections how many clients may be connected
 * @param orphanTimeout how long an orphaned window lasts once clients can be served
 * @param service stands in for a client with no name, if the operator gave one
 */
public record ProxySettings(
    Network network,
    int maxConnections,
    GuardPolicy guards,
    RulePolicy rules,
    TurnPolicy turns,
    Node.Policy upstream,
    Duration orphanTimeout,
    @Nullable String service,
    @Nullable FleetSettings fleet) {}
