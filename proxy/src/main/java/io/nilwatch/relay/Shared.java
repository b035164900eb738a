package io.nilwatch.relay;

import io.netty.channel.EventLoop;
import io.nilwatch.command.KeyText;
import io.nilwatch.session.RequestPool;
import java.util.concurrent.Executor;

/**
 * What all connections have in common.
 *
 * @param loop the one thread on which all traffic and all state live
 * @param background for the little that blocks or takes long
 */
record Shared(
    ProxySettings settings,
    KeyText keyText,
    ProxyEvents events,
    EventLoop loop,
    Executor background,
    RequestPool requests) {}
