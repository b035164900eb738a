package io.nilwatch.doctor;

import io.nilwatch.command.KeyText;
import io.nilwatch.doctor.DataNodes.DataNode;
import io.nilwatch.doctor.Feature.Status;
import io.nilwatch.fleet.FleetSecret;
import io.nilwatch.fleet.FleetSettings;
import io.nilwatch.resp.Reply;
import io.nilwatch.server.ProxySettings;
import io.nilwatch.session.Credentials;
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

/**
 * Finds out which features will work on the servers that the settings lead to. It changes no data,
 * tracks no key, and publishes only where no member of a fleet listens.
 */
public final class Doctor {
  /** How long any one step may take. Just under the time after which a connection is given up. */
  public static final Duration PATIENCE = Duration.ofSeconds(8);

  private static final int MAX_NODES = 256;
  private static final int NODES_AT_ONCE = 16;

  /** The checks of a data node that has been logged in to. */
  @FunctionalInterface
  private interface Checks {
    List<Feature> run(Connection connection, ServerInfo server, DataNode node);
  }

  private final ProxySettings settings;
  private final String keyPrefix;
  private final Duration patience;

  /**
   * Connects to nothing yet.
   *
   * @param keyPrefix how the names of the keys that are asked about begin; no such key exists
   */
  public Doctor(ProxySettings settings, String keyPrefix, Duration patience) {
    this.settings = settings;
    this.keyPrefix = keyPrefix;
    this.patience = patience;
  }

  public Diagnosis run() {
    FleetSettings fleet = settings.fleet();
    FleetSecret secret =
        fleet == null ? new FleetSecret(UUID.randomUUID().toString()) : fleet.secret();
    List<ServerReport> reports = new ArrayList<>();
    if (fleet == null || fleet.viaUpstream()) {
      reports.addAll(
          visit(
              settings.network(),
              (entry, nodes) -> allChecks(new FleetChecks(secret, entry, nodes)::run)));
    } else {
      List<ServerReport> via = visit(fleet.network(), (entry, nodes) -> fleetChecks(secret, entry));
      Status status = via.stream().allMatch(ServerReport::isHealthy) ? Status.YES : Status.NO;
      Feature elsewhere = Feature.of(FleetChecks.FLEET, status, "Through --fleet-via, below.");
      reports.addAll(
          visit(settings.network(), (entry, nodes) -> allChecks((at, server) -> elsewhere)));
      reports.addAll(via);
    }
    return new Diagnosis(reports, settings.network().sidesUseCredentials());
  }

  private Checks allChecks(BiFunction<Endpoint, ServerInfo, Feature> fleet) {
    return (connection, server, node) ->
        new ServerChecks(settings, connection, server, node.absentKey(keyPrefix))
            .run(fleet.apply(connection.endpoint(), server), node.replica());
  }

  private static Checks fleetChecks(FleetSecret secret, Endpoint entry) {
    FleetChecks fleet = new FleetChecks(secret, entry, List.of());
    return (connection, server, node) -> List.of(fleet.run(connection.endpoint(), server));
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
        ServerInfo server = greet(connection);
        nodes = dataNodes(connection, server, reports);
        checks =
            checksBehind.apply(
                entry,
                server.cluster() ? nodes.stream().map(DataNode::address).toList() : List.of());
      } catch (CannotCheck failure) {
        reports.add(ServerReport.failed(text(address), failure.advice()));
        continue;
      }
      reports.addAll(checkAll(nodes, network, checks));
      break;
    }
    return reports;
  }

  private static List<DataNode> dataNodes(
      Connection connection, ServerInfo server, List<ServerReport> reports) {
    Endpoint entry = connection.endpoint();
    if (!server.cluster() && !server.sentinel()) {
      return List.of(DataNode.withEverySlot(entry.dialer().address(), false));
    }
    DataNodes finder = new DataNodes(connection, server);
    List<DataNode> nodes = server.cluster() ? finder.ofCluster() : finder.ofSentinel();
    String kind =
        "%s, with %d data node%s%s"
            .formatted(
                describe(entry, server),
                nodes.size(),
                nodes.size() == 1 ? "" : "s",
                nodes.size() > MAX_NODES ? ", of which " + MAX_NODES + " are checked" : "");
    reports.add(new ServerReport(text(entry.dialer().address()), kind, "", List.of(), ""));
    return nodes.stream().limit(MAX_NODES).toList();
  }

  /** A Sentinel often has no users, where its masters have. */
  private static ServerInfo greet(Connection connection) {
    Reply hello = connection.hello(2, connection.endpoint().login());
    if (hello.isError("WRONGPASS")) {
      ServerInfo open = ServerInfo.fromHello(connection.hello(2, Credentials.NONE));
      if (open.sentinel()) {
        return open;
      }
    }
    return connection.serverIn(hello);
  }

  /** Several at once, so that nodes which do not answer are waited for together. */
  private List<ServerReport> checkAll(List<DataNode> nodes, Network network, Checks checks) {
    ExecutorService threads = Executors.newFixedThreadPool(NODES_AT_ONCE);
    try {
      List<CompletableFuture<ServerReport>> reports =
          nodes.stream()
              .map(
                  node ->
                      CompletableFuture.supplyAsync(() -> check(node, network, checks), threads))
              .toList();
      return reports.stream().map(CompletableFuture::join).toList();
    } finally {
      threads.shutdown();
    }
  }

  private ServerReport check(DataNode node, Network network, Checks checks) {
    try (Endpoint endpoint = new Endpoint(node.address(), network, patience)) {
      Connection connection = endpoint.connect();
      Reply hello = connection.hello(2, endpoint.login());
      ServerInfo server = connection.serverIn(hello);
      boolean replica = hello.field("role").text().equals("replica");
      String kind = describe(endpoint, server) + (replica ? " replica" : "");
      return new ServerReport(
          text(node.address()), kind, user(connection), checks.run(connection, server, node), "");
    } catch (CannotCheck failure) {
      return ServerReport.failed(text(node.address()), failure.advice());
    }
  }

  /** A certificate can log a user in, whom only the server can name. */
  private static String user(Connection connection) {
    Endpoint endpoint = connection.endpoint();
    if (endpoint.login().equals(Credentials.NONE) && endpoint.dialer().showsCertificate()) {
      Reply name = connection.ask("ACL", "WHOAMI");
      if (name.type() == '$') {
        return Diagnosis.quoted(name.text());
      }
    }
    return Diagnosis.quoted(endpoint.login().effectiveUser());
  }

  private static String describe(Endpoint endpoint, ServerInfo server) {
    return endpoint.shown("%s %s, %s".formatted(server.product(), server.version(), server.mode()));
  }

  private static String text(SocketAddress address) {
    return KeyText.printable(Transport.text(address));
  }
}
