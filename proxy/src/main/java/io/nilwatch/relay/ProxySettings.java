package io.nilwatch.relay;

import io.nilwatch.guard.GuardPolicy;
import io.nilwatch.rules.RulePolicy;

/**
 * What the relay needs to know.
 *
 * @param maxConnections how many clients may be connected
 * @param maxSideConnections how many connections the proxy may open to park guards on
 * @param attribution whether the proxy may send commands of its own to explain a conflict
 */
public record ProxySettings(
    Network network,
    int maxConnections,
    GuardPolicy guards,
    RulePolicy rules,
    int maxSideConnections,
    boolean attribution) {}
