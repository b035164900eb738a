package io.nilwatch.engine;

import io.netty.buffer.ByteBufAllocator;
import io.nilwatch.attribution.RecentWrites;
import io.nilwatch.enforcement.SharedRules;
import io.nilwatch.event.EventSink;
import io.nilwatch.guard.GuardPolicy;
import io.nilwatch.guard.Link;
import io.nilwatch.guard.Rescue;
import io.nilwatch.guard.SidePool;
import io.nilwatch.orphan.Orphans;
import io.nilwatch.session.Client;
import io.nilwatch.session.RequestPool;
import io.nilwatch.time.Scheduler;
import io.nilwatch.topology.Rewriter;
import io.nilwatch.turn.Turns;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Makes the engine of each connection, from what all of them have in common.
 *
 * @param writes null without a fleet
 */
public record EngineFactory(
    GuardPolicy guards,
    Rescue rescue,
    SharedRules rules,
    RequestPool requests,
    Orphans orphans,
    Turns turns,
    @Nullable RecentWrites writes,
    Scheduler scheduler,
    ByteBufAllocator allocator,
    ReadAheadBudget readAhead,
    EventSink events) {

  /**
   * One connection's ways out.
   *
   * @param sides gives the side connections that reach the same server as the link
   */
  public record Route(
      RelayedSocket toClient,
      RelayedSocket toServer,
      Server server,
      Rewriter rewriter,
      Function<Link, SidePool> sides) {}

  public ConnectionEngine connect(Client client, Route route) {
    return new ConnectionEngine(client, route, this);
  }
}
