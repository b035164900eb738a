package io.nilwatch.doctor;

import io.nilwatch.command.HashSlot;
import io.nilwatch.doctor.DataNodes.DataNode;
import io.nilwatch.doctor.Feature.Status;
import io.nilwatch.fleet.FleetSecret;
import io.nilwatch.fleet.FleetSettings;
import io.nilwatch.redaction.KeyText;
import io.nilwatch.resp.Reply;
import io.nilwatch.server.ProxySettings;
import io.nilwatch.session.ServerInfo;
import io.nilwatch.transport.Network;
import io.nilwatch.transport.Transport;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BiFunction;
import java.util.function.Function;

/**
 * Finds out which features will work on the servers that the settings lead to. It changes no data,
 * tracks no key, and publishes only where no member of a fleet listens.
 *
 * @param keyPrefix how the names of the keys that are asked about begin; no such key exists
 */
public record Doctor(ProxySettings settings, String keyPrefix, Duration patience) {
  /** How long any one step may take. Just under the time after which a connection is given up. */
  public static final Duration PATIENCE = Duration.ofSeconds(8);

  private static final int MAX_NODES = 256;
  private static final int NODES_AT_ONCE = 16;

  /** The checks of a data node that has been logged in to. */
  @FunctionalInterface
  private interface Checks {
    List<Feature> run(Connection connection, DataNode node);
  }

  public Diagnosis run() {
    FleetSettings fleet = settings.fleet();
    String channel =
        (fleet == null ? new FleetSecret(UUID.randomUUID().toString()) : fleet.secret())
            .trialChannel();
    List<ServerReport> reports;
    if (fleet == null || fleet.viaUpstream()) {
      reports =
          visit(
              settings.network(),
              (entry, standIns) -> allChecks(new FleetChecks(channel, entry, standIns)::run));
    } else {
      List<ServerReport> via =
          visit(
              fleet.network(),
              (entry, standIns) -> onlyFleet(new FleetChecks(channel, entry, List.of())));
      Status status = via.stream().allMatch(ServerReport::isHealthy) ? Status.YES : Status.NO;
      Feature elsewhere = Feature.of(FleetChecks.FLEET, status, "Through --fleet-via, below.");
      reports = visit(settings.network(), (entry, standIns) -> allChecks(node -> elsewhere));
      reports.addAll(via);
    }
    return new Diagnosis(reports, settings.network().sidesUseCredentials());
  }

  private Checks allChecks(Function<Connection, Feature> fleet) {
    return (connection, node) ->
        new ServerChecks(settings, connection, node.absentKey(keyPrefix))
            .run(fleet.apply(connection));
  }

  private static Checks onlyFleet(FleetChecks fleet) {
    return (connection, node) -> List.of(fleet.run(connection));
  }

  /** Goes in through the first of the configured servers that lets it. */
  private List<ServerReport> visit(
      Network network, BiFunction<Endpoint, List<SocketAddress>, Checks> checksBehind) {
    List<SocketAddress> entries = new ArrayList<>(List.of(network.upstream()));
    entries.addAll(network.seeds());
    List<ServerReport> reports = new ArrayList<>();
    for (SocketAddress address : entries) {
      List<DataNode> nodes;
      Checks checks;
      try (Endpoint entry = new Endpoint(address, network, patience)) {
        Connection connection = entry.connect();
        nodes = dataNodes(connection, reports);
        checks =
            checksBehind.apply(
                entry,
                connection.server().cluster()
                    ? nodes.stream().map(DataNode::address).toList()
                    : List.of());
      } catch (CannotCheck failure) {
        reports.add(ServerReport.failed(text(address), failure.advice()));
        continue;
      }
      reports.addAll(checkAll(nodes, network, checks));
      break;
    }
    return reports;
  }

  private static List<DataNode> dataNodes(Connection entry, List<ServerReport> reports) {
    SocketAddress address = entry.endpoint().dialer.address();
    if (!entry.server().cluster() && !entry.server().sentinel()) {
      return List.of(new DataNode(address, 0, HashSlot.SLOTS - 1));
    }
    List<DataNode> nodes = new DataNodes(entry).find();
    String kind =
        "%s, with %d data node%s%s"
            .formatted(
                describe(entry),
                nodes.size(),
                nodes.size() == 1 ? "" : "s",
                nodes.size() > MAX_NODES ? ", of which " + MAX_NODES + " are checked" : "");
    reports.add(new ServerReport(text(address), kind, "", List.of(), ""));
    return nodes.stream().limit(MAX_NODES).toList();
  }

  /** Several at once, so that nodes which do not answer are waited for together. */
  private List<ServerReport> checkAll(List<DataNode> nodes, Network network, Checks checks) {
    ExecutorService threads = Executors.newFixedThreadPool(NODES_AT_ONCE);
    List<CompletableFuture<ServerReport>> reports =
        nodes.stream()
            .map(node -> CompletableFuture.supplyAsync(() -> check(node, network, checks), threads))
            .toList();
    threads.shutdown();
    return reports.stream().map(CompletableFuture::join).toList();
  }

  private ServerReport check(DataNode node, Network network, Checks checks) {
    try (Endpoint endpoint = new Endpoint(node.address(), network, patience)) {
      Connection connection = endpoint.connect();
      return new ServerReport(
          text(node.address()),
          describe(connection),
          user(connection),
          checks.run(connection, node),
          "");
    } catch (CannotCheck failure) {
      return ServerReport.failed(text(node.address()), failure.advice());
    }
  }

  /** A certificate can log a user in, whom only the server can name. */
  private static String user(Connection connection) {
    Reply name =
        connection.endpoint().logsInByCertificate()
            ? connection.ask("ACL", "WHOAMI").reply()
            : Reply.NIL;
    return Diagnosis.quoted(
        name.type() == '$' ? name.text() : connection.endpoint().login().effectiveUser());
  }

  private static String describe(Connection connection) {
    ServerInfo server = connection.server();
    String role = connection.own().isOnReplica() ? " replica" : "";
    return connection
        .endpoint()
        .shown("%s %s, %s%s".formatted(server.product(), server.version(), server.mode(), role));
  }

  private static String text(SocketAddress address) {
    return KeyText.printable(Transport.text(address));
  }
}
