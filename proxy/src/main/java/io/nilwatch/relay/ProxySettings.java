package io.nilwatch.relay;

import io.nilwatch.guard.GuardPolicy;
import io.nilwatch.rules.Action;
import io.nilwatch.session.Credentials;
import java.net.InetSocketAddress;

/**
 * What the relay needs to know.
 *
 * @param upstream left unresolved, so that the name is looked up as connections are made
 * @param credentials for learning the server's version and commands; clients bring their own
 * @param maxSideConnections how many connections the proxy may open to park guards on
 * @param attribution whether the proxy may send commands of its own to explain a conflict
 */
public record ProxySettings(
    InetSocketAddress listen,
    InetSocketAddress upstream,
    Credentials credentials,
    GuardPolicy guards,
    Action crossSlot,
    int maxSideConnections,
    boolean attribution) {}
