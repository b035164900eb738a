package io.nilwatch.upstream;

import io.nilwatch.attribution.Attribution;
import io.nilwatch.attribution.Peers;
import io.nilwatch.attribution.ServerId;
import io.nilwatch.command.CommandTable;
import io.nilwatch.engine.Server;
import io.nilwatch.event.EventSink;
import io.nilwatch.guard.Link;
import io.nilwatch.guard.SidePool;
import io.nilwatch.session.Credentials;
import io.nilwatch.session.Health;
import io.nilwatch.session.ServerInfo;
import io.nilwatch.tracking.AttributionPolicy;
import io.nilwatch.transport.Dialer;
import io.nilwatch.transport.Loop;
import java.net.SocketAddress;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One server, and what the proxy keeps for all of its clients together. */
public final class Node implements Server {
  /**
   * What the proxy may do on a server for itself.
   *
   * @param maxSideConnections how many connections it may open to park guards on
   */
  public record Policy(int maxSideConnections, AttributionPolicy attribution) {}

  private final Dialer dialer;
  private final @Nullable FleetAccess fleet;
  final Logins logins;
  private final Discovery discovery;
  final SideConnectionPool sides;
  private final ClientDialer clientDialer;
  private final Attribution attribution;

  /**
   * Opens no connection until its discovery is started.
   *
   * @param survey given a logged-in connection each time that the server is found anew
   */
  public Node(
      Dialer dialer,
      Policy policy,
      Loop loop,
      @Nullable FleetAccess fleet,
      EventSink events,
      Discovery.Survey survey) {
    this.dialer = dialer;
    this.fleet = fleet;
    logins = new Logins(dialer, loop, events);
    Peers peers = fleet == null ? null : fleet.peers();
    attribution =
        new Attribution(
            new AttributionAccess(this, dialer.toString(), peers, loop, events),
            events,
            policy.attribution());
    discovery = new Discovery(this, loop, events, fleet != null, survey);
    sides = new SideConnectionPool(this, policy.maxSideConnections(), loop, events);
    clientDialer = new ClientDialer(dialer, sides);
  }

  public Dialer dialer() {
    return dialer;
  }

  public Discovery discovery() {
    return discovery;
  }

  /** Side connections give way to it if the server is full. */
  public CompletableFuture<Dialer.Dialed> dialForClient() {
    return clientDialer.dial();
  }

  /** The password file has changed. */
  public void onOwnLoginChanged() {
    logins.onOwnLoginChanged();
    discovery.onOwnLoginChanged();
  }

  /** For a client whose own connection went to this address. */
  public SidePool sidesFor(Link link, SocketAddress address) {
    return new SameServerPool(this, link, address);
  }

  @Override
  public Attribution attribution() {
    return attribution;
  }

  @Override
  public String name() {
    return dialer.toString();
  }

  @Override
  public ServerInfo info() {
    return discovery.info();
  }

  @Override
  public ServerId id() {
    return discovery.id();
  }

  @Override
  public CommandTable commands() {
    return discovery.commands();
  }

  @Override
  public boolean discardsOnExecArgument() {
    return discovery.discardsOnExecArgument();
  }

  @Override
  public CompletableFuture<Health> health() {
    return discovery.start().thenCompose(started -> discovery.health());
  }

  @Override
  public void onLogin(Credentials credentials) {
    logins.onAccepted(credentials);
    discovery.onLogin(credentials);
    if (fleet != null && dialer.isTrusted()) {
      fleet.onLogin(credentials, dialer.address());
    }
  }
}
