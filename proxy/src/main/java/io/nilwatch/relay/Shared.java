package io.nilwatch.relay;

import io.netty.channel.EventLoop;
import io.nilwatch.command.KeyText;
import io.nilwatch.rules.Rulebook;
import io.nilwatch.session.RequestPool;
import java.util.concurrent.Executor;

/**
 * What all connections have in common.
 *
 * @param loop the one thread on which all traffic and all state live
 * @param lookups for host names, which can take seconds
 * @param chores for work that would hold the loop up: TLS handshakes, files, the command table
 */
record Shared(
    ProxySettings settings,
    KeyText keyText,
    ProxyEvents events,
    EventLoop loop,
    Executor lookups,
    Executor chores,
    RequestPool requests,
    Rulebook rulebook,
    Buffers buffers,
    Poller poller,
    LoopClock clock) {}
