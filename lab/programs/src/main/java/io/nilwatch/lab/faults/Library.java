package io.nilwatch.lab.faults;

import java.util.Locale;

/** The clients that can be chosen. */
enum Library {
  SPRING("Spring, pooled"),
  JEDIS("Jedis, pooled"),
  IOREDIS("ioredis, shared"),
  PHPREDIS("phpredis, per request");

  final String title;

  Library(String title) {
    this.title = title;
  }

  /** Spring Data Redis offers no transactions on a cluster. */
  boolean runsOn(Topology topology) {
    return this != SPRING || topology != Topology.CLUSTER;
  }

  boolean sharesOneConnection() {
    return this == IOREDIS;
  }

  Client connect(Topology topology, int port) {
    return switch (this) {
      case SPRING -> new SpringClient(topology, port);
      case JEDIS -> new JedisClient(topology, port);
      case IOREDIS -> new ScriptClient("js/faults_ioredis.js", topology, port);
      case PHPREDIS -> new ScriptClient("php/faults_phpredis.php", topology, port);
    };
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
