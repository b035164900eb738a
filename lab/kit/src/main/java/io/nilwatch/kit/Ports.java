package io.nilwatch.kit;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.util.concurrent.ThreadLocalRandom;

/** Loopback ports for servers that must be told their port before they start. */
public final class Ports {
  static final String LOOPBACK = "127.0.0.1";

  // Up to four test JVMs have a range each, which their child processes inherit. Otherwise one
  // could take the port of another's stopped server.
  private static final int FORK = Integer.parseInt(System.getenv().getOrDefault("TEST_FORK", "1"));
  private static final int COUNT = 2_000;
  // Below the ports that a proxy opens for cluster nodes, and those of outgoing connections.
  private static final int FIRST = 12_000 + (FORK - 1) * COUNT;
  private static final int CLUSTER_BUS_OFFSET = 10_000;

  private static int cursor = ThreadLocalRandom.current().nextInt(COUNT);

  private Ports() {}

  /** A port that is free, as is its cluster bus port. Successive calls give different ports. */
  public static synchronized int free() {
    for (int tried = 0; tried < COUNT; tried++) {
      cursor = (cursor + 1) % COUNT;
      int port = FIRST + cursor;
      if (isFree(port) && isFree(port + CLUSTER_BUS_OFFSET)) {
        return port;
      }
    }
    throw new IllegalStateException("No free port from " + FIRST + " to " + (FIRST + COUNT));
  }

  private static boolean isFree(int port) {
    try (ServerSocket socket = new ServerSocket()) {
      socket.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
      return true;
    } catch (IOException taken) {
      return false;
    }
  }
}
