package io.nilwatch.clients;

import io.nilwatch.Rig;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisCluster;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.kit.SentinelSet;
import java.util.List;
import java.util.stream.Stream;

/**
 * The real servers of one mode.
 *
 * @param seed the one that the proxy is told about
 * @param owner the one that holds {@link Target#KEY}
 */
record Deployment(Mode mode, RedisServer seed, RedisServer owner, List<RedisServer> servers)
    implements AutoCloseable {

  static Deployment start(Mode mode) {
    return switch (mode) {
      case STANDALONE -> {
        RedisServer server = RedisServer.start("--requirepass", Target.PASSWORD);
        yield new Deployment(mode, server, server, List.of(server));
      }
      case CLUSTER -> {
        RedisCluster cluster = RedisCluster.start(3);
        yield new Deployment(mode, cluster.node(0), cluster.node(2), cluster.nodes());
      }
      case SENTINEL -> {
        SentinelSet set = SentinelSet.start();
        List<RedisServer> all =
            Stream.concat(set.sentinels().stream(), Stream.of(set.master(), set.replica()))
                .toList();
        yield new Deployment(mode, set.sentinels().get(0), set.master(), all);
      }
    };
  }

  RawClient connect(RedisServer server) {
    RawClient client = server.connect();
    if (mode == Mode.STANDALONE) {
      Rig.run(client, "AUTH " + Target.PASSWORD, "SELECT " + Target.DATABASE);
    }
    return client;
  }

  @Override
  public void close() {
    servers.forEach(RedisServer::close);
  }
}
