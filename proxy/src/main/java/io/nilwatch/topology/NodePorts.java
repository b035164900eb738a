package io.nilwatch.topology;

import java.util.List;

/** The proxy's listeners for the nodes that it has heard of. */
@FunctionalInterface
public interface NodePorts {
  /**
   * The local port that leads to a node, opened now if need be.
   *
   * @param names every address given for the node, the one to dial first
   * @param peer whether the node can stand in for the seed: a cluster node, or a Sentinel
   * @throws NoPortException if the range is used up
   */
  int portFor(List<Address> names, boolean peer);

  /** Better an error than an address that leads around the proxy. */
  final class NoPortException extends RuntimeException {
    public NoPortException(Address node) {
      super("nilwatch has no free port for node " + node + "; widen --node-ports");
    }
  }
}
