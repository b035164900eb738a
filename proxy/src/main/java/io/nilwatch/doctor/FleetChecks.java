package io.nilwatch.doctor;

import io.nilwatch.doctor.Feature.Status;
import io.nilwatch.fleet.ChannelSearch;
import io.nilwatch.fleet.Problem;
import io.nilwatch.redaction.KeyText;
import io.nilwatch.resp.Batch;
import io.nilwatch.transport.Network;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.List;

/** Whether a server will carry the fleet's messages. */
final class FleetChecks {
  static final String FLEET = "fleet";

  private static final String LOSS = "The proxy works alone.";
  private static final String ELSEWHERE = "Name another Redis with --fleet-via.";
  private static final String CHANNELS = "&nilwatch:*";

  private final String channel;
  private final String problem;

  /**
   * Tries to join, once for all of the servers that this one leads to.
   *
   * @param entry the server that the settings name
   * @param standIns the other nodes that a proxy would learn of, and try
   */
  FleetChecks(String channel, Endpoint entry, List<SocketAddress> standIns) {
    this.channel = channel;
    Network network = entry.network;
    ChannelSearch search =
        new ChannelSearch(
            network.leadingTo(entry.dialer.address(), entry.login(), network.upstreamTls()),
            entry.loop,
            entry);
    network.seeds().forEach(search::addStandIn);
    standIns.forEach(search::addStandIn);
    problem =
        entry.await(
            () ->
                search
                    .subscribe(List.of(channel))
                    .handle(
                        (joined, failure) ->
                            failure == null ? "" : Problem.in(failure).sentence()));
  }

  /** Finds out what this server has to do with a failure to join. */
  Feature run(Connection node) {
    if (problem.isEmpty()) {
      return Feature.works(FLEET);
    }
    if (node.server().isTooOldForFleet()) {
      return Feature.beyondAcl(FLEET, LOSS, "The server is older than Redis 7.0.")
          .saying(ELSEWHERE);
    }
    List<Trial> trials =
        node.askOnAnother(Batch.of("TIME").add("SPUBLISH", channel, "").add("SSUBSCRIBE", channel));
    Feature commands = Feature.needing(FLEET, LOSS, trials);
    if (commands.fails() && commands.rights().isEmpty()) {
      return commands.saying(ELSEWHERE);
    }
    List<String> rights = rightsFor(trials.get(0), trials.subList(1, 3));
    return rights.isEmpty()
        ? Feature.of(FLEET, Status.NO, KeyText.printable(problem))
        : Feature.needsRights(FLEET, LOSS, rights);
  }

  private static List<String> rightsFor(Trial time, List<Trial> messaging) {
    List<String> rights = new ArrayList<>();
    if (time.isDenied()) {
      rights.add(time.right());
    }
    List<String> denied = messaging.stream().filter(Trial::isDenied).map(Trial::right).toList();
    if (denied.size() == messaging.size()) {
      // Nothing shows which channels the user has, and Redis refuses to add one to all of them.
      rights.add("(%s %s)".formatted(String.join(" ", denied), CHANNELS));
      return rights;
    }
    rights.addAll(denied);
    if (messaging.stream().anyMatch(Trial::deniesArgument)) {
      rights.add(CHANNELS);
    }
    return rights;
  }
}
