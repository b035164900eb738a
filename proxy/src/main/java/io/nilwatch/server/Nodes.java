package io.nilwatch.server;

import io.netty.channel.Channel;
import io.netty.util.NetUtil;
import io.nilwatch.event.EventSink;
import io.nilwatch.fleet.Fleet;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.Health;
import io.nilwatch.session.ServerInfo;
import io.nilwatch.topology.Address;
import io.nilwatch.topology.NodePorts;
import io.nilwatch.topology.Rewriter;
import io.nilwatch.topology.Translator;
import io.nilwatch.transport.Dialer;
import io.nilwatch.transport.Listener;
import io.nilwatch.transport.Loop;
import io.nilwatch.transport.Network;
import io.nilwatch.transport.PasswordFile;
import io.nilwatch.upstream.Discovery;
import io.nilwatch.upstream.Node;
import io.nilwatch.upstream.OwnConnection;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The seed, and a listener for each further node that a server has named. */
@SuppressWarnings("FutureReturnValueIgnored")
final class Nodes implements NodePorts {
  private static final int MAX_STAND_INS = 8;
  private static final int MAX_MASTERS_SURVEYED = 64;
  private static final long REREAD_MILLIS = 1000;
  private static final long FORGOTTEN_AFTER = TimeUnit.HOURS.toNanos(1);

  private static final class NodePort {
    final Node node;
    final Channel listener;
    @Nullable Address alias;
    boolean peer;
    long namedAt;

    NodePort(Node node, Channel listener) {
      this.node = node;
      this.listener = listener;
    }
  }

  private final Node.Policy policy;
  private final Loop loop;
  private final EventSink events;
  private final Listener listener;
  private final Network network;
  private final Clients clients;
  private final @Nullable Fleet fleet;
  private final Node seed;
  private final Map<SocketAddress, Node> configured = new LinkedHashMap<>();
  private final Map<Address, NodePort> ports = new LinkedHashMap<>();
  private final Map<Address, NodePort> aliases = new HashMap<>();
  private boolean closed;
  private boolean warnedFull;

  Nodes(
      Network network,
      Node.Policy policy,
      Loop loop,
      Clients clients,
      @Nullable Fleet fleet,
      EventSink events) {
    this.fleet = fleet;
    this.network = network;
    this.policy = policy;
    this.loop = loop;
    this.clients = clients;
    this.events = events;
    listener = new Listener(network.listenTls(), loop, clients.budget(), events);
    seed = newNode(network.upstream(), this::survey);
    configured.put(network.upstream(), seed);
    network.seeds().forEach(more -> configured.putIfAbsent(more, newNode(more, this::survey)));
    configured.values().forEach(node -> node.dialer().trust());
    PasswordFile file = network.passwordFile();
    if (file != null) {
      file.onChange(() -> loop.afterPass(this::onOwnLoginChanged));
      loop.chores()
          .scheduleWithFixedDelay(
              () -> file.refresh(events), REREAD_MILLIS, REREAD_MILLIS, TimeUnit.MILLISECONDS);
    }
  }

  private void onOwnLoginChanged() {
    configured.values().forEach(Node::onOwnLoginChanged);
    ports.values().forEach(port -> port.node.onOwnLoginChanged());
  }

  private Node newNode(SocketAddress address, Discovery.Survey survey) {
    return new Node(
        new Dialer(address, network, loop, events), policy, loop, fleet, events, survey);
  }

  /** Opens the main listener, and starts to look for the seed. */
  Channel listen() throws IOException {
    Channel main =
        listener.open(
            network.listen(),
            client -> clients.accept(client, entries(), node -> rewriterFor(client, node, false)));
    seed.discovery().start();
    return main;
  }

  /** That of the server, or of the first node that is ready to stand in for it. */
  CompletableFuture<Health> health() {
    CompletableFuture<Health> any = CompletableFuture.completedFuture(Health.DOWN);
    for (Node node : entries()) {
      any =
          any.thenCompose(
              found -> found.isReady() ? CompletableFuture.completedFuture(found) : node.health());
    }
    return any;
  }

  /** The nodes that may serve a client of the main listener, best first. */
  private List<Node> entries() {
    if (configured.size() == 1 && ports.isEmpty()) {
      return List.of(seed);
    }
    List<Node> all = new ArrayList<>(configured.values());
    // Only where any node will do: a standalone server has no stand-in.
    if (all.stream().map(node -> node.discovery().info()).anyMatch(Nodes::hasPeers)) {
      ports.values().stream().filter(port -> port.peer).forEach(port -> all.add(port.node));
    } else if (seed.discovery().info().isKnown()) {
      return List.of(seed);
    }
    return all.stream()
        .distinct()
        .sorted(Comparator.comparing(node -> node.discovery().isDown()))
        .limit(MAX_STAND_INS)
        .toList();
  }

  private static boolean hasPeers(ServerInfo info) {
    return info.cluster() || info.sentinel();
  }

  private Rewriter rewriterFor(Channel client, Node node, boolean discovered) {
    String host = network.announce();
    if (host == null) {
      host =
          client.localAddress() instanceof InetSocketAddress local
              ? NetUtil.toAddressString(local.getAddress())
              : bindAddress().getHostAddress();
    }
    return new Rewriter(translator(host, node.dialer()), node.discovery()::info, discovered);
  }

