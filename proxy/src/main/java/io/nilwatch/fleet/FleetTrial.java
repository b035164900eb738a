package io.nilwatch.fleet;

import io.nilwatch.session.OperatorLog;
import io.nilwatch.transport.Loop;
import io.nilwatch.transport.Network;
import java.net.SocketAddress;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Joins as a member does, but on a channel where no member listens, so that none notices. */
public final class FleetTrial implements Channels.Listener, OperatorLog {
  private final CompletableFuture<String> problem = new CompletableFuture<>();

  private FleetTrial() {}

  /** In the slot of the fleet's own channels, and under the same ACL pattern. */
  public static String channel(FleetSecret secret) {
    return secret.channel() + ":doctor";
  }

  /** Gives the line that a proxy would log of its failure, or nothing. Ends when the loop does. */
  public static CompletableFuture<String> join(
      FleetSecret secret,
      SocketAddress entry,
      List<SocketAddress> standIns,
      Network network,
      Loop loop) {
    FleetTrial trial = new FleetTrial();
    ChannelConnection member =
        new ChannelConnection(
            network.leadingTo(entry, network.login(), network.upstreamTls()),
            new SharedClock(),
            loop,
            trial);
    network.seeds().forEach(member::offer);
    standIns.forEach(member::offer);
    member.start(List.of(channel(secret)), trial);
    return trial.problem;
  }

  @Override
  public void onJoined() {
    problem.complete("");
  }

  @Override
  public void onMessage(String channel, byte[] message) {}

  @Override
  public void onInfo(String message) {
    if (message.startsWith(ChannelConnection.NOT_JOINED)) {
      problem.complete(message);
    }
  }

  @Override
  public void onWarning(String message) {
    problem.complete(message);
  }

  @Override
  public void onBug(Throwable cause) {
    problem.completeExceptionally(cause);
  }
}
