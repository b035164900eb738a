package io.nilwatch.topology;

import java.util.List;

/** The proxy's listeners for the nodes that it has heard of. */
@FunctionalInterface
public interface NodePorts {
  /** What is known of a node, from least to most. */
  enum Standing {
    /**
     * Named only by a redirection, which a script can forge. It is told no password of the proxy's.
     */
    RUMOURED,
    NAMED,
    /** A cluster node or a Sentinel, which can stand in for the seed. */
    PEER
  }

  /**
   * The local port that leads to a node, opened now if need be.
   *
   * @param names every address given for the node, the one to dial first
   * @throws NoPortException if the range is used up
   */
  int portFor(List<Address> names, Standing standing);

  /** Better an error than an address that leads around the proxy. */
  final class NoPortException extends RuntimeException {
    public NoPortException(Address node) {
      super("nilwatch has no free port for node " + node + "; widen --node-ports");
    }
  }
}