  private Translator translator(String host, Dialer asked) {
    return new Translator(
        this, host, asked.host(), network.upstreamTls() != null, network.listenTls() != null);
  }

  /**
   * Opens the listeners before any client asks. A client that outlives a restart of the proxy then
   * finds the ports that it knows, and the seed has stand-ins.
   */
  private CompletableFuture<?> survey(OwnConnection connection, Dialer dialer, ServerInfo info) {
    Rewriter rewriter = new Rewriter(translator("", dialer), () -> info, false);
    if (!info.sentinel()) {
      return info.cluster()
          ? ask(connection, rewriter, "CLUSTER", "SLOTS")
          : CompletableFuture.completedFuture(Reply.NIL);
    }
    return ask(connection, rewriter, "SENTINEL", "MASTERS")
        .thenCompose(
            masters ->
                CompletableFuture.allOf(
                    masters.items().stream()
                        .limit(MAX_MASTERS_SURVEYED)
                        .map(master -> master.field("name").text())
                        .map(
                            name ->
                                CompletableFuture.allOf(
                                    ask(connection, rewriter, "SENTINEL", "REPLICAS", name),
                                    ask(connection, rewriter, "SENTINEL", "SENTINELS", name)))
                        .toArray(CompletableFuture<?>[]::new)));
  }

  private static CompletableFuture<Reply> ask(
      OwnConnection connection, Rewriter rewriter, String... command) {
    UnaryOperator<Reply> rewrite = rewriter.forCommand(command[0] + " " + command[1]);
    return connection
        .send(Batch.of(command))
        .thenApply(replies -> rewrite == null ? replies.get(0) : rewrite.apply(replies.get(0)))
        .exceptionally(noPort -> Reply.NIL);
  }

  @Override
  public int portFor(List<Address> names, Standing standing) {
    NodePort port =
        names.stream().map(ports::get).filter(known -> known != null).findFirst().orElse(null);
    if (port == null && names.size() == 1) {
      port = aliases.get(names.get(0));
    }
    if (port == null) {
      port = open(Address.toDial(names, network.upstreamTls() != null));
    }
    for (Address name : names) {
      if (!ports.containsKey(name)) {
        aliases.remove(port.alias, port);
        aliases.put(name, port);
        port.alias = name;
      }
    }
    if (standing == Standing.PEER && !port.peer) {
      port.peer = true;
      if (fleet != null) {
        fleet.onStandIn(port.node.dialer().address());
      }
    }
    if (standing != Standing.RUMOURED) {
      port.node.dialer().trust();
    }
    port.namedAt = System.nanoTime();
    return ((InetSocketAddress) port.listener.localAddress()).getPort();
  }

  /** The search starts at the address's hash, so a restart finds each node the same port. */
  private NodePort open(Address address) {
    forgetOld();
    InetSocketAddress server = InetSocketAddress.createUnresolved(address.host(), address.port());
    Node known = configured.get(server);
    Node node = known != null ? known : newNode(server, Discovery.Survey.NONE);
    int size = network.lastNodePort() - network.firstNodePort() + 1;
    int start = Math.floorMod(Integer.reverse(address.toString().hashCode() * 0x9E3779B9), size);
    IOException lastFailure = null;
    for (int i = 0; i < size && !closed && ports.size() < size; i++) {
      int number = network.firstNodePort() + (start + i) % size;
      try {
        Channel channel =
            listener.open(
                new InetSocketAddress(bindAddress(), number),
                client ->
                    clients.accept(client, List.of(node), same -> rewriterFor(client, node, true)));
        NodePort port = new NodePort(node, channel);
        ports.put(address, port);
        events.onInfo("Node %s is served on port %s.".formatted(address, number));
        return port;
      } catch (IOException taken) {
        lastFailure = taken;
      }
    }
    NoPortException failure = new NoPortException(address);
    if (!warnedFull && !closed) {
      warnedFull = true;
      events.onWarning(
          failure.getMessage()
              + (lastFailure == null ? "" : " (" + lastFailure.getMessage() + ")"));
    }
    throw failure;
  }

  private InetAddress bindAddress() {
    return network.listen() instanceof InetSocketAddress tcp
        ? tcp.getAddress()
        : NetUtil.LOCALHOST4;
  }

  /** Nodes come and go with their pods, and their ports must not run out. */
  private void forgetOld() {
    long now = System.nanoTime();
    for (Map.Entry<Address, NodePort> entry : List.copyOf(ports.entrySet())) {
      NodePort port = entry.getValue();
      Discovery discovery = port.node.discovery();
      if (now - port.namedAt > FORGOTTEN_AFTER
          && (discovery.isDown() || !discovery.isStarted())
          && !configured.containsValue(port.node)) {
        discovery.stop();
        port.listener.close();
        aliases.remove(port.alias, port);
        ports.remove(entry.getKey());
      }
    }
  }

  boolean hasPendingVerdicts() {
    return configured.values().stream().anyMatch(node -> node.attribution().hasPendingVerdicts())
        || ports.values().stream().anyMatch(port -> port.node.attribution().hasPendingVerdicts());
  }

  void stopListening() {
    closed = true;
    ports.values().forEach(port -> port.listener.close());
  }
}
