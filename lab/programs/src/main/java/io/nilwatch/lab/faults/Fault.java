package io.nilwatch.lab.faults;

import java.util.Collection;
import java.util.Locale;

/** The faults that can be chosen. Each cuts every open window. */
enum Fault {
  KILL("Killed connection", Topology.STANDALONE),
  IDLE("Idle time-out", Topology.STANDALONE),
  RESTART("Redis restart", Topology.STANDALONE),
  SENTINEL("Sentinel failover", Topology.SENTINEL),
  CLUSTER("Cluster failover", Topology.CLUSTER),
  SIGTERM("SIGTERM of the proxy", Topology.STANDALONE),
  SIGKILL("SIGKILL of the proxy", Topology.STANDALONE);

  final String title;
  final Topology topology;

  Fault(String title, Topology topology) {
    this.title = title;
    this.topology = topology;
  }

  /** Whether it also cuts connections that work on other keys, behind any proxy. */
  boolean isOutage() {
    return this != KILL;
  }

  boolean endsTheProxy() {
    return this == SIGTERM || this == SIGKILL;
  }

  /**
   * Returns once the fault is over.
   *
   * @param watchers the connections that are inside a window, by their address at the master
   */
  void inject(Servers servers, Proxy proxy, Collection<String> watchers) {
    switch (this) {
      // This form of the command fails if there is no such connection.
      case KILL -> watchers.forEach(address -> servers.callMaster("CLIENT", "KILL", address));
      case IDLE -> timeOut(servers, watchers);
      case RESTART, SENTINEL, CLUSTER -> servers.replaceMaster().run();
      case SIGTERM -> {
        proxy.stop();
        proxy.restart();
      }
      case SIGKILL -> proxy.restart();
    }
  }

  /** The time-out is set only meanwhile, so that a loaded machine causes no cut of its own. */
  private static void timeOut(Servers servers, Collection<String> watchers) {
    servers.callMaster("CONFIG", "SET", "timeout", "1");
    servers
        .master()
        .await(
            "Redis had closed the idle connections",
            () -> {
              String open = servers.callMaster("CLIENT", "LIST");
              return watchers.stream()
                  .noneMatch(address -> open.contains(" addr=" + address + " "));
            });
    servers.callMaster("CONFIG", "SET", "timeout", "0");
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
