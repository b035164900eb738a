package io.nilwatch.topology;

import io.nilwatch.topology.NodePorts.Standing;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Turns a node's address into the one that a given client should dial.
 *
 * @param localHost how that client reaches the proxy
 * @param askedHost the host of the node that it is talking to
 * @param upstreamTls whether the proxy dials TLS ports
 * @param listenerTls whether the client does
 */
public record Translator(
    NodePorts ports, String localHost, String askedHost, boolean upstreamTls, boolean listenerTls) {

  /** Null if there is no address to translate. */
  @Nullable Address local(@Nullable Address node, Standing standing, String... otherHosts) {
    if (node == null) {
      return null;
    }
    List<Address> names = new ArrayList<>();
    names.add(node.host().isEmpty() ? new Address(askedHost, node.port()) : node);
    for (String host : otherHosts) {
      Address other = host.isEmpty() ? null : Address.of(host, Integer.toString(node.port()));
      if (other != null && !names.contains(other)) {
        names.add(other);
      }
    }
    return new Address(localHost, ports.portFor(names, standing));
  }

  /** Text that is no address stays as it is. */
  String local(String hostAndPort, Standing standing) {
    Address local = local(Address.parse(hostAndPort), standing);
    return local == null ? hostAndPort : local.toString();
  }

  /** Translates a host and a port that stand next to each other, in place. */
  void localPair(List<String> words, int hostAt, Standing standing) {
    Address local =
        hostAt + 1 < words.size()
            ? local(Address.of(words.get(hostAt), words.get(hostAt + 1)), standing)
            : null;
    if (local != null) {
      words.set(hostAt, local.host());
      words.set(hostAt + 1, Integer.toString(local.port()));
    }
  }
}
