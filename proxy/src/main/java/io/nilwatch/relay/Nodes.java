package io.nilwatch.relay;

import io.netty.channel.Channel;
import io.netty.util.NetUtil;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.ServerInfo;
import io.nilwatch.topology.Address;
import io.nilwatch.topology.NodePorts;
import io.nilwatch.topology.Rewriter;
import io.nilwatch.topology.Translator;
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
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The seed, and a listener for each further node that a server has named. */
@SuppressWarnings("FutureReturnValueIgnored")
final class Nodes implements NodePorts {
  private static final int MAX_STAND_INS = 8;
  private static final int MAX_MASTERS_SURVEYED = 64;
  private static final long FORGOTTEN_AFTER = TimeUnit.HOURS.toNanos(1);

  private static final class Door {
    final Node node;
    final Channel listener;
    @Nullable Address alias;
    boolean peer;
    long namedAt;

    Door(Node node, Channel listener) {
      this.node = node;
      this.listener = listener;
    }
  }

  private final Shared shared;
  private final Network network;
  private final BiConsumer<Channel, Node> onClient;
  private final Node seed;
  private final Map<SocketAddress, Node> configured = new LinkedHashMap<>();
  private final Map<Address, Door> doors = new LinkedHashMap<>();
  private final Map<Address, Door> aliases = new HashMap<>();
  private boolean closed;
  private boolean warnedFull;

  Nodes(Shared shared, BiConsumer<Channel, Node> onClient) {
    this.shared = shared;
    this.network = shared.settings().network();
    this.onClient = onClient;
    seed = new Node(network.upstream(), shared, this::survey);
    configured.put(network.upstream(), seed);
    network
        .seeds()
        .forEach(more -> configured.putIfAbsent(more, new Node(more, shared, this::survey)));
    configured.values().forEach(node -> node.dialer().trust());
  }

  Node seed() {
    return seed;
  }

  /** The nodes that may serve a client of the main listener, best first. */
  List<Node> entries() {
    if (configured.size() == 1 && doors.isEmpty()) {
      return List.of(seed);
    }
    List<Node> all = new ArrayList<>(configured.values());
    // Only where any node will do: a standalone server has no stand-in.
    if (all.stream().map(node -> node.discovery().info()).anyMatch(Nodes::hasPeers)) {
      doors.values().stream().filter(door -> door.peer).forEach(door -> all.add(door.node));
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

  Rewriter rewriterFor(Channel client, Node node, boolean discovered) {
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
    Door door =
        names.stream().map(doors::get).filter(known -> known != null).findFirst().orElse(null);
    if (door == null && names.size() == 1) {
      door = aliases.get(names.get(0));
    }
    if (door == null) {
      door = open(dialable(names));
    }
    for (Address name : names) {
      if (!doors.containsKey(name)) {
        aliases.remove(door.alias, door);
        aliases.put(name, door);
        door.alias = name;
      }
    }
    door.peer |= standing == Standing.PEER;
    if (standing != Standing.RUMOURED) {
      door.node.dialer().trust();
    }
    door.namedAt = System.nanoTime();
    return ((InetSocketAddress) door.listener.localAddress()).getPort();
  }

  /** A certificate names the host more often than its address. */
  private Address dialable(List<Address> names) {
    return names.stream()
        .filter(
            name ->
                network.upstreamTls() != null
                    && NetUtil.createByteArrayFromIpAddressString(name.host()) == null)
        .findFirst()
        .orElse(names.get(0));
  }

  /** The search starts at the address's hash, so a restart finds each node the same port. */
  private Door open(Address address) {
    forgetOld();
    InetSocketAddress server = InetSocketAddress.createUnresolved(address.host(), address.port());
    Node known = configured.get(server);
    Node node = known != null ? known : new Node(server, shared, Discovery.Survey.NONE);
    int size = network.lastNodePort() - network.firstNodePort() + 1;
    int start = Math.floorMod(Integer.reverse(address.toString().hashCode() * 0x9E3779B9), size);
    IOException lastFailure = null;
    for (int i = 0; i < size && !closed && doors.size() < size; i++) {
      int port = network.firstNodePort() + (start + i) % size;
      try {
        Channel listener =
            Listener.open(
                new InetSocketAddress(bindAddress(), port),
                shared,
                client -> onClient.accept(client, node));
        Door door = new Door(node, listener);
        doors.put(address, door);
        shared.events().onInfo("Node %s is served on port %s.".formatted(address, port));
        return door;
      } catch (IOException taken) {
        lastFailure = taken;
      }
    }
    NoPortException failure = new NoPortException(address);
    if (!warnedFull && !closed) {
      warnedFull = true;
      shared
          .events()
          .onWarning(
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
    for (Map.Entry<Address, Door> entry : List.copyOf(doors.entrySet())) {
      Door door = entry.getValue();
      Discovery discovery = door.node.discovery();
      if (now - door.namedAt > FORGOTTEN_AFTER
          && (discovery.isDown() || !discovery.isStarted())
          && !configured.containsValue(door.node)) {
        discovery.stop();
        door.listener.close();
        aliases.remove(door.alias, door);
        doors.remove(entry.getKey());
      }
    }
  }

  boolean isAnyInquiring() {
    return configured.values().stream().anyMatch(node -> node.blame().isInquiring())
        || doors.values().stream().anyMatch(door -> door.node.blame().isInquiring());
  }

  void stopListening() {
    closed = true;
    doors.values().forEach(door -> door.listener.close());
  }
}
